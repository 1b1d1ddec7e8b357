import { abortable } from "@fairlead/internals";

/** Runs jobs one at a time, in order. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  /** If `signal` aborts before the job's turn, it rejects at once and the job never runs. */
  async take<T>(job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const before = this.#last;
    const ended = Promise.withResolvers<void>();
    this.#last = before.then(() => ended.promise);
    try {
      await abortable(before, signal);
      return await job();
    } finally {
      ended.resolve();
    }
  }
}
