// Stand-ins for the fetch classes, for the code in the runner's bundle alone; a host's own agent gets the real ones.
// The bundled API clients only ever talk to the bridge in memory, yet naming any real class makes Node load its whole
// HTTP client, which would add over a quarter to the runner's start-up.

/** It validates nothing: the host checks the few headers that it passes on. */
export class Headers extends Map<string, string> {
  constructor(init?: Iterable<readonly [string, string]> | Record<string, string>) {
    super();
    for (const [name, value] of init && Symbol.iterator in init ? init : Object.entries(init ?? {}))
      this.append(name, value);
  }

  append(name: string, value: string): void {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }

  // @ts-expect-error Headers give null where a Map gives undefined.
  override get(name: string): string | null {
    return super.get(name.toLowerCase()) ?? null;
  }

  override has(name: string): boolean {
    return super.has(name.toLowerCase());
  }

  override set(name: string, value: string): this {
    return super.set(name.toLowerCase(), `${value}`);
  }

  override delete(name: string): boolean {
    return super.delete(name.toLowerCase());
  }
}

/** The clients send strings, so these two are only ever the right side of an `instanceof`. */
export class Request {}
export class FormData {}

export class Response {
  readonly url = "";
  readonly statusText = "";
  readonly status: number;
  readonly ok: boolean;
  readonly headers: Headers;
  readonly body: ReadableStream<Uint8Array>;

  constructor(body: string | ReadableStream<Uint8Array>, init: { status: number; headers: Record<string, string> }) {
    this.status = init.status;
    this.ok = init.status >= 200 && init.status < 300;
    this.headers = new Headers(init.headers);
    this.body = typeof body === "string" ? new Blob([body]).stream() : body;
  }

  async text(): Promise<string> {
    return Buffer.concat(await Array.fromAsync(this.body)).toString();
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text()) as unknown;
  }
}
