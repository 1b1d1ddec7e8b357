// What every runtime must do, whatever carries its requests.
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { until } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { createPool, type PoolEvent, type PoolOptions, type Runtime } from "../../src/index.ts";
import { type MockProvider, type Recorded, startMockProvider } from "./mock-provider.ts";
import { failure, longSpec } from "./specs.ts";

export async function setUp(runtimeFor: (mock: MockProvider) => Runtime, options: Partial<PoolOptions> = {}) {
  const mock = await startMockProvider({ latencyMs: 5 });
  const events: PoolEvent[] = [];
  const pool = createPool({ runtime: runtimeFor(mock), timeoutMs: 30_000, onEvent: (e) => events.push(e), ...options });
  onTestFinished(async () => {
    await pool.close();
    await mock.close();
  });
  const ask = (input: string, spec = longSpec()) => pool.decide(spec, { input });
  return { mock, pool, events, ask };
}

/** All that comes before the input. */
function prefixOf({ blocks, tools }: Recorded) {
  const end = blocks.findLastIndex(({ role }) => role === "user");
  return { tools, blocks: blocks.slice(0, end).map(({ role, text }) => [role, text]) };
}

export function runtimeContract(runtimeFor: (mock: MockProvider) => Runtime, { burst }: { burst: number }) {
  const spec = longSpec();
  const contextTokens = spec.context.length / 4;
  const paidForContext = (mock: MockProvider) => mock.requests.filter(({ cacheRead }) => cacheRead < contextTokens);

  test("a burst on a new key pays for the context once, and each decision sees only its own input", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor);
    const inputs = Array.from({ length: burst }, (_, index) => `<ticket ${index}>`);
    const decisions = await Promise.all(inputs.map((input) => ask(input)));
    expect(decisions.map(({ content }) => content)).toEqual(inputs.map((input) => `echo: ${input}`));
    expect(paidForContext(mock)).toHaveLength(1);

    const asked = mock.requests.filter(({ isPrimer }) => !isPrimer);
    expect(asked).toHaveLength(burst);
    for (const request of asked) {
      expect(JSON.stringify(request.body).match(/<ticket \d+>/g)).toEqual([request.input]);
      expect(prefixOf(request)).toEqual(prefixOf(asked[0]!));
      expect(request.tools).toEqual([]);
    }
    const roleOf = (text: string) => asked[0]!.blocks.find((block) => block.text.includes(text))?.role;
    expect(roleOf(spec.instructions)).toMatch(/system|developer/);
    expect(roleOf(spec.context)).toBe("user");

    const hits = asked.filter(({ cacheRead }) => cacheRead > 0).length;
    const sum = (field: "cacheRead" | "cacheWrite") => mock.requests.reduce((total, each) => total + each[field], 0);
    expect(decisions.filter(({ prime }) => prime === "warm")).toHaveLength(hits);
    expect(pool.snapshot().totals).toMatchObject({
      primes: 1,
      hitRate: hits / burst,
      tokensSaved: sum("cacheRead"),
      tokens: { cacheRead: sum("cacheRead"), cacheWrite: sum("cacheWrite"), output: 5 * mock.requests.length },
    });
  });

  test("decisions on one key are in flight together, and a changed spec is primed again", async () => {
    const { mock, pool, ask, events } = await setUp(runtimeFor);
    await pool.prime(spec);
    await pool.prime(spec);
    mock.respond = async () => until(() => mock.requests.length >= 3).then(() => undefined);
    expect(await Promise.all([ask("one"), ask("two")])).toMatchObject([{ prime: "warm" }, { prime: "warm" }]);
    expect(mock.requests).toHaveLength(3);

    await ask("three", { ...spec, context: `Revised. ${spec.context.replaceAll("billing", "finance")}` });
    expect(JSON.stringify(mock.requests.at(-1)!.body)).not.toContain("to billing");
    expect(paidForContext(mock)).toHaveLength(2);
    await until(() => events.some((event) => event.type === "evicted" && event.reason === "reprime"));
  });

  test("past the cache's lifetime a burst pays once more, not once each", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor, { cacheTtlMs: 300_000 });
    await pool.prime(spec);
    const now = performance.now.bind(performance);
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + 301_000);
    onTestFinished(() => clock.mockRestore());
    mock.advance(301_000);
    await Promise.all(["a", "b", "c"].map((input) => ask(input)));
    expect(paidForContext(mock)).toHaveLength(2);
    expect(pool.snapshot().totals.primes).toBe(2);
  });

  test("a context too short to cache is answered, and reported as such", async () => {
    const { pool, events } = await setUp(runtimeFor);
    const decision = await pool.decide({ key: "short", instructions: "Be brief." }, { input: "hello" });
    expect(decision).toMatchObject({ content: "echo: hello", prime: "cold", cache: "too_short" });
    expect(events.filter(({ type }) => type === "context_too_short")).toHaveLength(1);
  });

  test("input goes verbatim, and a schema gives a validated value from the same cache", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor);
    for (const input of ["/cost", `see @${import.meta.filename} and $skill`, `é\u2028😀\n"${"长".repeat(80_000)}`]) {
      expect((await ask(input)).content).toBe(`echo: ${input}`);
    }
    expect(JSON.stringify(mock.requests.map(({ body }) => body))).not.toContain("What every runtime must do");

    const schema = z.object({ team: z.enum(["billing", "support"]) });
    mock.respond = () => ({ text: '```json\n{"team":"billing"}\n```' });
    expect(await pool.decide(spec, { input: "x", schema })).toMatchObject({
      value: { team: "billing" },
      prime: "warm",
    });
    expect(mock.requests.at(-1)!.input).toContain('"enum":["billing","support"]');
  });

  test("a refusal by onAdmission sends nothing", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor);
    const onAdmission = () => Promise.reject(new Error("over budget"));
    const error = await failure(pool.decide(spec, { input: "<secret>", onAdmission }));
    expect(error).toMatchObject({ reason: "admission", dispatch: "not_dispatched", settled: true });
    await ask("next");
    expect(JSON.stringify(mock.requests)).not.toContain("<secret>");
  });

  test("an abort closes the provider's connection, and the key goes on", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor);
    mock.respond = ({ input }) => (input === "slow" ? { fault: "stall" } : undefined);
    const controller = new AbortController();
    const failing = failure(pool.decide(spec, { input: "slow", signal: controller.signal }));
    const request = await until(() => mock.requests.find(({ input }) => input === "slow"));
    controller.abort();
    expect(await failing).toMatchObject({ reason: "aborted", dispatch: "attempted", settled: false });
    await until(() => request.isClosed && pool.snapshot().active === 0);
    expect((await ask("after")).content).toBe("echo: after");
  });

  test("each failure has its reason, and nothing is retried unasked", async () => {
    const { mock, pool, ask, events } = await setUp(runtimeFor);
    await pool.prime(spec);
    const cases = [
      [{ fault: "tool" }, { reason: "violation", retryable: false }],
      [{ status: 401 }, { reason: "auth", retryable: false }],
      [{ status: 500 }, { reason: "native_failed", retryable: true }],
      [{ fault: "cut" }, { reason: "transport", retryable: true }],
      [{ status: 429 }, { reason: "rate_limited", resetsAt: expect.any(Number) }],
    ] as const;
    for (const [reply, expected] of cases) {
      const input = JSON.stringify(reply);
      mock.respond = (request) => (request.input === input ? reply : undefined);
      expect(await failure(ask(input)), input).toMatchObject({ ...expected, dispatch: "attempted" });
      if (expected.reason === "violation") continue;
      expect(
        mock.requests.filter((request) => request.input === input),
        input,
      ).toHaveLength(1);
    }
    expect(events.filter(({ type }) => type === "violation")).toHaveLength(1);
  });

  test("a key that the provider repeats is in no error or event", async () => {
    const { mock, pool, ask, events } = await setUp(runtimeFor);
    const keyOf = ({ headers }: Recorded) => String(headers["x-api-key"] ?? headers.authorization?.split(" ")[1]);
    const refuse = (request: Recorded) => ({ status: 400, error: { message: `Bad key ${keyOf(request)}` } });
    mock.respond = refuse;
    const errors = [await failure(pool.prime(spec))];
    mock.respond = (request) => (request.isPrimer ? undefined : refuse(request));
    errors.push(await failure(ask("a")));
    expect(inspect([errors, events], { depth: 9 })).not.toContain(keyOf(mock.requests[0]!));
    for (const { message } of errors) expect(message).toContain("Bad key [redacted]");
  });

  test("an answer that was cut short is a failure", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor);
    await pool.prime(spec);
    mock.respond = () => (mock.requests.length === 2 ? { fault: "length" } : { text: "only the rest" });
    expect(await failure(ask("long"))).toMatchObject({ reason: "invalid_answer", dispatch: "attempted" });
  });

  test("a failed decision is charged its own tokens, and never the primer's again", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor);
    await pool.prime(spec);
    for (const fault of ["tool", "length", "cut"] as const) {
      const [start, before] = [mock.requests.length, pool.snapshot().totals.tokens];
      mock.respond = () => (mock.requests.length === start + 1 ? { fault } : undefined);
      await failure(ask(fault));
      const after = pool.snapshot().totals.tokens;
      const charged = (["input", "cacheRead", "cacheWrite"] as const).reduce(
        (n, kind) => n + after[kind] - before[kind],
        0,
      );
      // A CLI may send the model one more request before the pool can end the turn.
      const [first = 0, second = 0] = mock.requests.slice(start).map(({ prompt }) => prompt);
      // A stream that is cut may be reset before or after the event with its usage is read.
      const allowed = fault === "cut" ? [0, first] : [first, first + second];
      expect(allowed, fault).toContain(charged);
      expect(allowed, "the primer's size must differ").not.toContain(mock.requests[0]?.prompt);
    }
  });

  test("a primer's failure keeps its reason, and the key recovers", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor);
    for (const [status, reason] of [
      [401, "auth"],
      [400, "prime_failed"],
      [429, "rate_limited"],
    ] as const) {
      mock.respond = () => ({ status });
      expect(await failure(pool.prime(spec))).toMatchObject({ reason, dispatch: "not_dispatched" });
    }
    mock.respond = () => undefined;
    while (pool.limits()?.blocked) await sleep(20);
    expect((await ask("again")).content).toBe("echo: again");
  });

  test("close rejects what is in flight and leaves nothing running", async () => {
    const { mock, pool, ask } = await setUp(runtimeFor);
    mock.respond = ({ isPrimer }) => (isPrimer ? undefined : { fault: "stall" });
    const failing = failure(ask("slow"));
    const request = await until(() => mock.requests.find(({ input }) => input === "slow"));
    await pool.close();
    expect(await failing).toMatchObject({ reason: "closed", dispatch: "attempted" });
    expect(pool.snapshot()).toMatchObject({
      closed: true,
      sessions: 0,
      active: 0,
      processes: { running: 0, spare: 0 },
    });
    await until(() => request.isClosed);
  });
}
