import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { forkSession, readSession, undoSession } from "@fairlead/live-session/host";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { openSnapshots } from "@fairlead/snapshots";
import { tempDir, until } from "@fairlead/testkit";
import { toolContent } from "@fairlead/tool-stream";
import { generateText, isStepCount, Output, ToolLoopAgent, tool, wrapLanguageModel } from "ai";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { type AiSdkAgentOptions, aiSdkAgent, type Connection, currentCall } from "../src/index.ts";
import { call, rig } from "./support/rig.ts";

const chat = (connection: Connection, id = "m") => createOpenAI(connection).chat(id);
const agentOf = (settings: object | ((connection: Connection) => object), options?: AiSdkAgentOptions) =>
  aiSdkAgent((connection) => {
    const given = typeof settings === "function" ? settings(connection) : settings;
    return new ToolLoopAgent({ model: chat(connection), ...given });
  }, options);
const toolOf = (execute: (input: never, options: never) => unknown, rest = {}) =>
  tool({ inputSchema: z.looseObject({}), execute: execute as () => unknown, ...rest });
const gate = toolOf(() => "passed", { needsApproval: true });

describe("the agent is used as it is", () => {
  test("its tools get their messages and context, and the model sees only them", async () => {
    const execute = vi.fn((_input, { context, messages }) => ({ key: context.key.length, asked: messages[0].content }));
    const tools = { look: toolOf(execute, { contextSchema: z.object({ key: z.string() }) }) };
    const agent = agentOf({ instructions: "Be brief.", tools, toolsContext: { look: { key: "a-secret" } } });
    const { session, model, said, store } = await rig(agent, [call("look"), "done"]);
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "done" });
    expect([model.requests[0], said()]).toMatchObject([
      { system: "Be brief.", tools: ["look"] },
      ["go", '{"key":8,"asked":"go"}'],
    ]);
    expect(JSON.stringify(await Array.fromAsync(store.read("session/s")))).not.toContain("a-secret");
  });

  test("after restarts, its stop condition, step numbers and callbacks count every step", async () => {
    const [numbers, onEnd] = [[] as number[], vi.fn()];
    const onStepEnd = ({ stepNumber }) => void numbers.push(stepNumber);
    const agent = agentOf({ tools: { gate }, stopWhen: isStepCount(3), onStepEnd, onEnd });
    const { answering, model } = await rig(agent, () => ({ ...call("gate"), usage: { inputTokens: 10 } }));
    expect(await answering("go", true, true, true)).toMatchObject({ reason: "completed", turns: 3 });
    expect([numbers, model.requests.length, onEnd.mock.calls.length]).toEqual([[0, 1, 2], 3, 1]);
    const [{ steps, totalUsage }] = onEnd.mock.calls[0]!;
    expect(steps.map((step) => step.toolResults[0].output)).toEqual(["passed", "passed", "passed"]);
    expect(totalUsage.inputTokens).toBe(30);
  });

  test("the next message counts from zero", async () => {
    const agent = agentOf({ tools: { work: toolOf(() => "ok") }, stopWhen: isStepCount(2) });
    const { session } = await rig(agent, () => call("work"));
    expect([await session.prompt("one"), await session.prompt("two")]).toMatchObject([{ turns: 2 }, { turns: 2 }]);
  });

  test("what prepareStep changed holds after a restart, and until the end of the run", async () => {
    const contexts: unknown[] = [];
    const prepareStep = ({ stepNumber, messages, runtimeContext }) => {
      contexts.push(runtimeContext.phase);
      if (stepNumber > 0) return undefined;
      const edited = [...messages, { role: "user", content: "added" }];
      return { instructions: "Changed.", messages: edited, runtimeContext: { ...runtimeContext, phase: "late" } };
    };
    const agent = agentOf({ instructions: "First.", tools: { gate }, runtimeContext: { phase: "early" }, prepareStep });
    const { answering, model, said, eventsOf, open } = await rig(agent, [call("gate"), call("gate"), "done", "again"]);
    await answering("go", true, true);
    expect([model.requests.at(-1)?.system, said(), contexts.at(-1)]).toEqual([
      "Changed.",
      ["go", "added", "passed", "passed"],
      "late",
    ]);
    await (await open()).prompt("more");
    expect([said(), eventsOf("warning")]).toEqual([["go", "passed", "passed", "done", "more", "added"], []]);
  });

  test.each([
    ['{"city":"Lima"}', { reason: "completed", answer: '{"city":"Lima"}' }],
    ['{"town":1}', { reason: "error", error: expect.stringContaining("did not match schema") }],
  ])("its output schema judges the answer %s", async (reply, result) => {
    const agent = agentOf({ output: Output.object({ schema: z.object({ city: z.string() }) }) });
    expect(await (await rig(agent, [reply])).session.prompt("go")).toMatchObject(result);
  });

  test("its output is the answer when the provider gives it as a tool call", async () => {
    const output = Output.array({ element: z.object({ city: z.string() }) });
    const agent = agentOf((connection) => ({ model: createAnthropic(connection)("m"), output }));
    const script = [call("json", { elements: [{ city: "Lima" }] }), { error: { status: 401 } }];
    const { session } = await rig(agent, script, { api: "anthropic-messages" });
    expect([await session.prompt("one"), await session.prompt("two")]).toMatchObject([
      { reason: "completed", answer: '[{"city":"Lima"}]' },
      { reason: "error", answer: "" },
    ]);
  });

  test("its models may be names, for a provider", async () => {
    const prepareStep = ({ stepNumber }) => (stepNumber === 1 ? { model: "meta/small" } : {});
    const named = new ToolLoopAgent({ model: "openai/m", tools: { work: toolOf(() => "ok") }, prepareStep });
    const agent = aiSdkAgent(named, { provider: createOpenAI });
    const options = { api: "openai-responses" as const, models: ["meta/small"] };
    const { session, model } = await rig(agent, [call("work"), "done"], options);
    vi.stubGlobal("AI_SDK_DEFAULT_PROVIDER", createOpenAI({ baseURL: model.baseUrl, apiKey: "dummy" }));
    expect((await session.prompt("go")).answer).toBe("done");
    expect(model.requests.map(({ body }) => body.model)).toEqual(["m", "meta/small"]);
    expect(() => aiSdkAgent(named)).toThrow("{ provider }");
  });

  test("its call options reach prepareCall, whose tools are journalled too", async () => {
    const prepareCall = ({ options, ...rest }) => ({ ...rest, tools: { who: toolOf(() => options.user) } });
    const agent = agentOf({ prepareCall }, { options: { user: "ada" } });
    const { session, eventsOf } = await rig(agent, [call("who"), "done"]);
    await session.prompt("go");
    expect(eventsOf("tool_result")).toMatchObject([{ content: "ada", isError: false }]);
  });

  test("a model call in a tool or a callback is paid for, and is no part of the answer", async () => {
    const agent = agentOf((connection) => {
      const ask = () => generateText({ model: chat(connection), prompt: "aside" });
      return { tools: { ask: toolOf(async () => (await ask()).text), gate }, onEnd: ask };
    });
    const both = { toolCalls: [{ name: "ask" }, { name: "gate" }] };
    const { answering, eventsOf } = await rig(agent, [both, "inner", "done", "a title"]);
    expect(await answering("go", true)).toMatchObject({ answer: "done", turns: 4 });
    expect([
      eventsOf("text_delta")
        .map(({ text }) => text)
        .join(""),
      eventsOf("warning"),
    ]).toEqual(["done", []]);
  });

  test("so is one that a callback leaves running beside a step", async () => {
    const [asked, titled] = [Promise.withResolvers<void>(), Promise.withResolvers<unknown>()];
    const agent = agentOf((connection) => ({
      onStart: () =>
        titled.resolve(asked.promise.then(() => generateText({ model: chat(connection), prompt: "Title?" }))),
    }));
    const { session, eventsOf } = await rig(agent, ({ rawBody }) =>
      rawBody.includes("Title?") ? "a title" : (asked.resolve(), titled.promise.then(() => "done")),
    );
    await session.prompt("go");
    expect(eventsOf("model_reply").map(({ text, aside }) => [text, aside])).toEqual([
      ["a title", "side"],
      ["done", undefined],
    ]);
  });
});

