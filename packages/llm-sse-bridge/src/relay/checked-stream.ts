import type { StreamListener } from "../apis/dialect.ts";
import { BridgeError, toBridgeError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import type { Delta, Usage } from "../reply.ts";
import type { Api, ResponseBody } from "../upstream.ts";
import { pieceDecoder } from "./body-text.ts";
import { StreamReader } from "./stream-reader.ts";

/** What is known of a call when it ends. */
export interface Progress {
  usage: Usage;
  /** As the provider reported it. */
  cost?: number | undefined;
  generatedChars: number;
  /** On the clock of `performance.now`. */
  firstTokenAt: number | undefined;
}

/** Gets exactly one of `onReply` and `onFailure`. */
export interface Watcher {
  holdsCalls?: boolean | undefined;
  onDelta?: ((delta: Delta) => void) | undefined;
  onReply(native: JsonObject, progress: Progress): void | Promise<void>;
  onFailure(error: BridgeError, progress: Progress): void | Promise<void>;
}

export function abortedError(signal: AbortSignal | undefined): BridgeError {
  return new BridgeError("aborted", "The client left before the reply was complete", { cause: signal?.reason });
}

/**
 * A stream that is parsed and repaired as it is read, and that ends with its API's last event or an error event.
 * Wrappers attach watchers to it instead of wrapping it, so it is parsed once however many there are.
 */
export class CheckedStream implements AsyncIterable<string>, StreamListener {
  hidesUsage = false;
  readonly #source: ResponseBody;
  readonly #signal: AbortSignal | undefined;
  readonly #reader: StreamReader;
  /** The watchers that have not been told the outcome yet. */
  readonly #watchers: Watcher[] = [];
  #generatedChars = 0;
  #firstTokenAt: number | undefined;

  constructor(api: Api, source: ResponseBody, outputLimit: number, signal: AbortSignal | undefined) {
    this.#source = source;
    this.#signal = signal;
    this.#reader = new StreamReader(api, this, outputLimit);
  }

  watch(watcher: Watcher): void {
    this.#watchers.push(watcher);
    if (watcher.holdsCalls) this.#reader.holdsCalls = true;
    // Watchers must learn of an abort even if the stream is never read, or its reader is stuck.
    if (this.#signal?.aborted) this.#abandon();
    else this.#signal?.addEventListener("abort", this.#abandon);
  }

  generated(type: "text" | "reasoning" | "arguments", text: string): void {
    if (text === "") return;
    this.#firstTokenAt ??= performance.now();
    this.#generatedChars += text.length;
    if (type !== "arguments") for (const watcher of this.#watchers) watcher.onDelta?.({ type, text });
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string, void> {
    const reader = this.#reader;
    const decode = pieceDecoder();
    try {
      for await (const piece of this.#source) {
        reader.feed(decode(piece));
        if (reader.isDone) break;
        const text = reader.take();
        if (text) yield text;
      }
      this.#signal?.throwIfAborted();
      const { native, tail } = reader.finish();
      // A watcher may take a while, and only the finishing events wait for it.
      const text = this.#watchers.length > 0 ? reader.take() : "";
      if (text) yield text;
      for (let watcher = this.#watchers.shift(); watcher; watcher = this.#watchers.shift()) {
        await watcher.onReply(native, this.#progress());
      }
      yield reader.take() + tail;
    } catch (thrown) {
      this.#signal?.throwIfAborted();
      const error = toBridgeError(thrown);
      await this.#fail(error);
      yield reader.take() + reader.eventFor(error);
    } finally {
      this.#abandon();
    }
  }

  readonly #abandon = (): void => {
    this.#signal?.removeEventListener("abort", this.#abandon);
    if (this.#watchers.length > 0) void this.#fail(abortedError(this.#signal));
  };

  /** The call has failed already, so a watcher that throws changes nothing. */
  async #fail(error: BridgeError): Promise<void> {
    const progress = this.#progress();
    await Promise.allSettled(this.#watchers.splice(0).map(async (watcher) => watcher.onFailure(error, progress)));
  }

  #progress(): Progress {
    const { usage, cost } = this.#reader;
    return { usage, cost, generatedChars: this.#generatedChars, firstTokenAt: this.#firstTokenAt };
  }
}
