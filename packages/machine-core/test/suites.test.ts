import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { inspectSession } from "@fairlead/live-session/host";
import { type Api, httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createSandbox } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { checkToolInput, defineTool } from "@fairlead/tool-stream";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { machineTools } from "../src/definition/tools.ts";
import { compareSuites, type MachineContext, runSuite } from "../src/index.ts";
import { piMachineAgent } from "../src/pi.ts";
import { all, file, machineWith, openStore } from "./support.ts";

async function setUp(script: Script, api: Api = "openai-chat") {
  const model = await startScriptedModel({ script, api });
  onTestFinished(model.close);
  const profile = { id: "mock", price: { input: 1, output: 2 } };
  const agent = piMachineAgent({ upstream: httpUpstream(model), model: profile, maxTurns: 3, retryDelayMs: 1 });
  return { requests: model.requests, agent, store: await openStore() };
}

test.each<Api>(["openai-chat", "openai-responses", "anthropic-messages"])(
  "over %s, cases run at once, each in its own workspace",
  async (api) => {
    const both = Promise.withResolvers<void>();
    let waiting = 0;
    const meet = async () => (++waiting === 2 && both.resolve(), await both.promise);
    const context = await setUp(async ({ turn, history }) => {
      if (turn > 0) return history.at(-1)!.text;
      await meet();
      return { toolCalls: [{ name: "bash", arguments: { command: "cat shared own | tee out" } }] };
    }, api);
    const workspace = dirname(file("shared", "x"));
    file("own", "replaced", workspace);
    const machine = machineWith({ tools: ["bash"], rubric: [{ name: "wrote", command: "test -s out" }] });
    const cases = ["1", "2"].map((own) => ({ input: "Go", files: { own }, expected: "x1" }));
    const suite = await runSuite({ ...context, machine, cases, workspace });

    expect(suite).toMatchObject({
      score: 0.75,
      results: [{ score: 1 }, { score: 0.5, note: 'expected: The output lacks "x1"' }],
    });
    expect(context.requests[0]).toMatchObject({ system: "Be brief.", tools: ["bash"] });
    const run = await context.store.get(suite.results[1]!.runId!);
    expect(run).toMatchObject({ output: "x2", session: suite.id, scorecard: { total: 0.5 }, interactive: false });
    expect(run.cost).toBe((run.usage.inputTokens + 2 * run.usage.outputTokens) / 1e6);
    expect(run.cost).toBeGreaterThan(0);
    expect(readdirSync(workspace)).toEqual(["own", "shared"]);
  },
);

test("trials give a case their mean, their cost and their worst run", async () => {
  const answers = ["yes", "no", "yes", "yes", "yes", "yes"];
  const context = await setUp(() => answers.shift()!);
  const cases = ["a", "b"].map((input) => ({ input, expected: "yes" }));
  const options = { ...context, machine: machineWith(), cases, concurrency: 1, isolation: "off" as const };
  await expect(runSuite({ ...options, trials: 0 })).rejects.toMatchObject({ code: "invalid_option" });
  const suite = await runSuite({ ...options, trials: 3 });

  const [first, second] = suite.results;
  expect(first!.trials!.map(({ score }) => score)).toEqual([1, 0, 1]);
  expect(first).toMatchObject({ runId: first!.trials![1]!.runId, note: expect.stringContaining("lacks") });
  expect(suite.score).toBeCloseTo(5 / 6);
  const runs = await all(context.store.list());
  expect(runs).toHaveLength(6);
  expect(suite.cost).toBeGreaterThan(0);
  expect(suite.cost).toBeCloseTo(
    runs.reduce((sum, { cost }) => sum + cost, 0),
    12,
  );
  expect(first!.cost! + second!.cost!).toBeCloseTo(suite.cost!, 12);
  expect(first!.durationMs).toBeGreaterThan(first!.trials![0]!.durationMs!);
  expect(await all(context.store.suites("helper"))).toEqual([suite]);
});

test("a tool's context has the sandbox and the conversation, and a 503 is retried", async () => {
  const context = await setUp([
    { error: { status: 503 } },
    { toolCalls: [{ name: "look" }] },
    ({ history }) => history.at(-1)!.text,
  ]);
  const machine = machineWith({
    tools: [
      defineTool({
        name: "look",
        description: "",
        input: z.object({}),
        execute: (_, { conversation, interactive, sandbox }) =>
          `${conversation()
            .map(({ role }) => role)
            .join()} ${interactive} ${typeof sandbox.spawn}`,
      }),
    ],
  });
  const suite = await runSuite({
    ...context,
    machine,
    cases: [{ input: "Go", expected: "user,assistant false function" }],
  });
  expect(suite.score).toBe(1);
  expect((await context.store.get(suite.results[0]!.runId!)).trajectory[1]).toMatchObject({
    error: expect.stringContaining("503"),
  });
});

