import { captureWarnings } from "@fairlead/testkit";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { DecisionError } from "../src/index.ts";
import { failure } from "./support/specs.ts";
import { finish, HIT, spec, timedPool, useFakeClock, WRITE } from "./support/timed-runtime.ts";

useFakeClock();
const never = () => new Promise(() => {});
const throwing = (error: Error) => () => {
  throw error;
};

describe("one deadline and one signal", () => {
  const stages = {
    priming: { at: 50, reason: "timeout", dispatch: "not_dispatched", settled: true },
    branching: { at: 105, reason: "timeout", dispatch: "not_dispatched", settled: true },
    admission: { at: 150, reason: "timeout", dispatch: "not_dispatched", settled: true, onAdmission: never },
    "the turn": { at: 150, reason: "timeout", dispatch: "attempted", settled: false },
  };
  test.each(Object.entries(stages))("end %s", async (_, stage) => {
    const { at, onAdmission, ...expected } = { onAdmission: undefined, ...stage };
    for (const isAbort of [false, true]) {
      const { pool, world } = timedPool();
      const controller = new AbortController();
      if (isAbort) setTimeout(() => controller.abort(), at);
      const start = performance.now();
      const request = { input: "a", timeoutMs: isAbort ? 9999 : at, signal: controller.signal, onAdmission };
      const error = await finish(failure(pool.decide(spec(), request)));
      expect(performance.now() - start).toBe(at);
      expect(error).toMatchObject({ ...expected, reason: isAbort ? "aborted" : expected.reason });
      expect(world.sent).toHaveLength(expected.dispatch === "attempted" ? 1 : 0);
    }
  });

  test("end the wait for a slot or for room, which the snapshot counts", async () => {
    const { pool, ask } = timedPool({ maxConcurrent: 1, maxSessions: 1 });
    void ask("first");
    const waiting = ["k", "other"].map((key) => failure(pool.decide(spec(key), { input: "b", timeoutMs: 200 })));
    await vi.advanceTimersByTimeAsync(150);
    expect(pool.snapshot()).toMatchObject({ active: 1, waiting: 2, sessions: 1 });
    await vi.advanceTimersByTimeAsync(50);
    expect(await Promise.all(waiting)).toMatchObject([
      { reason: "busy" },
      { reason: "busy", dispatch: "not_dispatched" },
    ]);
  });

  test("ignore the wall clock", async () => {
    const deciding = timedPool().ask("a");
    await vi.advanceTimersByTimeAsync(50);
    vi.setSystemTime(Date.now() + 86_400_000);
    expect((await finish(deciding)).timing.totalMs).toBe(310);
  });

  test("do not end a primer that another caller waits for, but primeTimeoutMs does", async () => {
    const { pool, world, ask } = timedPool({ primeTimeoutMs: 1000 });
    await finish(Promise.all([failure(pool.decide(spec(), { input: "a", timeoutMs: 50 })), ask("b")]));
    expect(world.opened).toHaveLength(1);
    world.primeMs = 5000;
    expect((await finish(failure(ask("c", "slow")))).message).toContain("longer than 1000 ms");
  });
});

describe("scheduling", () => {
  test("timing adds up to the elapsed time", async () => {
    const { pool, ask } = timedPool({ maxConcurrent: 1 });
    const onAdmission = () => new Promise((resolve) => setTimeout(resolve, 7));
    const [, second] = await finish(Promise.all([ask("a"), pool.decide(spec(), { input: "b", onAdmission })]));
    expect(second.timing).toEqual({
      primeMs: 100,
      waitMs: 210,
      branchMs: 10,
      admissionMs: 7,
      turnMs: 200,
      totalMs: 527,
    });
  });

  test("keys take turns, and priming one holds no decision's slot", async () => {
    const { pool, world, ask } = timedPool({ maxConcurrent: 1 });
    await finish(Promise.all([pool.prime(spec("a")), pool.prime(spec("b"))]));
    world.primeMs = 20_000;
    await finish(Promise.all(["c1", "a1", "a2", "a3", "a4", "b1", "b2"].map((input) => ask(input, input[0]))));
    expect(world.sent).toEqual(["a1", "a2", "b1", "a3", "b2", "a4", "c1"]);
  });

  test("the queue is bounded, and one key cannot fill it", async () => {
    const { ask } = timedPool({ maxConcurrent: 1, maxQueued: 3, maxQueuedPerKey: 1 });
    const outcomes = ["a", "a", "a", "b", "b", "c"].map((key) =>
      ask("x", key).then(
        () => "ok",
        (error) => error.reason,
      ),
    );
    expect(await finish(Promise.all(outcomes))).toEqual(["ok", "ok", "queue_full", "ok", "ok", "queue_full"]);
  });

  test("a key in constant use does not keep a new one out", async () => {
    const { ask } = timedPool({ maxSessions: 1 });
    const traffic = setInterval(() => void ask("x", "hot").catch(() => {}), 50);
    await vi.advanceTimersByTimeAsync(500);
    expect((await finish(ask("y", "new"))).timing.totalMs).toBeLessThan(1000);
    clearInterval(traffic);
  });

  test("without a primer the first decision goes alone, but a stuck one does not fail the others", async () => {
    const { world, ask } = timedPool({}, { hasPrimer: false });
    world.turnMs = (input) => (input === "stuck" ? 60_000 : 200);
    const [first, second] = await finish(Promise.all([ask("a"), ask("b")]));
    expect([first.timing.primeMs, second.timing.primeMs]).toEqual([0, 210]);
    const [, follower] = await finish(Promise.all([failure(ask("stuck", "other")), ask("c", "other")]));
    expect(follower.timing.primeMs).toBe(15_000);
  });
});

