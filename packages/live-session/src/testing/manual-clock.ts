import type { Clock } from "../clock.ts";

export interface ManualClock extends Clock {
  /** Moves the time on, and fires each timer that falls due, in order. */
  advance(ms: number): void;
  /** How far off each timer is, the soonest first. */
  readonly timersMs: number[];
}

/** A clock that stands still until it is told to move, for the option `clock`. */
export function manualClock(start = Date.now()): ManualClock {
  let now = start;
  const timers = new Set<{ at: number; act(this: void): void }>();
  const soonestFirst = () => [...timers].sort((a, b) => a.at - b.at);
  return {
    now: () => now,
    setTimer(ms, act) {
      const timer = { at: now + ms, act };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    advance(ms) {
      const end = now + ms;
      for (let [next] = soonestFirst(); next && next.at <= end; [next] = soonestFirst()) {
        timers.delete(next);
        now = Math.max(now, next.at);
        next.act();
      }
      now = end;
    },
    get timersMs() {
      return soonestFirst().map(({ at }) => at - now);
    },
  };
}
