import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import {
  Agent,
  handoff,
  OpenAIChatCompletionsModel,
  OpenAIProvider,
  OpenAIResponsesModel,
  Runner,
  run,
  setTraceProcessors,
  setTracingDisabled,
  tool,
} from "@openai/agents";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { currentCall, openAiAgent } from "../src/index.ts";
import { call, rig } from "../../ai-sdk/test/support/rig.ts";

setTraceProcessors([]);

const toolOf = (name: string, execute: (...given: never[]) => unknown, rest = {}) =>
  tool({ name, description: "", parameters: z.object({ sum: z.number().nullable().default(null) }), execute, ...rest });
const gate = toolOf("gate", () => "passed", { needsApproval: true });

describe("the agent is used as it is", () => {
  test("a handoff is journalled, is made once, and holds after a restart", async () => {
    const onHandoff = vi.fn();
    const billing = new Agent({ name: "Billing", instructions: "Bill.", model: "small", tools: [gate] });
    const triage = Agent.create({ name: "Triage", instructions: "Sort.", handoffs: [handoff(billing, { onHandoff })] });
    const script = [call("transfer_to_Billing"), call("gate"), "done", "again"];
    const { answering, model, eventsOf, open } = await rig(openAiAgent(triage), script, { models: ["small"] });
    expect(await answering("go", true)).toMatchObject({ reason: "completed", answer: "done" });
    await (await open()).prompt("more");
    expect(model.requests.map(({ system, body }) => `${system} ${String(body.model)}`)).toEqual([
      "Sort. m",
      "Bill. small",
      "Bill. small",
      "Sort. m",
    ]);
    expect([onHandoff.mock.calls.length, eventsOf("tool_call").map(({ name }) => name), eventsOf("warning")]).toEqual([
      1,
      ["transfer_to_Billing", "gate"],
      [],
    ]);
  });

  test("a handoff that is refused does not take place", async () => {
    const triage = Agent.create({ name: "Triage", instructions: "Sort.", handoffs: [new Agent({ name: "Billing" })] });
    const { session, model, said } = await rig(openAiAgent(triage), [call("transfer_to_Billing"), "done"], {
      approve: () => "no",
    });
    await session.prompt("go");
    expect([model.requests[1]?.system, said()]).toEqual(["Sort.", ["go", "The user did not allow this call: no"]]);
  });

  test("after restarts, maxTurns counts every turn, and toolChoice stays reset", async () => {
    const agent = new Agent({ name: "A", tools: [gate], modelSettings: { toolChoice: "required" } });
    const { answering, model } = await rig(openAiAgent(agent, { maxTurns: 3 }), () => call("gate"));
    expect((await answering("go", true, true, true))?.error).toBe("Max turns (3) exceeded");
    expect(model.requests.map(({ body }) => body.tool_choice)).toEqual(["required", undefined, undefined]);
  });

  test("what a tool changed in the context holds after a restart, and nothing else of it is stored", async () => {
    type Context = { key: string; cart: { items: number[] } };
    const add = toolOf("add", ({ sum }, { context }: { context: Context }) => context.cart.items.push(sum));
    const instructions = ({ context }: { context: Context }) => `Cart: ${context.cart.items.join()}`;
    const agent = openAiAgent(new Agent<Context>({ name: "A", instructions, tools: [add, gate] }), {
      context: () => ({ key: "a-secret", cart: { items: [] } }),
    });
    const both = { toolCalls: [{ name: "add", arguments: { sum: 2 } }, { name: "gate" }] };
    const { answering, model, store } = await rig(agent, [call("add", { sum: 1 }), both, "done"]);
    await answering("go", true);
    expect(model.requests.map(({ system }) => system)).toEqual(["Cart: ", "Cart: 1", "Cart: 1,2"]);
    expect(JSON.stringify(await Array.fromAsync(store.read("session/s")))).not.toContain("a-secret");
  });

  test.each([
    [{ outputType: z.object({ city: z.string() }) }, ['{ "city": "Lima" }'], { answer: '{"city":"Lima"}' }],
    [{ outputType: z.object({ city: z.string() }) }, ['{"town":1}'], { reason: "error" }],
    [{ toolUseBehavior: "stop_on_first_tool" as const }, [{ text: "Wait.", ...call("work") }], { answer: "worked" }],
  ])("its final output is the answer", async (settings, script, result) => {
    const agent = new Agent({ name: "A", tools: [toolOf("work", () => "worked")], ...settings });
    expect(await (await rig(openAiAgent(agent), script)).session.prompt("go")).toMatchObject(result);
  });

  test("its hooks are called with the agent itself", async () => {
    const heard: unknown[] = [];
    const agent = new Agent({ name: "A", tools: [toolOf("work", () => "worked")] });
    agent.on("agent_tool_end", (_context, { name }, output) => heard.push(name, output));
    const onRunner = (runner: Runner) => runner.on("agent_end", (_context, ended) => heard.push(ended === agent));
    await (await rig(openAiAgent(agent, { onRunner }), [call("work"), "done"])).session.prompt("go");
    expect(heard).toEqual(["work", "worked", true]);
  });

  test("a guardrail's agent goes through the session, and a message that trips it is left out from then on", async () => {
    const judge = new Agent({ name: "Judge", instructions: "Judge.", model: "m" });
    const execute = async ({ input }) => ({
      outputInfo: {},
      tripwireTriggered: (await run(judge, input)).finalOutput === "bad",
    });
    const agent = new Agent({ name: "A", inputGuardrails: [{ name: "rude", execute, runInParallel: false }] });
    const { session, said } = await rig(openAiAgent(agent), ({ system, rawBody }) =>
      system !== "Judge." ? "hello" : rawBody.includes("insult") ? "bad" : "fine",
    );
    expect(await session.prompt("an insult")).toMatchObject({ reason: "error", answer: "", turns: 1 });
    expect([(await session.prompt("hi")).answer, said()]).toEqual(["hello", ["hi"]]);
  });

  test("a guardrail's Model that is asked beside the turn is no part of the answer", async () => {
    const [asked, judged] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const agent = openAiAgent((connection) => {
      const judge = new Agent({ name: "Judge", model: new OpenAIChatCompletionsModel(new OpenAI(connection), "m") });
      const execute = async () => {
        await asked.promise.then(() => run(judge, "Rude?")).finally(judged.resolve);
        return { outputInfo: {}, tripwireTriggered: false };
      };
      return new Agent({ name: "A", inputGuardrails: [{ name: "rude", execute }] });
    });
    const { session, eventsOf } = await rig(agent, ({ rawBody }) =>
      rawBody.includes("Rude?") ? "fine" : (asked.resolve(), judged.promise.then(() => "hello")),
    );
    await session.prompt("hi");
    expect(eventsOf("model_reply").map(({ text, aside }) => [text, aside])).toEqual([
      ["fine", "side"],
      ["hello", undefined],
    ]);
  });

  test("a text that trips an output guardrail is not the answer", async () => {
    const execute = async () => ({ outputInfo: {}, tripwireTriggered: true });
    const agent = new Agent({ name: "A", outputGuardrails: [{ name: "leak", execute }] });
    const { session } = await rig(openAiAgent(agent), ["a secret"]);
    expect(await session.prompt("go")).toMatchObject({ reason: "error", answer: "" });
  });

  test("an agent that is a tool has its own calls journalled and approved, across hosts", async () => {
    const pay = vi.fn(() => "paid");
    const clerk = new Agent({ name: "Clerk", instructions: "Pay.", tools: [toolOf("pay", pay), gate] });
    const agent = new Agent({ name: "A", tools: [clerk.asTool({ toolName: "clerk" }), gate] });
    const first = { toolCalls: [{ name: "clerk", arguments: { input: "pay" } }, { name: "gate" }] };
    const { session, open, model, said, eventsOf } = await rig(openAiAgent(agent), [
      first,
      call("pay"),
      call("gate"),
      "All paid.",
      "done",
    ]);
    await session.send("go");
    const [outer, inner] = await session.paused();
    await session.close();
    const second = await open();
    await second.answer(inner!.id, true);
    await until(() => eventsOf("tool_result").length === 3);
    await second.close();
    const third = await open();
    await third.answer(outer!.id, true);
    expect([(await third.wait())?.answer, said()]).toEqual(["done", ["go", "All paid.", "passed"]]);
    expect([pay.mock.calls.length, model.requests.length, eventsOf("warning")]).toEqual([1, 5, []]);
  });

  test("outside a session it runs as it did, while a session runs it too", async () => {
    await using other = await startScriptedModel({ script: [call("gate")] });
    const agent = new Agent({ name: "A", model: "m", tools: [gate, toolOf("hang", () => new Promise(() => {}))] });
    const { session, eventsOf } = await rig(openAiAgent(agent), [call("hang")]);
    await session.send("go");
    await until(() => eventsOf("tool_call").length);
    const modelProvider = new OpenAIProvider({ baseURL: other.baseUrl, apiKey: "dummy", useResponses: false });
    expect((await new Runner({ modelProvider }).run(agent, "go")).interruptions).toHaveLength(1);
  });
});