describe("keys", () => {
  test("a given hash stands for the texts, and baseInstructions come first", async () => {
    const { pool, world } = timedPool({ baseInstructions: "base" });
    for (const [context, hash] of [
      ["v1", "h"],
      ["v2", "h"],
      ["v3", "other"],
    ]) {
      await finish(pool.prime({ ...spec("k", context), hash }));
    }
    expect(world.opened).toEqual(["k/base\n\nrules/v1", "k/base\n\nrules/v3"]);
  });

  test("the least recently used makes room, idle ones go, and evict waits for decisions", async () => {
    const { pool, ask, evictions } = timedPool({ maxSessions: 2, idleMs: 1000 });
    for (const key of ["a", "b", "a", "c"]) await finish(ask("x", key));
    expect(evictions()).toEqual(["b:capacity"]);
    const [decision, wasThere] = await finish(
      Promise.all([ask("x", "c"), vi.advanceTimersByTimeAsync(1).then(() => pool.evict("c"))]),
    );
    expect([decision.content, wasThere, await pool.evict("c")]).toEqual(["v1:x", true, false]);
    await vi.advanceTimersByTimeAsync(1000);
    expect(evictions()).toEqual(["b:capacity", "c:requested", "a:idle"]);
  });

  test("hits renew the cache's lifetime; a miss after hits primes again, but endless misses do not", async () => {
    const { world, ask } = timedPool();
    for (let round = 0; round < 3; round++) {
      await finish(ask("x"));
      await vi.advanceTimersByTimeAsync(200_000);
    }
    expect(world.opened).toHaveLength(1);
    world.answer = () => ({ content: "", tokens: WRITE });
    for (let round = 0; round < 4; round++)
      expect(await finish(ask("x"))).toMatchObject({ prime: "cold", cache: "miss" });
    expect(world.opened).toHaveLength(2);
  });

  test("a lost session is primed again once, and so is one that keeps failing", async () => {
    const { world, ask, evictions } = timedPool();
    await finish(ask("x"));
    const lose = throwing(new DecisionError("session_lost", "gone"));
    world.onBranch = vi.fn().mockImplementationOnce(lose);
    expect(await finish(ask("y"))).toMatchObject({ attempts: 1 });
    world.onBranch = lose;
    expect(await finish(failure(ask("z")))).toMatchObject({ reason: "session_lost", dispatch: "not_dispatched" });
    world.onBranch = throwing(new DecisionError("transport", "crashed"));
    for (let round = 0; round < 3; round++) await finish(failure(ask("z")));
    expect(evictions()).toEqual(["k:lost", "k:lost", "k:lost", "k:failing"]);
  });
});

