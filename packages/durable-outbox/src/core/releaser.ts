import type { Backend, Claim } from "./backend.ts";

const RETRY_MS = 500;

/** Lets logs go, many in one write. A log that stayed held would be so for the store's whole life, so a failure is retried. */
export class Releaser {
  readonly #backend: Pick<Backend, "release">;
  #owed: Claim[] = [];
  #next: Promise<void> | undefined;
  #last: Promise<void> = Promise.resolve();
  #retry: NodeJS.Timeout | undefined;

  constructor(backend: Pick<Backend, "release">) {
    this.#backend = backend;
  }

  /** Resolves after the first try, and never rejects. */
  release({ name, token }: Claim): Promise<void> {
    this.#owed.push({ name, token });
    return this.#flush();
  }

  /** What is still owed ends with the store's sign of life. */
  async close(): Promise<void> {
    clearTimeout(this.#retry);
    await this.#last;
    clearTimeout(this.#retry);
  }

  #flush(): Promise<void> {
    return (this.#next ??= this.#last = this.#last.then(() => this.#write()));
  }

  async #write(): Promise<void> {
    const claims = this.#owed;
    [this.#owed, this.#next] = [[], undefined];
    clearTimeout(this.#retry);
    try {
      await this.#backend.release(claims);
    } catch {
      this.#owed = claims.concat(this.#owed);
      this.#retry = setTimeout(() => void this.#flush(), RETRY_MS).unref();
    }
  }
}
