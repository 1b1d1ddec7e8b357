import { abortable } from "@fairlead/internals";
import { SnapshotError, toSnapshotError } from "./errors.ts";
import { type Pace, pacer } from "./pace.ts";

/** The calls on one handle: their order, their aborts, their errors and their end. */
export class Calls {
  readonly #closing = new AbortController();
  #last: Promise<unknown> = Promise.resolve();

  /** Runs `work` after all that was queued before it. An abort ends the wait at once, and the work at its next pause. */
  async queue<T>(
    doing: string,
    given: AbortSignal | undefined,
    work: (pace: Pace, signal: AbortSignal) => T | Promise<T>,
  ): Promise<T> {
    const signal = this.#signal(given);
    const turn = this.#last;
    const result = abortable(turn, signal).then(() => {
      signal.throwIfAborted();
      return work(pacer(signal), signal);
    });
    this.#last = Promise.allSettled([turn, result]).then(() => {});
    try {
      return await result;
    } catch (error) {
      throw signal.aborted && error === signal.reason ? error : toSnapshotError(error, doing);
    }
  }

  /** Reads at the caller's speed, beside the queue, so that a slow reader holds up nobody. */
  async *stream<T>(
    doing: string,
    given: AbortSignal | undefined,
    open: (pace: Pace) => Iterable<T> | AsyncIterable<T>,
  ): AsyncGenerator<T> {
    const signal = this.#signal(given);
    const pace = pacer(signal);
    try {
      signal.throwIfAborted();
      for await (const piece of open(pace)) {
        yield piece;
        await pace();
      }
    } catch (error) {
      throw signal.aborted ? signal.reason : toSnapshotError(error, doing);
    }
  }

  /** Resolves when no queued work runs any more. */
  async close(): Promise<void> {
    this.#closing.abort(new SnapshotError("closed", "These snapshots are closed"));
    await this.#last;
  }

  #signal(given: AbortSignal | undefined): AbortSignal {
    return AbortSignal.any(given ? [given, this.#closing.signal] : [this.#closing.signal]);
  }
}