describe("its tools", () => {
  test("wait for an approval that needsApproval asks for, across hosts", async () => {
    const paid: number[] = [];
    const needsApproval = async (_context, { sum }) => sum > 5;
    const agent = new Agent({
      name: "A",
      tools: [toolOf("pay", ({ sum }) => (paid.push(sum), "paid"), { needsApproval })],
    });
    const script = [call("pay", { sum: 1 }), call("pay", { sum: 6 }), call("pay", { sum: 7 }), "done"];
    const { answering, said } = await rig(openAiAgent(agent), script, { api: "openai-responses" });
    await answering("go", "too much", true);
    expect([paid, said()]).toEqual([
      [1, 7],
      ["go", "paid", "The user did not allow this call: too much", "paid"],
    ]);
  });

  test("have their rule asked with the arguments that their schema gives", async () => {
    const execute = vi.fn(() => "paid");
    const parameters = z.object({ sum: z.number().overwrite((dollars) => dollars * 100) });
    const pay = toolOf("pay", execute, { parameters, needsApproval: async (...given) => given[1].sum > 500 });
    const script = [call("pay", { sum: "lots" }), call("pay", { sum: 6 })];
    const { session } = await rig(openAiAgent(new Agent({ name: "A", tools: [pay] })), script);
    await session.send("go");
    expect([await session.paused(), execute.mock.calls]).toMatchObject([[{ arguments: { sum: 6 } }], []]);
  });

  test("and the session's tell the model of arguments that are no JSON, and the run goes on", async () => {
    const execute = vi.fn(() => "paid");
    const tools = [{ name: "date", description: "", inputSchema: { type: "object" }, execute }];
    const agent = openAiAgent(new Agent({ name: "A", tools: [toolOf("pay", execute)] }));
    const { session } = await rig(agent, [call("pay", '{"sum":'), call("date", "{"), "done"], { tools });
    expect([await session.prompt("go"), execute.mock.calls]).toMatchObject([
      { reason: "completed", answer: "done" },
      [],
    ]);
  });

  test("run side by side, within their own time limits", async () => {
    let started = 0;
    const meet = toolOf("meet", async () => (started++, await until(() => started === 2), "met"));
    const tools = [meet, toolOf("hang", () => new Promise(() => {}), { timeoutMs: 1 })];
    const calls = { toolCalls: [{ name: "meet" }, { name: "meet" }, { name: "hang" }] };
    const { session, said } = await rig(openAiAgent(new Agent({ name: "A", tools })), [calls, "done"]);
    await session.prompt("go");
    expect(said()).toEqual(["go", "met", "met", expect.stringContaining("timed out")]);
  });

  test("reach the session's key and waits", async () => {
    const keys = new Set<string>();
    const ask = toolOf("ask", async () => {
      keys.add(currentCall().idempotencyKey);
      return (await currentCall().waitFor({ kind: "question" })).answer;
    });
    const agent = openAiAgent(new Agent({ name: "A", tools: [ask] }), { tools: { ask: { idempotent: true } } });
    const { answering, said } = await rig(agent, [call("ask"), "done"]);
    await answering("go", "visa");
    expect([said(), keys.size]).toEqual([["go", "visa"], 1]);
  });

  test("that end the run with a throw are told of with the next message", async () => {
    const tools = [
      toolOf("pay", () => "paid"),
      toolOf("fail", () => Promise.reject(new Error("no luck")), { errorFunction: null }),
    ];
    const script = [{ toolCalls: [{ name: "pay" }, { name: "fail" }] }, "done"];
    const { session, said } = await rig(openAiAgent(new Agent({ name: "A", tools })), script);
    expect((await session.prompt("go")).error).toContain("no luck");
    await session.prompt("well?");
    expect(said().join()).toContain("- pay {}: paid");
  });
});