test("an outage or a timeout is no score, while running out of turns or tokens is graded", async () => {
  const steps = {
    down: { error: { status: 503 } },
    loop: { toolCalls: [{ name: "missing" }] },
    long: { text: "ok", stopReason: "length" as const },
  };
  const context = await setUp(({ history }) => steps[history[0]!.text as keyof typeof steps] ?? { hang: true });
  const run = (inputs: string[], timeoutMs?: number) =>
    runSuite({
      ...context,
      machine: machineWith(),
      cases: inputs.map((input) => ({ input, expected: "ok" })),
      timeoutMs,
    });
  const suite = await run(Object.keys(steps));
  expect(suite).toMatchObject({ score: null, results: [{ score: null }, { score: 0 }, { score: 1 }] });
  const runs = await Promise.all(suite.results.map(({ runId }) => context.store.get(runId!)));
  expect(runs.map(({ stopReason }) => stopReason)).toEqual(["error", "turn_limit", "length"]);
  expect(runs[0]!.trajectory).toHaveLength(5);
  expect((await run(["hang"], 50)).results).toMatchObject([{ score: null, note: "The run took over 0.05 s" }]);
});

test("an abort keeps the run and stores no suite", async () => {
  const controller = new AbortController();
  const context = await setUp(() => (controller.abort(new Error("enough")), { hang: true }));
  const cases = ["a", "b"].map((input) => ({ input, expected: "ok" }));
  const suite = runSuite({ ...context, machine: machineWith(), cases, concurrency: 1, signal: controller.signal });
  await expect(suite).rejects.toThrow("enough");
  expect(await all(context.store.list())).toMatchObject([{ stopReason: "aborted" }]);
  expect(await all(context.store.suites("helper"))).toEqual([]);
});

test("versions are compared on the cases that did not change", async () => {
  const context = await setUp(({ system }) => system);
  const kept = { name: "kept", input: "a", expected: "kind" };
  await runSuite({ ...context, machine: machineWith(), cases: [kept, { input: "b", expected: "brief" }] });
  await runSuite({
    ...context,
    machine: machineWith({ instructions: "Be kind." }),
    cases: [{ input: "b", expected: "x" }, kept],
  });
  const [after, before] = await all(context.store.suites("helper"));
  expect(compareSuites(before!, after!)).toEqual({
    before: 0,
    after: 1,
    cases: [{ name: "kept", before: 0, after: 1 }],
  });
});

test("a case with nothing to grade by is refused before any call", async () => {
  const context = await setUp([]);
  await expect(runSuite({ ...context, machine: machineWith(), cases: [{ input: "a" }] })).rejects.toThrow('case "1"');
  expect(context.requests).toEqual([]);
});

test("a null that OpenAPI's nullable allows reaches the tool as null", async () => {
  const context = await setUp([{ toolCalls: [{ name: "echo", arguments: { note: null } }] }, "done"]);
  const inputs: unknown[] = [];
  const inputSchema = { type: "object", properties: { note: { type: "string", nullable: true } }, required: ["note"] };
  const echo = { name: "echo", description: "Echoes", inputSchema, execute: (input: unknown) => inputs.push(input) };
  await runSuite({ ...context, machine: machineWith({ tools: [echo] }), cases: [{ input: "a", expected: "done" }] });
  expect(inputs).toEqual([{ note: null }]);
});

test("a tool made with zod is still judged by zod", async () => {
  const input = z.object({ code: z.string().regex(/^ab$/i) });
  const echo = defineTool({ name: "echo", description: "Echoes", input, execute: ({ code }) => code });
  await using sandbox = await createSandbox({ workspace: tempDir(), isolation: "off" });
  const [tool] = machineTools(machineWith({ tools: [echo] }), { sandbox } as MachineContext);
  expect(checkToolInput(tool!, { code: "AB" })).toBeUndefined();
  expect(checkToolInput(tool!, { code: "AC" })).toContain("code");
});

test("a machine's tools keep their flags", async () => {
  const flags = [{ idempotent: true }, { parallel: true }, { readOnly: true }];
  const own = flags.map((given, n) =>
    defineTool({ name: `t${n}`, description: "", input: z.object({}), execute: () => "", ...given }),
  );
  await using sandbox = await createSandbox({ workspace: tempDir(), isolation: "off" });
  const tools = machineTools(machineWith({ tools: [...own, "read"] }), { sandbox } as MachineContext);
  expect(tools).toMatchObject([...flags, { readOnly: true }]);
});

test("a bad limit, or a place that cannot hold runs, is an invalid option", async () => {
  const refusal = expect.objectContaining({ code: "invalid_option" });
  expect(() => piMachineAgent({ upstream: {} as never, model: { id: "m" }, maxTurns: -1 })).toThrow(refusal);
  await expect(openStore({ path: `${file("plain", "")}/runs` })).rejects.toEqual(refusal);
});

test("with a store, each run has a journal under its id", async () => {
  await using model = await startScriptedModel({ script: ["ok"] });
  await using journals = openMemoryStore();
  const agent = piMachineAgent({ upstream: httpUpstream(model), model: { id: "mock" }, store: journals });
  const cases = [{ input: "a", expected: "ok" }];
  const { results } = await runSuite({ agent, store: await openStore(), machine: machineWith(), cases });
  expect(await inspectSession(journals, results[0]!.runId!)).toMatchObject({ lastResult: { answer: "ok" } });
});
