/** A timer that is given more than this fires at once. */
export const MAX_TIMER_MS = 2_147_483_647;

/** Waits for `work` to settle, but no longer than `ms`. Resolves with whether it did, and leaves no timer. */
export async function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const timer = setTimeout(resolve, Math.min(ms, MAX_TIMER_MS), false);
  const done = (): void => resolve(true);
  work.then(done, done);
  return promise.finally(() => clearTimeout(timer));
}