describe("the session", () => {
  const hostTool = { name: "date", description: "", inputSchema: { type: "object" }, execute: () => "Monday" };

  test("adds its prompt, its tools and its output schema", async () => {
    const options = { system: "Its.", tools: [hostTool], output: z.object({ day: z.string() }) };
    const agent = openAiAgent(new Agent({ name: "A", instructions: "Mine.", tools: [gate] }));
    const { session, model } = await rig(agent, [call("date"), call("submit", { answer: { day: "Monday" } })], options);
    expect((await session.prompt("go")).value).toEqual({ day: "Monday" });
    expect(model.requests[1]).toMatchObject({ system: "Mine.\n\nIts.", tools: ["gate", "date", "submit"] });
  });

  test.each([
    [undefined, false],
    [false, true],
  ])("with tracingDisabled %s, traces: %s", async (tracingDisabled, isTraced) => {
    const heard = vi.fn(async () => {});
    const rest = { shutdown: async () => {}, forceFlush: async () => {} };
    setTraceProcessors([{ onTraceStart: heard, onTraceEnd: heard, onSpanStart: heard, onSpanEnd: heard, ...rest }]);
    // The SDK turns tracing off under a test runner.
    setTracingDisabled(false);
    onTestFinished(() => (setTracingDisabled(true), setTraceProcessors([])));
    const inner = new Agent({ name: "Inner", model: "m" });
    const tools = [inner.asTool({ toolName: "sub" }), toolOf("ask", async () => (await run(inner, "hi")).finalOutput)];
    const script = [call("sub", { input: "hi" }), "one", call("ask"), "two", "done"];
    const { session } = await rig(openAiAgent(new Agent({ name: "A", tools }), { tracingDisabled }), script);
    expect([(await session.prompt("go")).answer, heard.mock.calls.length > 0]).toEqual(["done", isTraced]);
  });

  test("summarises a history that outgrows the window", async () => {
    const agent = new Agent({ name: "A", tools: [toolOf("read", () => "word ".repeat(6000))] });
    const tooLong = {
      error: { status: 400, code: "context_length_exceeded", message: "maximum context length is 8000 tokens" },
    };
    const { session } = await rig(openAiAgent(agent), ({ rawBody, tools }) =>
      rawBody.length > 25_000
        ? tooLong
        : tools.length === 0
          ? "It was read."
          : rawBody.includes("It was read.")
            ? "done"
            : call("read"),
    );
    expect(await session.prompt("read it")).toMatchObject({ reason: "completed", answer: "done" });
  });

  test.each([
    ["a model that it does not list", { model: "big" }, '"big" is not one of'],
    ["a tool with the name of its own", { tools: [toolOf("date", () => "")] }, 'both have a tool named "date"'],
  ])("refuses %s", async (_name, settings, error) => {
    const { session, model } = await rig(openAiAgent(new Agent({ name: "A", ...settings })), ["hi"], {
      tools: [hostTool],
    });
    expect([(await session.prompt("go")).error, model.requests]).toEqual([expect.stringContaining(error), []]);
  });

  const MODELS = { "openai-chat": OpenAIChatCompletionsModel, "openai-responses": OpenAIResponsesModel };

  describe.each(["openai-chat", "openai-responses"] as const)("over %s", (api) => {
    test("takes a Model that is made from the connection, with thinking and parallel calls across hosts", async () => {
      const pay = vi.fn(() => "paid");
      const agent = openAiAgent(
        (connection) =>
          new Agent({
            name: "A",
            model: new MODELS[api](new OpenAI(connection), "m"),
            tools: [toolOf("pay", pay), gate],
          }),
      );
      const step = { reasoning: "Hm.", text: "Both.", toolCalls: [{ name: "pay" }, { name: "gate" }] };
      const script = [step, step, { reasoning: "So.", text: "done" }, "again"];
      const { answering, open, model, eventsOf } = await rig(agent, script, { api, profile: "openai" });
      expect(await answering("go", true, "no")).toMatchObject({ reason: "completed", answer: "done" });
      expect((await (await open()).prompt("more")).answer).toBe("again");
      expect([pay.mock.calls.length, model.requests.length, eventsOf("model_failed")]).toEqual([2, 4, []]);
    });

    test.each([
      ["the agent's", (model) => openAiAgent(new Agent({ name: "A", model }))],
      ["the runner's", (model) => openAiAgent(new Agent({ name: "A" }), { model })],
      [
        "an inner agent's",
        (model) =>
          openAiAgent(new Agent({ name: "A", tools: [new Agent({ name: "B", model }).asTool({ toolName: "sub" })] })),
      ],
      [
        "an inner runner's",
        (model) => {
          const sub = new Agent({ name: "B" }).asTool({ toolName: "sub", runConfig: { model } });
          return openAiAgent(new Agent({ name: "A", tools: [sub] }));
        },
      ],
    ])("sends nothing to a Model that is not: %s", async (_name, agentOf) => {
      await using other = await startScriptedModel({ script: () => "leaked", api });
      const agent = agentOf(new MODELS[api](new OpenAI({ baseURL: other.baseUrl, apiKey: "dummy" }), "m"));
      const script = ({ turn }) => (turn === 0 ? call("sub", { input: "hi" }) : "done");
      const { session } = await rig(agent, script, { api });
      const { error } = await session.prompt("go");
      await session.send("more", { compacts: true }).then(() => session.wait());
      expect([error, other.requests]).toEqual([expect.stringContaining("make it from the connection"), []]);
    });
  });

  test("keeps what the last turn of a failed run changed in the context", async () => {
    const add = toolOf("add", (_input, { context }: { context: { count: number } }) => ++context.count);
    const instructions = ({ context }) => `Count: ${context.count}`;
    const options = { context: () => ({ count: 0 }), maxTurns: 1 };
    const agent = openAiAgent(new Agent({ name: "A", instructions, tools: [add] }), options);
    const { session, open, model } = await rig(agent, [call("add"), "done"]);
    expect((await session.prompt("go")).error).toContain("Max turns");
    await (await open()).prompt("more");
    expect(model.requests[1]?.system).toBe("Count: 1");
  });

  test("keeps apart two sessions of one agent", async () => {
    let started = 0;
    const meet = toolOf("meet", async (_input, { context }: { context: { id: number } }) => {
      context.id = ++started;
      await until(() => started === 2);
      return `${context.id}`;
    });
    const agent = openAiAgent(Agent.create({ name: "A", handoffs: [new Agent({ name: "B", tools: [meet] })] }));
    const script = [call("transfer_to_B"), call("meet"), "done"];
    const rigs = [await rig(agent, script), await rig(agent, script)];
    await Promise.all(rigs.map(({ session }) => session.prompt("go")));
    expect(new Set(rigs.map(({ eventsOf }) => eventsOf("tool_result")[1]?.content))).toEqual(new Set(["1", "2"]));
  });

  test("runs a subclass that has its own way to its prompt and tools", async () => {
    class Own extends Agent {
      #prompt = "Mine.";
      override getSystemPrompt = async () => this.#prompt;
      override getAllTools = async () => [gate];
    }
    const { answering, model } = await rig(openAiAgent(new Own({ name: "A" })), [call("gate"), "done"], {
      system: "Its.",
    });
    expect([(await answering("go", true))?.answer, model.requests[1]?.system]).toEqual(["done", "Mine.\n\nIts."]);
  });
});

