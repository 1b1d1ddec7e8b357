import { abortable } from "@fairlead/internals";

/** What a session takes the time from: for its records, `maxRunMs`, retries, deadlines, grace and unused runners. */
export interface Clock {
  /** In milliseconds since the epoch. */
  now(): number;
  /** Calls `act` after `ms`, and gives the function that cancels that. With `ref: false`, it keeps no process alive. */
  setTimer(ms: number, act: () => void, options?: { ref?: boolean }): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  setTimer(ms, act, { ref = true } = {}) {
    const timer = setTimeout(act, ms);
    if (!ref) timer.unref();
    return () => clearTimeout(timer);
  },
};

export async function sleepOn(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  await abortable(promise, signal).finally(clock.setTimer(ms, resolve));
}