describe("its tools", () => {
  test.each([
    ["needsApproval", (pay) => ({ tools: { pay: { ...pay, needsApproval: ({ sum }) => sum > 5 } } })],
    [
      "a rule by name",
      (pay) => ({ tools: { pay }, toolApproval: { pay: ({ sum }) => (sum > 5 ? "user-approval" : undefined) } }),
    ],
    [
      "one rule for all",
      (pay) => ({
        tools: { pay },
        toolApproval: ({ toolCall }) => (toolCall.input.sum > 5 ? { type: "user-approval" } : "approved"),
      }),
    ],
  ])("wait for an approval that %s asks for, across hosts", async (_name, settings) => {
    const paid: number[] = [];
    const script = [call("pay", { sum: 1 }), call("pay", { sum: 6 }), call("pay", { sum: 7 }), "done"];
    const { answering, said } = await rig(agentOf(settings(toolOf(({ sum }) => (paid.push(sum), "paid")))), script);
    await answering("go", "too much", true);
    expect([paid, said()]).toEqual([
      [1, 7],
      ["go", "paid", expect.stringContaining("did not allow this call: too much"), "paid"],
    ]);
  });

  test("each wait for approval when the model gives two calls one id", async () => {
    const execute = vi.fn();
    const toolCalls = [1, 2].map((sum) => ({ id: "same", name: "pay", arguments: { sum } }));
    const agent = agentOf({ tools: { pay: toolOf(execute, { needsApproval: true }) } });
    const { session } = await rig(agent, [{ toolCalls }], { api: "openai-chat" });
    await session.send("go");
    expect([(await session.paused()).length, execute.mock.calls]).toEqual([2, []]);
  });

  test("wait for their own approval in a session whose `approve` allows everything", async () => {
    const execute = vi.fn();
    const agent = agentOf({ tools: { pay: toolOf(execute, { needsApproval: true }) } });
    const { session } = await rig(agent, [call("pay"), "done"], { approve: () => true });
    await session.send("go");
    const waits = await session.paused();
    expect([waits.length, execute.mock.calls.length]).toEqual([1, 0]);
    await session.answer(waits[0]!.id, true);
    expect([(await session.wait())?.answer, execute.mock.calls.length]).toEqual(["done", 1]);
  });

  test("wait for approval when a callback has edited their input", async () => {
    const execute = vi.fn();
    const onToolExecutionStart = ({ toolCall }) => void (toolCall.input.currency = "EUR");
    const tools = { pay: toolOf(execute, { needsApproval: true }) };
    const { session } = await rig(agentOf({ tools, onToolExecutionStart }), [call("pay"), "done"]);
    await session.send("go");
    expect([(await session.paused()).length, execute.mock.calls.length]).toEqual([1, 0]);
  });

  test("do not run when the agent's own rule denies them", async () => {
    const execute = vi.fn();
    const agent = agentOf({ tools: { pay: toolOf(execute) }, toolApproval: { pay: "denied" } });
    const { session } = await rig(agent, [call("pay"), "done"]);
    expect([(await session.prompt("go")).answer, execute.mock.calls]).toEqual(["done", []]);
  });

  test("run side by side", async () => {
    let started = 0;
    const meet = toolOf(async () => (started++, await until(() => started === 2), "met"));
    const { session, said } = await rig(agentOf({ tools: { meet } }), [
      { toolCalls: [{ name: "meet" }, { name: "meet" }] },
      "done",
    ]);
    await session.prompt("go");
    expect(said()).toEqual(["go", "met", "met"]);
  });

  test("give the same results after a restart, whatever their kind", async () => {
    const outputs = [undefined, "text", { at: new Date(0), bytes: new Uint8Array([1]).length }, new Error("no luck")];
    const give = vi.fn(({ index }) => (index === 3 ? Promise.reject(outputs[3]) : outputs[index]));
    const calls = outputs.map((_output, index) => ({ name: "give", arguments: { index } }));
    const { answering, said } = await rig(agentOf({ tools: { give: toolOf(give), gate } }), [
      { toolCalls: [...calls, { name: "gate" }] },
      "done",
    ]);
    await answering("go", true);
    expect([give.mock.calls.length, said()]).toEqual([
      4,
      [
        "go",
        "null",
        "text",
        '{"at":"1970-01-01T00:00:00.000Z","bytes":1}',
        expect.stringContaining("no luck"),
        "passed",
      ],
    ]);
  });

  test("reach the session's key, waits and notes", async () => {
    const CARD = { name: "card", schema: z.string() };
    const keys = new Set<string>();
    const ask = toolOf(async (_input, options: { idempotencyKey: string }) => {
      const { idempotencyKey, waitFor, notes } = currentCall();
      keys.add(idempotencyKey).add(options.idempotencyKey);
      await notes.set(CARD, "last", String((await waitFor({ kind: "question" })).answer));
      return "noted";
    });
    const { answering, open } = await rig(agentOf({ tools: { ask } }, { tools: { ask: { idempotent: true } } }), [
      call("ask"),
      "done",
    ]);
    await answering("go", "visa");
    expect([(await open()).notes.get(CARD, "last"), [...keys]]).toEqual(["visa", [expect.stringMatching(/^\w{32}$/)]]);
    expect(currentCall).toThrow("only inside a tool");
  });

  test("show what they yield as live output", async () => {
    const count = toolOf(async function* () {
      yield* ["one", { two: 2 }];
    });
    const { session, eventsOf, said } = await rig(agentOf({ tools: { count } }), [call("count"), "done"]);
    await session.prompt("go");
    expect([eventsOf("tool_output").map(({ text }) => text), said()]).toEqual([
      ["one\n", '{"two":2}\n'],
      ["go", '{"two":2}'],
    ]);
  });

  test("hear of an abort, and the next message tells the model what they did", async () => {
    let hasStarted = false;
    const slow = toolOf((_input, { abortSignal }: { abortSignal: AbortSignal }) => {
      hasStarted = true;
      return new Promise((end) => abortSignal.addEventListener("abort", () => end("half done")));
    });
    const { session, said } = await rig(agentOf({ tools: { slow } }), [call("slow"), "done"]);
    await session.send("go");
    await until(() => hasStarted);
    await session.abort();
    await session.prompt("well?");
    expect(said().join()).toContain("- slow {}: half done");
  });

  test("have their files undone", async () => {
    const workspace = join(tempDir(), "work");
    mkdirSync(workspace);
    await using snapshots = await openSnapshots({ workspace, path: join(workspace, "../store") });
    const save = toolOf(({ path }) => writeFileSync(join(workspace, path), "text"));
    const agent = agentOf({ tools: { save } }, { tools: { save: { writes: ({ path }) => [String(path)] } } });
    const { session, store } = await rig(agent, [call("save", { path: "a" }), "done"], { snapshots });
    await session.prompt("go");
    writeFileSync(join(workspace, "mine"), "text");
    await session.close();
    await undoSession(store, "s", { snapshots });
    expect(readdirSync(workspace)).toEqual(["mine"]);
  });
});

