import type { SessionEvent } from "@fairlead/live-session/host";
import { createParser } from "eventsource-parser";
import { SessionHttpError } from "../errors.ts";
import { backOff, type ClientOptions, request } from "./request.ts";

export type ConnectionChange = { isConnected: true } | { isConnected: false; error: unknown };

export interface FollowOptions {
  /** The `seq` of the last event that you have. Default 0. */
  after?: number;
  signal?: AbortSignal;
  /** Live events are lost while it is disconnected. Stored ones never are. */
  onConnection?(this: void, change: ConnectionChange): void;
}

export async function* follow(
  client: ClientOptions,
  path: string,
  { after = 0, signal, onConnection }: FollowOptions,
): AsyncGenerator<SessionEvent> {
  let isConnected: boolean | undefined;
  for (let failures = 0; ; failures++) {
    const connection = new Connection(client.silenceMs ?? 45_000, signal);
    let error: unknown;
    try {
      const { body } = await connection.watch(request(client, path, { query: { after }, signal: connection.signal }));
      isConnected = true;
      onConnection?.({ isConnected });
      for await (const event of connection.read(body as ReadableStream<Uint8Array>)) {
        signal?.throwIfAborted();
        if ("seq" in event) after = event.seq;
        failures = 0;
        yield event;
      }
    } catch (cause) {
      if (cause instanceof SessionHttpError && cause.status < 500 && cause.code !== "queue_full") throw cause;
      error = cause;
    } finally {
      connection.close();
    }
    signal?.throwIfAborted();
    if (isConnected !== false) onConnection?.({ isConnected: false, error });
    isConnected = false;
    await backOff(failures, signal);
  }
}

/**
 * One connection attempt. Only time spent waiting for the server counts as silence, not time that the caller spends on
 * events.
 */
class Connection {
  readonly signal: AbortSignal;
  readonly #life = new AbortController();
  readonly #silenceMs: number;

  constructor(silenceMs: number, signal: AbortSignal | undefined) {
    this.#silenceMs = silenceMs;
    this.signal = signal ? AbortSignal.any([signal, this.#life.signal]) : this.#life.signal;
  }

  watch<Result>(wait: Promise<Result>): Promise<Result> {
    const timer = setTimeout(() => this.#life.abort(new Error("The server has gone silent")), this.#silenceMs);
    return wait.finally(() => clearTimeout(timer));
  }

  /** An event that the connection's end cuts short is left out. */
  async *read(body: ReadableStream<Uint8Array>): AsyncGenerator<SessionEvent> {
    const reader = body.getReader();
    const cancel = (): void => void reader.cancel().catch(() => {});
    this.signal.addEventListener("abort", cancel, { once: true });
    const decoder = new TextDecoder();
    const texts: string[] = [];
    const parser = createParser({ onEvent: ({ data }) => texts.push(data) });
    for (;;) {
      this.signal.throwIfAborted();
      const { done, value } = await this.watch(reader.read());
      if (done) return;
      parser.feed(decoder.decode(value, { stream: true }));
      for (const text of texts.splice(0)) yield JSON.parse(text) as SessionEvent;
    }
  }

  close(): void {
    this.#life.abort();
  }
}
