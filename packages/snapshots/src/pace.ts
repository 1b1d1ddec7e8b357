import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 10;

/** Await it between small pieces of synchronous work. It lets the event loop run, and throws once aborted. */
export type Pace = () => Promise<void> | undefined;

export function pacer(signal?: AbortSignal): Pace {
  let due = performance.now() + SLICE_MS;
  return () => {
    signal?.throwIfAborted();
    if (performance.now() < due) return undefined;
    return nextTurn().then(() => {
      due = performance.now() + SLICE_MS;
      signal?.throwIfAborted();
    });
  };
}