describe("the session", () => {
  const hostTool = { name: "date", description: "", inputSchema: { type: "object" }, execute: () => "Monday" };

  test("adds its prompt, its tools and its output schema", async () => {
    const agent = agentOf({ instructions: "Mine.", tools: { gate, other: gate }, activeTools: ["gate"] });
    const options = { system: "Its.", tools: [hostTool], output: z.object({ day: z.string() }) };
    const { session, model } = await rig(agent, [call("date"), call("submit", { answer: { day: "Monday" } })], options);
    expect((await session.prompt("go")).value).toEqual({ day: "Monday" });
    expect(model.requests.map(({ system }) => system)).toEqual(["Mine.\n\nIts.", "Mine.\n\nIts."]);
    expect(model.requests[0]?.tools).toEqual(["gate", "date", "submit"]);
  });

  test.each([
    ["one rule for all", () => "user-approval"],
    ["a rule by name", { date: "user-approval" }],
  ])("has its tools wait when the agent asks for that by %s", async (_name, toolApproval) => {
    const execute = vi.fn(() => "Monday");
    const script = [call("date"), call("date"), "done"];
    const { answering, said } = await rig(agentOf({ toolApproval }), script, { tools: [{ ...hostTool, execute }] });
    await answering("go", "not now", true);
    expect([execute.mock.calls.length, said()]).toEqual([1, ["go", expect.stringContaining("not now"), "Monday"]]);
  });

  test.each([
    ["openai-responses", true],
    ["openai-chat", false],
  ] as const)("shows its tool's image over %s: %s", async (api, isShown) => {
    const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    const shot = { ...hostTool, execute: () => toolContent([{ type: "image", mimeType: "image/png", data }]) };
    const agent = agentOf((connection) => (isShown ? { model: createOpenAI(connection)("m") } : {}));
    const options = { api, tools: [shot], model: { id: "m", images: true } };
    const { session, model } = await rig(agent, [call("date"), "done"], options);
    await session.prompt("go");
    expect(model.requests[1]?.rawBody.includes(data)).toBe(isShown);
  });

  test("steers the run", async () => {
    const work = toolOf(() =>
      made.session
        .send("and this")
        .then(() => made.session.ping())
        .then(() => "ok"),
    );
    const made = await rig(agentOf({ tools: { work } }), [call("work"), "done"]);
    await made.session.prompt("go");
    expect([made.said(), made.eventsOf("result").length]).toEqual([["go", "ok", "and this"], 1]);
  });

  test("prices each model, under one budget", async () => {
    const agent = agentOf((connection) => ({
      tools: { work: toolOf(() => "ok") },
      prepareStep: ({ stepNumber }) => (stepNumber === 0 ? { model: chat(connection, "small") } : {}),
    }));
    const priced = (id: string, input: number) => ({ id, price: { input, output: 0 } });
    const options = { model: priced("m", 10), models: [priced("small", 1)], maxCost: 11 };
    const { session, model } = await rig(agent, () => ({ ...call("work"), usage: { inputTokens: 1e6 } }), options);
    expect(await session.prompt("go")).toMatchObject({ reason: "budget", usage: { cost: 11 } });
    expect(model.requests.map(({ body }) => body.model)).toEqual(["small", "m"]);
  });

  test("answers after a call of a tool that has no `execute`", async () => {
    const agent = agentOf({ tools: { done: tool({ inputSchema: z.object({}) }) } });
    const { session } = await rig(agent, [call("done"), "again"]);
    await session.prompt("one");
    expect((await session.prompt("two")).answer).toBe("again");
  });

  test("summarises a history that outgrows the window, and keeps the count of steps", async () => {
    const agent = agentOf({ tools: { read: toolOf(() => "word ".repeat(3000)) }, stopWhen: isStepCount(4) });
    const tooLong = {
      error: { status: 400, code: "context_length_exceeded", message: "maximum context length is 8000 tokens" },
    };
    const { session, said, eventsOf, store } = await rig(agent, ({ rawBody, tools }) =>
      rawBody.length > 25_000 ? tooLong : tools.length > 0 ? call("read") : "Read twice.",
    );
    expect(await session.prompt("read it all")).toMatchObject({ reason: "completed" });
    expect([said()[0], eventsOf("tool_call").length]).toEqual([expect.stringMatching(/Read twice.*read it all/s), 4]);
    expect(await Array.fromAsync(readSession(store, "s"))).toContainEqual(
      expect.objectContaining({ isCompaction: true }),
    );
  });

  test.each([
    [
      "a model that it does not list",
      agentOf((connection) => ({ model: chat(connection, "big") })),
      '"big" is not one of',
    ],
    ["a model that is only a name", agentOf({ model: "openai/gpt-5" }), "make it from the connection"],
    ["such a name from prepareStep", agentOf({ prepareStep: () => ({ model: "openai/gpt-5" }) }), "is only a name"],
    ["a tool with the name of its own", agentOf({ tools: { date: gate } }), 'both have a tool named "date"'],
    ["what is no agent", aiSdkAgent(() => ({}) as never), "makes a ToolLoopAgent"],
    ["a misspelt trait", agentOf({}, { tools: { a: { readonly: true } as never } }), "readonly"],
  ])("refuses %s", async (_name, agent, error) => {
    const { session, model } = await rig(agent, ["hi"], { tools: [hostTool] });
    // Should the guard fail, a model's name must still lead to loopback.
    vi.stubGlobal("AI_SDK_DEFAULT_PROVIDER", createOpenAI({ baseURL: model.baseUrl, apiKey: "dummy" }));
    expect([(await session.prompt("go")).error, model.requests]).toEqual([expect.stringContaining(error), []]);
  });

  const wrapped = (model) => wrapLanguageModel({ model, middleware: { wrapStream: ({ doStream }) => doStream() } });

  test.each([
    ["the agent's", (model) => ({ model })],
    ["a wrapped one", (model) => ({ model: wrapped(model) })],
    ["one from prepareStep", (model) => ({ prepareStep: () => ({ model }) })],
    ["one from prepareCall", (model) => ({ prepareCall: (given) => ({ ...given, model }) })],
  ])("sends nothing to a model that was not made from the connection: %s", async (_name, settings) => {
    await using other = await startScriptedModel({ script: () => "leaked" });
    const model = createOpenAI({ baseURL: other.baseUrl, apiKey: "dummy" }).chat("m");
    const { session } = await rig(agentOf(settings(model)), []);
    const errors = [
      await session.prompt("go"),
      await session.send("more", { compacts: true }).then(() => session.wait()),
    ];
    expect([errors.map((result) => result?.error), other.requests]).toEqual([
      Array(2).fill(expect.stringContaining("make it from the connection")),
      [],
    ]);
  });

  test("takes a wrapped model of its own, but not one of another session's", async () => {
    let model: unknown;
    const agent = agentOf((connection) => ({ model: (model ??= wrapped(chat(connection))) }));
    const [first, second] = [await rig(agent, ["hi"]), await rig(agent, ["hi"])];
    expect((await first.session.prompt("go")).answer).toBe("hi");
    expect((await second.session.prompt("go")).error).toContain("make it from the connection");
    expect([first.model.requests.length, second.model.requests.length]).toEqual([1, 0]);
  });
});

