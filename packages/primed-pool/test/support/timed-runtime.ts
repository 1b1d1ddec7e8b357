// A runtime made of timers, for testing the pool's scheduling on a fake clock.
import { afterEach, beforeEach, vi } from "vitest";
import { sleep } from "../../src/core/waits.ts";
import {
  type Answer,
  createPool,
  type LimitReport,
  type PoolEvent,
  type PoolOptions,
  type Runtime,
} from "../../src/index.ts";

export const HIT = { input: 10, output: 1, cacheRead: 5000, cacheWrite: 0 };
export const WRITE = { input: 10, output: 1, cacheRead: 0, cacheWrite: 5000 };

export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());
}

/** Runs the clock until `promise` settles. */
export async function finish<T>(promise: Promise<T>): Promise<T> {
  let isDone = false;
  const done = () => (isDone = true);
  promise.then(done, done);
  await vi.advanceTimersByTimeAsync(0);
  while (!isDone) {
    if (vi.getTimerCount() === 0) throw new Error("Deadlock: nothing is left to wake the pool.");
    await vi.advanceTimersToNextTimerAsync();
    await vi.advanceTimersByTimeAsync(0);
  }
  return promise;
}

export const spec = (key = "k", context = "v1") => ({ key, instructions: "rules", context });

export function timedPool(options: Partial<PoolOptions> = {}, { hasPrimer = true } = {}) {
  const world = {
    primeMs: 100,
    branchMs: 10,
    turnMs: (_input: string) => 200,
    releaseMs: 0,
    onOpen: () => {},
    onBranch: () => {},
    answer: (input: string, context: string): Answer => ({ content: `${context}:${input}`, tokens: HIT }),
    poll: (): LimitReport | undefined => undefined,
    opened: [] as string[],
    sent: [] as string[],
    polls: 0,
    sessions: 0,
    turns: 0,
    peakSessions: 0,
    peakTurns: 0,
    faults: [] as string[],
  };
  const runtime: Runtime = () => ({
    name: "timed",
    maxConcurrent: 8,
    cacheTtlMs: 300_000,
    minCacheTokens: 1024,
    async readLimits() {
      world.polls++;
      return world.poll();
    },
    async open({ key, instructions, context }, signal) {
      world.opened.push(`${key}/${instructions}/${context}`);
      world.peakSessions = Math.max(world.peakSessions, ++world.sessions);
      try {
        if (hasPrimer) await sleep(world.primeMs, signal);
        world.onOpen();
      } catch (error) {
        world.sessions--;
        throw error;
      }
      let branches = 0;
      let isReleased = false;
      return {
        ...(hasPrimer ? { primer: WRITE } : { warm: async () => WRITE }),
        async branch(signal) {
          if (isReleased) world.faults.push(`${key} was used after its release`);
          await sleep(world.branchMs, signal);
          world.onBranch();
          branches++;
          return {
            discard: () => branches--,
            async run({ text }, signal) {
              world.sent.push(text);
              world.peakTurns = Math.max(world.peakTurns, ++world.turns);
              try {
                await sleep(world.turnMs(text), signal);
                return world.answer(text, context);
              } finally {
                world.turns--;
                branches--;
              }
            },
          };
        },
        async release() {
          if (isReleased || branches > 0) world.faults.push(`${key} was released twice, or while in use`);
          isReleased = true;
          if (world.releaseMs > 0) await sleep(world.releaseMs, new AbortController().signal);
          world.sessions--;
        },
      };
    },
  });
  const events: PoolEvent[] = [];
  const pool = createPool({ runtime, onEvent: (event) => events.push(event), ...options });
  const evictions = () => events.flatMap((event) => (event.type === "evicted" ? `${event.key}:${event.reason}` : []));
  const ask = (input: string, key?: string) => pool.decide(spec(key), { input });
  return { pool, world, events, evictions, ask };
}
