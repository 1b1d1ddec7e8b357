import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { DecisionError } from "../src/index.ts";
import { finish, spec, timedPool, useFakeClock } from "./support/timed-runtime.ts";

useFakeClock();

// Times are multiples of ten, so that things often happen in the same instant.
const ms = (max: number) => fc.integer({ min: 0, max: max / 10 }).map((tens) => tens * 10);
const step = fc.record({
  kind: fc.constantFrom("decide", "decide", "decide", "decide", "prime", "evict", "break primer", "lose session"),
  afterMs: fc.oneof(fc.constant(0), ms(300)),
  key: fc.constantFrom("a", "b", "c", "d"),
  version: fc.constantFrom("v1", "v1", "v1", "v2"),
  turnMs: ms(400),
  timeoutMs: fc.option(
    ms(300).map((value) => value + 10),
    { nil: undefined, freq: 2 },
  ),
  abortMs: fc.option(ms(300), { nil: undefined, freq: 2 }),
});
const scenario = fc.record({
  steps: fc.array(step, { minLength: 5, maxLength: 30, size: "max" }),
  maxConcurrent: fc.integer({ min: 1, max: 4 }),
  maxSessions: fc.integer({ min: 1, max: 3 }),
  idleMs: fc.constantFrom(10, 100, 1000),
  cacheTtlMs: fc.constantFrom(10, 300, 300_000),
  releaseMs: ms(50),
  hasPrimer: fc.boolean(),
  closesEarly: fc.boolean(),
});

function failOnce(error: Error) {
  return vi.fn().mockImplementationOnce(() => {
    throw error;
  });
}

test("limits hold, no key in use is evicted and every call ends, under any interleaving", async () => {
  const property = fc.asyncProperty(scenario, async ({ steps, releaseMs, hasPrimer, closesEarly, ...options }) => {
    const { pool, world } = timedPool({ ...options, timeoutMs: 1_000_000 }, { hasPrimer });
    world.releaseMs = releaseMs;
    world.turnMs = (input) => steps[Number(input)]!.turnMs;
    const calls: Promise<unknown>[] = [];
    const checks: (() => void)[] = [];

    for (const [index, { kind, afterMs, key, version, timeoutMs, abortMs }] of steps.entries()) {
      if (afterMs > 0) await vi.advanceTimersByTimeAsync(afterMs);
      const controller = new AbortController();
      const wait = { timeoutMs, signal: controller.signal };
      const input = String(index);
      const start = performance.now();
      if (kind === "break primer") world.onOpen = failOnce(new Error("primer"));
      else if (kind === "lose session") world.onBranch = failOnce(new DecisionError("session_lost", "gone"));
      else if (kind === "evict") calls.push(pool.evict(key).catch(() => {}));
      else if (kind === "prime") calls.push(pool.prime(spec(key, version), wait).catch(() => {}));
      else {
        const timer = abortMs === undefined ? undefined : setTimeout(() => controller.abort(), abortMs);
        const deciding = pool.decide(spec(key, version), { input, ...wait }).catch((error: DecisionError) => error);
        const checked = deciding.then((outcome) => {
          clearTimeout(timer);
          const elapsed = performance.now() - start;
          checks.push(() => {
            // With no deadline of its own, a call that was forgotten would show here as 1,000,000.
            expect(elapsed).toBeLessThanOrEqual(Math.min(timeoutMs ?? 50_000, abortMs ?? 50_000));
            const wasSent = !(outcome instanceof DecisionError) || outcome.dispatch === "attempted";
            expect(world.sent.filter((sent) => sent === input)).toHaveLength(wasSent ? 1 : 0);
            if (!(outcome instanceof DecisionError)) {
              expect(outcome).toMatchObject({ content: `${version}:${input}`, timing: { totalMs: elapsed } });
            } else if (outcome.reason === "aborted") expect(controller.signal.aborted).toBe(true);
          });
        });
        calls.push(checked);
      }
    }

    if (!closesEarly) {
      await finish(Promise.all(calls));
      await vi.advanceTimersByTimeAsync(options.idleMs + releaseMs);
      expect(world.sessions).toBe(0);
    }
    await finish(Promise.all([pool.close(), ...calls]));
    for (const check of checks) check();
    expect(world).toMatchObject({ faults: [], sessions: 0, turns: 0 });
    expect(world.peakSessions).toBeLessThanOrEqual(options.maxSessions);
    expect(world.peakTurns).toBeLessThanOrEqual(options.maxConcurrent);
    expect(pool.snapshot()).toMatchObject({ sessions: 0, active: 0, waiting: 0 });
    expect(vi.getTimerCount()).toBe(0);
  });
  await fc.assert(property, { numRuns: 500 });
});