describe("limits and retries", () => {
  const limited = (ms?: number) =>
    new DecisionError("rate_limited", "429", { retryable: true, resetsAt: ms && Date.now() + ms });

  test("a block refuses until a poll, at most one a minute, lifts it", async () => {
    const { pool, world, ask } = timedPool();
    world.answer = vi.fn(world.answer).mockImplementationOnce(throwing(limited(3_600_000)));
    const { resetsAt } = await finish(failure(ask("a")));
    world.poll = () => ({ windows: [{ id: "5h", usedPercent: 100, resetsAt }], blocked: true });
    for (let second = 0; second < 150; second += 10) {
      expect(await failure(ask("b"))).toMatchObject({ reason: "rate_limited", dispatch: "not_dispatched", resetsAt });
      await vi.advanceTimersByTimeAsync(10_000);
    }
    expect(await pool.readLimits()).toMatchObject({ source: "poll", blocked: true });
    expect(world.polls).toBe(2);
    world.poll = () => ({ windows: [] });
    await vi.advanceTimersByTimeAsync(30_000);
    await finish(ask("c"));
    expect(world.sent).toEqual(["a", "c"]);
  });

  test("refusals that name no time pause for longer and longer", async () => {
    const { world, ask } = timedPool();
    world.answer = throwing(limited());
    for (const pause of [1000, 2000, 4000]) {
      expect((await finish(failure(ask("a")))).resetsAt).toBe(Date.now() + pause);
      await vi.advanceTimersByTimeAsync(pause);
    }
  });

  test("retries are reported, are admitted afresh, and stay within the deadline", async () => {
    const { pool, world, events } = timedPool({ retries: 2 });
    world.answer = vi
      .fn(world.answer)
      .mockImplementationOnce(throwing(limited(5000)))
      .mockImplementationOnce(throwing(new DecisionError("transport", "cut", { retryable: true })))
      .mockImplementationOnce(() => ({ content: "ok" }))
      .mockImplementationOnce(throwing(limited(3_600_000)));
    const onAdmission = vi.fn();
    expect(await finish(pool.decide(spec(), { input: "a", onAdmission }))).toMatchObject({
      attempts: 3,
      cache: "unreported",
    });
    expect(new Set(onAdmission.mock.calls.map(([{ admissionId }]) => admissionId)).size).toBe(3);
    expect(events.filter(({ type }) => type === "retry")).toMatchObject([{ attempt: 1 }, { attempt: 2 }]);
    expect(await finish(failure(pool.decide(spec(), { input: "b" })))).toMatchObject({ reason: "rate_limited" });
    expect(pool.snapshot().totals).toMatchObject({ decisions: 1, failures: 1, retries: 2 });
  });

  test("an earlier attempt's dispatch is not forgotten", async () => {
    const { pool, world } = timedPool({ retries: 1 });
    world.answer = throwing(new DecisionError("transport", "cut", { retryable: true, settled: false }));
    const onAdmission = vi.fn().mockReturnValueOnce(true).mockRejectedValue(new Error("no"));
    const error = await finish(failure(pool.decide(spec(), { input: "a", onAdmission })));
    expect(error).toMatchObject({ reason: "admission", dispatch: "attempted", settled: false });
  });
});

describe("arguments and answers", () => {
  test.each([
    ["not json", "not JSON"],
    ['{"score":1234567890123456789}', "the number 1234567890123456789"],
    ['{"score":"high"}', "/score"],
  ])("%s is an invalid answer whose tokens still count", async (content, message) => {
    const outputSchema = { type: "object", properties: { score: { type: "number" } } };
    for (const format of [{ schema: z.object({ score: z.number() }) }, { outputSchema }]) {
      const { pool, world } = timedPool();
      world.answer = () => ({ content, tokens: HIT });
      const error = await finish(failure(pool.decide(spec(), { input: "a", ...format })));
      expect(error).toMatchObject({ reason: "invalid_answer", content, message: expect.stringContaining(message) });
      expect(pool.snapshot().totals.tokens.cacheRead).toBe(5000);
    }
  });

  test("bad arguments name the field, and start nothing", async () => {
    const { pool, world } = timedPool();
    expect(() => timedPool({ maxConcurrent: 0 })).toThrow("options.maxConcurrent");
    expect((await failure(pool.decide(spec(""), { input: "a" }))).message).toContain("spec.key");
    expect((await failure(pool.decide(spec(), { input: " " }))).message).toContain("request.input");
    expect((await failure(pool.decide(spec(), { input: "a", timeoutMs: 2 ** 31 }))).message).toContain("timeoutMs");
    expect((await failure(pool.decide(spec(), { input: "a", schema: z.date() }))).reason).toBe("invalid_option");
    expect((await failure(pool.decide(spec(), { input: "a", signal: AbortSignal.abort() }))).reason).toBe("aborted");
    await pool.close();
    expect((await failure(pool.decide(spec(), { input: "a" }))).reason).toBe("closed");
    expect(world.opened).toEqual([]);
  });

  test("a listener that throws fails nothing", async () => {
    const warnings = captureWarnings();
    for (const onEvent of [throwing(new Error("sync")), () => Promise.reject(new Error("async"))]) {
      expect((await finish(timedPool({ onEvent }).ask("a"))).content).toBe("v1:a");
    }
    expect(String(warnings)).toMatch(/: sync.*: async/);
  });
});