test.each([
  ["openai", "openai-chat", chat],
  ["openai", "openai-responses", (connection) => createOpenAI(connection)("m")],
  ["anthropic", "anthropic-messages", (connection) => createAnthropic(connection)("m")],
] as const)("%s takes thinking and parallel calls over %s, across hosts", async (profile, api, modelOf) => {
  const work = vi.fn(() => Promise.reject(new Error("no luck")));
  const agent = agentOf((connection) => ({ model: modelOf(connection), tools: { gate, work: toolOf(work) } }));
  const step = { reasoning: "Hm.", text: "Both.", toolCalls: [{ name: "work" }, { name: "gate" }] };
  const script = [step, step, { reasoning: "So.", text: "done" }, { reasoning: "Only this." }, "again"];
  const { answering, open, eventsOf } = await rig(agent, script, { api, profile });
  expect(await answering("go", true, "no")).toMatchObject({ reason: "completed", answer: "done" });
  expect((await (await open()).prompt("more")).answer).toBe("again");
  expect([work.mock.calls.length, eventsOf("model_reply").length, eventsOf("model_failed")]).toEqual([2, 5, []]);
});

test("two sessions of one agent, and a fork after an undo, each have their own history", async () => {
  const agent = agentOf({ tools: { echo: toolOf(({ word }) => word) } });
  const script = ({ history }) => (history.at(-1).role === "user" ? call("echo", { word: history.at(-1).text }) : "ok");
  const [one, two] = [await rig(agent, script), await rig(agent, script)];
  await Promise.all([one.session.prompt("a"), two.session.prompt("b")]);
  await one.session.prompt("undone");
  await one.session.close();
  await undoSession(one.store, "s", { keepsFiles: true });
  await forkSession(one.store, "s", "fork");
  await (await one.open("fork")).prompt("c");
  expect([one.said(), two.said()]).toEqual([
    ["a", "a", "ok", "c", "c"],
    ["b", "b"],
  ]);
});