describe("a message during a run", () => {
  async function steered(text: string, script: Script, settings = {}, options = {}) {
    const work = toolOf("work", async () => (await made.session.send(text), await made.session.ping(), "ok"));
    const made = await rig(openAiAgent(new Agent({ name: "A", tools: [work, gate], ...settings }), options), script);
    return made;
  }

  test("joins it at the next turn, and is there once after restarts", async () => {
    const script = [call("work"), call("gate"), call("gate"), "done"];
    const { answering, said, eventsOf, model } = await steered("and this", script);
    expect(await answering("go", true, true)).toMatchObject({ answer: "done", turns: 4 });
    expect([said(), model.requests.length, eventsOf("result").length, eventsOf("warning")]).toEqual([
      ["go", "ok", "and this", "passed", "passed"],
      4,
      1,
      [],
    ]);
  });

  test("that the model never saw starts the next run, and is there once", async () => {
    let turns = 0;
    const instructions = () => (++turns === 2 ? Promise.reject(new Error("no luck")) : "Work.");
    const { session, said, eventsOf } = await steered("and this", [call("work"), "done"], { instructions });
    await session.send("go");
    await until(() => eventsOf("result").length === 2);
    expect([eventsOf("result").map(({ reason }) => reason), said()]).toEqual([
      ["error", "completed"],
      ["go", "ok", "and this"],
    ]);
  });

  test.each([
    ["please", ["completed"], true],
    ["an insult", ["completed", "error"], false],
  ])("passes the input guardrails first: %s", async (text, reasons, isSeen) => {
    const execute = async ({ input }) => ({ outputInfo: {}, tripwireTriggered: /insult/.test(JSON.stringify(input)) });
    const inputGuardrails = [{ name: "rude", execute, runInParallel: false }];
    const { session, model, eventsOf } = await steered(text, [call("work"), "done"], { inputGuardrails });
    await session.send("go");
    await until(() => eventsOf("result").length === reasons.length);
    expect(eventsOf("result").map(({ reason }) => reason)).toEqual(reasons);
    expect(model.requests.map(({ rawBody }) => rawBody.includes(text))).toEqual([false, isSeen]);
  });
});
