// Recovery for agents that are not one call after another.
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import type { ScriptedRequest } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { describe, expect, test, vi } from "vitest";
import { commandRunner, readSession } from "../src/host.ts";
import { piAgent } from "../src/pi.ts";
import { manualClock } from "../src/testing.ts";
import { ownAgent, toolLoop, user } from "./support/agents.ts";
import { APIS, call, localRunner, setUp, slowTool, tool } from "./support/harness.ts";

const durable = () => ({ store: openMemoryStore(), name: "s" });
const question = ({ history }: ScriptedRequest) => history.at(-1)!.text;
const never = new Promise<never>(() => {});

/** A script whose replies wait until they are let go, by their question. */
function gated(reply: (question: string, request: ScriptedRequest) => object | string = (text) => `reply to ${text}`) {
  const gates = new Map<string, PromiseWithResolvers<void>>();
  const gate = (name: string) => gates.get(name) ?? gates.set(name, Promise.withResolvers()).get(name)!;
  const script = async (request: ScriptedRequest) => {
    if (/^[A-C]$/.test(question(request))) await gate(question(request)).promise;
    return reply(question(request), request);
  };
  return { script, open: (name: string) => gate(name).resolve() };
}

describe.each(["runner", "host"])("when the %s is lost", (victim) => {
  /** The clock stands still throughout, so nothing here can depend on a timer. */
  async function start(script, agent, options = {}) {
    const runner = localRunner(agent);
    const parts = await setUp(script, { ...durable(), runner, clock: manualClock(), ...options });
    let { session } = parts;
    await session.send("go");
    const crash = async (overrides = {}) =>
      victim === "runner" ? runner.kill() : (session = await parts.open(overrides));
    const replies = (count: number) => until(() => parts.eventsOf("model_reply").length >= count);
    return { ...parts, runner, crash, replies, result: () => session.wait() };
  }

  test.each([
    [["B", "C", "A"], 3],
    [["C"], 5],
  ])("each of three concurrent calls gets its own reply (%j had ended)", async (ended, requests) => {
    const { script, open } = gated();
    let got: unknown[] = [];
    const agent = ownAgent(async ({ ask, life }) => {
      got = await Promise.all(["A", "B", "C"].map(async (name) => (await ask(name)).content));
      if (life === 1) await never;
    });
    const { model, crash, replies, result, eventsOf } = await start(script, agent);
    await until(() => model.requests.length === 3);
    for (const [index, name] of ended.entries()) await (open(name), replies(index + 1));
    await crash();
    await until(() => model.requests.length === requests);
    for (const name of "ABC") open(name);
    expect(await result()).toMatchObject({ reason: "completed", turns: 3 });
    expect(got).toEqual(["reply to A", "reply to B", "reply to C"]);
    expect([model.requests.length, eventsOf("warning")]).toEqual([requests, []]);
  });

  test("equal requests keep their different replies", async () => {
    let samples = 0;
    const got: unknown[] = [];
    const agent = ownAgent(async ({ ask, life }) => {
      got.push(await Promise.all([1, 2, 3].map(async () => (await ask("a number")).content)));
      if (life === 1) await never;
    });
    const { crash, result } = await start(async () => {
      const sample = ++samples;
      return sleep(30 - 10 * sample, `sample ${sample}`);
    }, agent);
    await until(() => got[0]);
    await crash();
    await result();
    expect([got[1], samples]).toEqual([got[0], 3]);
  });

  test("an agent that acts on the first reply to arrive takes the same path", async () => {
    const { script, open } = gated((name) => call("charge", { for: name }));
    const charge = vi.fn(() => "charged");
    const agent = ownAgent(async ({ ask, runCalls, life }) => {
      const asked = ["A", "B", "C"].map((name) => ask(name));
      await runCalls(await Promise.race(asked));
      await Promise.all(asked);
      if (life === 1) await never;
    });
    const { crash, replies, result, eventsOf } = await start(script, agent, { tools: [tool("charge", charge)] });
    open("C");
    await until(() => eventsOf("tool_result")[0]);
    for (const name of "AB") open(name);
    await replies(3);
    await crash();
    expect((await result())?.reason).toBe("completed");
    expect([charge.mock.calls.map(([input]) => input), eventsOf("warning")]).toEqual([[{ for: "C" }], []]);
  });

  test("an agent that copies its transcript charges once", async () => {
    const charge = slowTool("charge");
    const script = ({ turn }) => (turn === 0 ? call("charge") : "done");
    const { crash, result, model } = await start(script, ownAgent(toolLoop), { tools: [charge] });
    await until(() => charge.calls[0]);
    await crash();
    charge.calls[0]!.release("charged");
    expect(await result()).toMatchObject({ reason: "completed", answer: "done" });
    expect([charge.calls.length, model.requests.length]).toEqual([1, 2]);
  });

  test("an entry that is changed in place is restored as it was last", async () => {
    const entries = [user("")];
    let restored: unknown;
    const work = async ({ ask, life }) => {
      for (const word of life === 1 ? ["one", "two"] : []) await ask((entries[0]!.content = word));
      await (life === 1 ? never : ask("two"));
    };
    const agent = ownAgent(work, { transcript: () => entries, restore: (given) => void (restored = given) });
    const { crash, replies, result } = await start(() => "ok", agent);
    await replies(2);
    await crash();
    await result();
    expect(restored).toEqual([user("two")]);
  });

  test.each([
    ["is still running", false],
    ["has ended, but is not in the transcript", true],
  ])("a tool that %s at a checkpoint is not run again", async (_name, hasEnded) => {
    const charge = slowTool("charge");
    const agent = ownAgent(async ({ messages, ask, runCalls, life }) => {
      if (messages.length === 1) messages.push(await ask(messages));
      const results = runCalls(messages[1]!);
      if (hasEnded) await results;
      await ask("a title");
      await (life === 1 ? never : results);
    });
    const script = (request) => (question(request) === "go" ? call("charge") : "A title");
    const { crash, replies, result, eventsOf } = await start(script, agent, { tools: [charge] });
    await until(() => charge.calls[0]);
    if (hasEnded) charge.calls[0]!.release("charged");
    await replies(2);
    await crash();
    charge.calls[0]!.release("charged");
    expect(await result()).toMatchObject({ reason: "completed", turns: 2 });
    expect([charge.calls.length, eventsOf("tool_call").length]).toEqual([1, 1]);
  });

  test.each([
    ["in the transcript, its call is known by its id", true, [1, 3]],
    ["left out of the transcript, it is a new call", false, [2, 4]],
  ])("if a branch's reply from before the checkpoint is %s", async (_name, isKept, counts) => {
    const { script, open } = gated((name) => (name === "B" ? call("charge") : `reply to ${name}`));
    const charge = vi.fn(() => "charged");
    const agent = ownAgent(async ({ messages, ask, runCalls, life }) => {
      const aside = messages.find(({ tool_calls }) => tool_calls) ?? ask("B");
      const charged = Promise.resolve(aside).then(runCalls);
      if (messages.length === 1) messages.push(await ask("A"), ...(isKept ? [await aside] : []));
      await ask("the next step");
      await (life === 1 ? never : charged);
    });
    const { crash, replies, result, eventsOf, model } = await start(script, agent, { tools: [tool("charge", charge)] });
    open("B");
    await until(() => eventsOf("tool_result")[0]);
    open("A");
    await replies(3);
    await crash();
    expect((await result())?.reason).toBe("completed");
    expect([charge.mock.calls.length, model.requests.length]).toEqual(counts);
  });

  test("calls that are repeated on purpose, round after round, are made each time", async () => {
    let ticks = 0;
    const agent = ownAgent(async ({ messages, ask, callTool, life }) => {
      while (messages.length < 5) {
        const reply = await ask("go on");
        if (life === 1 && messages.length === 3) await never;
        messages.push(user(`${reply.content} ${(await callTool({ name: "tick", arguments: {} })).content}`));
      }
      await ask(messages);
    });
    let replied = 0;
    const options = { tools: [tool("tick", () => `tick ${++ticks}`)] };
    const { crash, replies, result, last } = await start(() => `reply ${++replied}`, agent, options);
    await replies(3);
    await crash();
    await result();
    expect(last().slice(1)).toEqual([1, 2, 3, 4].map((round) => `user: reply ${round} tick ${round}`));
  });

  test.each([
    ["the same call", { amount: 5 }, /^charged$/],
    ["another wording of it", { amount: 5, note: "again" }, /not run.*charge {"amount":5}: charged/s],
  ])("an agent that asks for something else is reported, and %s is not run", async (_name, again, told) => {
    const charge = vi.fn(() => "charged");
    let answer = "";
    const agent = ownAgent(async ({ ask, runCalls, life }) => {
      answer = (await runCalls(await ask(`question ${life}`)))[0]!.content!;
      if (life === 1) await never;
    });
    const script = (request) => call("charge", question(request) === "question 1" ? { amount: 5 } : again);
    const { crash, result, eventsOf, model } = await start(script, agent, { tools: [tool("charge", charge)] });
    await until(() => answer);
    await crash();
    await result();
    expect(model.requests.map(question)).toEqual(["question 1", "question 2"]);
    expect([charge.mock.calls.length, answer]).toEqual([1, expect.stringMatching(told)]);
    expect(eventsOf("warning")).toMatchObject([{ code: "diverged", callIds: ["model_1", "call_1"] }]);
  });

  test("a call that the restored agent skips is reported, and the model is told of it later", async () => {
    const agent = ownAgent(async ({ messages, ask, runCalls, life }) => {
      if (life === 1) await runCalls(await ask(messages)).then(() => never);
      if (messages.length > 1) await ask(messages);
    });
    const options = { tools: [tool("charge", () => "charged")] };
    const { crash, result, eventsOf, open, last } = await start([call("charge"), "ok"], agent, options);
    await until(() => eventsOf("tool_result")[0]);
    await crash();
    await result();
    expect(eventsOf("warning")).toMatchObject([{ code: "diverged" }]);
    await (await open()).prompt("and now?");
    expect(last().at(-1)).toMatch(/charge {}: charged.*and now\?$/s);
  });

  /** Crashes once, when the agent of the first life says so, and gives the result. */
  async function crashing(script, work, options = {}) {
    let isDue = false;
    const pause = (life: number) => (life === 1 ? ((isDue = true), never) : undefined);
    const parts = await start(
      script,
      ownAgent((kit) => work({ ...kit, pause: () => pause(kit.life) })),
      options,
    );
    await until(() => isDue);
    await parts.crash();
    return { ...parts, ended: await parts.result() };
  }

  test("equal concurrent calls of a later round get new replies", async () => {
    let ideas = 0;
    const script = (request) => (question(request) === "an idea" ? `idea ${++ideas}` : "noted");
    const { last } = await crashing(script, async ({ messages, ask, pause }) => {
      while (messages.length < 5) {
        if (!messages.at(-1).content.startsWith("idea")) {
          const replies = await Promise.all([ask("an idea"), ask("an idea")]);
          messages.push(
            user(
              replies
                .map(({ content }) => content)
                .sort((a, b) => a.localeCompare(b))
                .join(),
            ),
          );
        }
        const reply = await ask(messages);
        await pause();
        messages.push(reply);
      }
    });
    expect(last().filter((line) => line.includes("idea"))).toEqual(["user: idea 1,idea 2", "user: idea 3,idea 4"]);
  });

  test.each([
    ["the same id gives its first result", undefined, ["try 1", "try 1"]],
    ["an id of its own is run again", "retry", ["try 1", "try 2"]],
  ])("a call that the agent makes again under %s", async (_name, id, told) => {
    let [tries, got] = [0, [] as string[]];
    const work = async ({ messages, ask, runCalls, callTool, pause }) => {
      if (messages.length === 1) {
        const reply = await ask(messages);
        messages.push(reply, ...(await runCalls(reply)));
      }
      await ask("try again?");
      await pause();
      const again = await callTool({ id: id ?? messages[1].tool_calls[0].id, name: "deploy", arguments: {} });
      got = [messages[2].content, again.content];
    };
    await crashing([call("deploy"), "yes"], work, { tools: [tool("deploy", () => `try ${++tries}`)] });
    expect(got).toEqual(told);
  });

  test("an id is its effect for the whole run, however late it is asked for and however often", async () => {
    const pay = vi.fn(({ n }) => `paid ${n}`);
    let got: string[] = [];
    const work = async ({ messages, ask, callTool, pause, life }) => {
      const payment = async (n) => (await callTool({ id: `payment ${n}`, name: "pay", arguments: { n } })).content;
      if (life === 1) await Promise.all([1, 2, 2].map(payment));
      while (messages.length < 10) messages.push(await ask(messages));
      await pause();
      await sleep(50);
      got = await Promise.all([2, 1, 3, 3].map(payment));
    };
    const { eventsOf } = await crashing(() => "ok", work, { tools: [tool("pay", pay)] });
    expect([got, pay.mock.calls.length, eventsOf("warning")]).toEqual([[2, 1, 3, 3].map((n) => `paid ${n}`), 3, []]);
  });

  test.each([false, true])("equal calls under a reused id are each made (started early: %s)", async (isEarly) => {
    let ticks = 0;
    const script = async ({ turn }) => {
      await sleep(5);
      return turn < 8 ? { toolCalls: [{ id: "call_0", name: "tick" }] } : "done";
    };
    const work = async ({ messages, ask, runCalls, callTool, pause }) => {
      while (messages.length < 17) {
        const asked = ask(messages);
        if (messages.length === 13) await asked.then(pause);
        // As an agent does that starts a call while its reply still streams.
        const early = isEarly && setImmediate().then(() => callTool({ id: "call_0", name: "tick", arguments: {} }));
        const reply = await asked;
        const results = early
          ? [{ role: "tool", tool_call_id: "call_0", content: (await early).content }]
          : await runCalls(reply);
        messages.push(reply, ...results);
      }
      await ask(messages);
    };
    const { last } = await crashing(script, work, { tools: [tool("tick", () => `tick ${++ticks}`)] });
    expect(last().filter((line) => line.startsWith("tool"))).toEqual(
      [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `tool: tick ${n}`),
    );
  });

  test("a call under the id of one that began early belongs to its own reply, and is not run again", async () => {
    const charge = vi.fn(() => "charged");
    const script = ({ turn }) => ({ toolCalls: [{ id: "call_0", name: "charge", arguments: { turn } }], delayMs: 10 });
    const work = async ({ messages, ask, callTool, life, pause }) => {
      while (messages.length < 5) {
        const made = { id: "call_0", name: "charge", arguments: { turn: (messages.length - 1) / 2, stamp: life } };
        const asked = ask(messages);
        // A reply from the journal comes whole, so only the first agent can be early.
        await (life === 1 ? setImmediate() : asked);
        const { content } = await callTool(made);
        const reply = await asked;
        if (messages.length === 3) await pause();
        messages.push(reply, { role: "tool", tool_call_id: made.id, content });
      }
    };
    await crashing(script, work, { tools: [tool("charge", charge)] });
    expect(charge).toHaveBeenCalledTimes(2);
  });

  test("an agent that is slow to repeat an earlier call is not kept waiting, nor taken to diverge", async () => {
    const { script, open } = gated();
    let got: unknown[] = [];
    const agent = ownAgent(async ({ ask, life }) => {
      got = await (life === 1 ? Promise.all([ask("A"), ask("B")]).then(() => never) : [await ask("A"), await ask("B")]);
    });
    const { crash, replies, result, eventsOf, model } = await start(script, agent);
    await until(() => model.requests[1]);
    for (const [index, name] of ["B", "A"].entries()) await (open(name), replies(index + 1));
    await crash();
    await result();
    expect(got).toMatchObject([{ content: "reply to A" }, { content: "reply to B" }]);
    expect([model.requests.length, eventsOf("warning")]).toEqual([2, []]);
  });

  test("a call with no id whose arguments have changed is refused once", async () => {
    const pay = vi.fn(() => "paid");
    let told = "";
    const work = async ({ ask, callTool, pause, life }) => {
      await ask("go");
      told = (await callTool({ name: "pay", arguments: { life } })).content;
      await pause();
    };
    await crashing(["ok"], work, { tools: [tool("pay", pay)] });
    expect([pay.mock.calls.length, told]).toEqual([1, expect.stringMatching(/not run.*"life":1/s)]);
  });

  test.each(["in text", "as a call"])(
    "a call with an id of the agent's own is known again (asked for %s)",
    async (how) => {
      const pay = vi.fn(() => "paid");
      const work = async ({ messages, ask, callTool, pause }) => {
        if (messages.length === 1) messages.push(await ask(messages));
        await ask(`sum up: ${(await callTool({ id: "step 2", name: "pay", arguments: {} })).content}`);
        await pause();
      };
      const { eventsOf } = await crashing([how === "in text" ? "ACTION pay" : call("pay"), "ok"], work, {
        tools: [tool("pay", pay)],
      });
      expect([pay.mock.calls.length, eventsOf("tool_call").length]).toEqual([1, 1]);
    },
  );

  test("a failure that the agent went on from is given again", async () => {
    const sent: unknown[] = [];
    const work = async ({ ask, callTool, pause }) => {
      const by = await ask("first choice").then(
        () => "mail",
        () => ask("second choice").then(() => "text"),
      );
      await callTool({ name: "send", arguments: { by } });
      await pause();
    };
    const options = { tools: [tool("send", ({ by }) => sent.push(by))] };
    const { eventsOf } = await crashing([{ error: { status: 404 } }, "ok", "ok"], work, options);
    expect([sent, eventsOf("warning")]).toEqual([["text"], []]);
  });

  test.each([
    [{ readOnly: true }, /^new$/],
    [{}, /not run.*look {}: old/s],
  ])("after a divergence, a result from before a later change is not passed off as new (%j)", async (traits, told) => {
    let [file, seen] = ["old", ""];
    const work = async ({ ask, runCalls, life, pause }) => {
      for (const step of life === 1 ? [1] : [2, 3]) seen = (await runCalls(await ask(`step ${step}`)))[0].content;
      await pause();
    };
    const tools = [tool("look", () => file, traits), tool("change", () => (file = "new"))];
    await crashing([call("look"), call("change"), call("look")], work, { tools });
    expect(seen).toMatch(told);
  });

  test("after a divergence, an idempotent tool that has paid is not run for a reworded call", async () => {
    const pay = vi.fn(() => "paid");
    const order = tool("order", async (_input, { callTool }) => (await callTool(tool("pay", pay), {})).content, {
      idempotent: true,
    });
    const work = async ({ ask, runCalls, life, pause }) => (await runCalls(await ask(`life ${life}`)), pause());
    await crashing([call("order", { what: "one book" }), call("order", { what: "1 book" })], work, { tools: [order] });
    expect(pay).toHaveBeenCalledOnce();
  });

  test("the model's call is the same call, even if the agent stamps its arguments", async () => {
    const charge = vi.fn(() => "charged");
    const agent = ownAgent(async ({ ask, callTool, life }) => {
      const { id } = (await ask("go")).tool_calls![0]!;
      await callTool({ id, name: "charge", arguments: { life } });
      if (life === 1) await never;
    });
    const { crash, result, eventsOf } = await start([call("charge")], agent, { tools: [tool("charge", charge)] });
    await until(() => eventsOf("tool_result")[0]);
    await crash();
    await result();
    expect([charge.mock.calls.length, eventsOf("warning").length]).toEqual([1, 1]);
  });
});

test("outcomes keep their order on the way to a runner in a process of its own", async () => {
  const { script, open } = gated();
  const report = slowTool("report");
  const runner = commandRunner({
    command: process.execPath,
    args: [`${import.meta.dirname}/fixtures/racing-runner.ts`],
  });
  const { session, eventsOf } = await setUp(script, { runner, tools: [report], clock: manualClock() });
  await session.send("go");
  for (const [index, name] of ["C", "A", "B"].entries())
    await (open(name), until(() => eventsOf("model_reply")[index]));
  await until(() => report.calls[0]);
  process.kill(eventsOf("runner_started")[0]!.pid!, "SIGKILL");
  await until(() => eventsOf("runner_started")[1]);
  report.calls[0]!.release("ok");
  expect((await session.wait())?.reason).toBe("completed");
  expect([eventsOf("tool_call"), eventsOf("warning")]).toMatchObject([[{ arguments: { order: ["C", "A", "B"] } }], []]);
});

test("concurrent calls keep their replies when the session goes on with another model and API", async () => {
  const { script, open: letGo } = gated();
  let got: string[] = [];
  const agent = ({ endpoint, model }) => {
    const isChat = model.api === "openai-chat";
    const ask = async (name: string) => {
      const body = JSON.stringify({ model: "m", max_tokens: 9, messages: [user(name)] });
      const url = endpoint.baseUrl + (isChat ? "/chat/completions" : "/v1/messages");
      const reply = await (await endpoint.fetch(url, { method: "POST", body })).json();
      return isChat ? reply.choices[0].message.content : reply.content[0].text;
    };
    const work = async () => {
      got = await Promise.all(["A", "B", "C"].map(ask));
      if (isChat) await never;
    };
    return { prompt: work, resume: work, abort() {}, transcript: () => ["started"], restore() {} };
  };
  const { session, open, model, eventsOf } = await setUp(script, { ...durable(), runner: localRunner(agent) });
  await session.send("go");
  for (const [index, name] of ["C", "B"].entries()) await (letGo(name), until(() => eventsOf("model_reply")[index]));
  const next = await open({
    model: "other",
    upstream: httpUpstream({ api: "anthropic-messages", baseUrl: model.url, apiKey: "dummy-key" }),
  });
  letGo("A");
  await next.wait();
  expect([got, eventsOf("model_reply").length]).toEqual([["reply to A", "reply to B", "reply to C"], 3]);
});

test("a stream that breaks beside other work repeats neither that work nor its tools", async () => {
  const charge = vi.fn(() => "charged");
  let hasBroken = false;
  let got: unknown[] = [];
  const agent = ownAgent(async ({ ask, runCalls }) => {
    got = await Promise.all([ask("pay").then(runCalls), ask("write", { stream: true })]);
  });
  const script = async (request) => {
    if (question(request) === "pay") return call("charge");
    await until(() => eventsOf("tool_result")[0]);
    return hasBroken ? "written" : ((hasBroken = true), { text: "never whole", chunkChars: 2, cut: true });
  };
  const { session, model, eventsOf } = await setUp(script, {
    runner: localRunner(agent),
    tools: [tool("charge", charge)],
  });
  expect((await session.prompt("go")).reason).toBe("completed");
  expect(got).toMatchObject([[{ content: "charged" }], { content: "written" }]);
  expect([charge.mock.calls.length, model.requests.map(question).sort()]).toEqual([1, ["pay", "write", "write"]]);
});

test.each([false, true])(
  "a call under a reused id, begun on a stream that then breaks, runs once (the agent waits for it: %s)",
  async (waits) => {
    const charge = vi.fn((_input) => "charged");
    let hasBroken = false;
    const script = ({ turn }) => {
      if (turn === 2) return "done";
      const breaks = turn === 1 && !hasBroken && (hasBroken = true);
      const toolCalls = [{ id: "call_0", name: "charge", arguments: { turn } }];
      return { text: "I will charge", toolCalls, chunkChars: 2, chunkDelayMs: 5, cut: breaks };
    };
    const agent = ownAgent(async ({ messages, ask, callTool }) => {
      while (messages.length < 5) {
        const made = { id: "call_0", name: "charge", arguments: { turn: (messages.length - 1) / 2 } };
        const asked = ask(messages, { stream: true });
        const early = setImmediate().then(() => callTool(made));
        if (waits) await Promise.allSettled([asked, early]);
        await asked;
        const tool_calls = [{ id: made.id, function: { name: made.name, arguments: JSON.stringify(made.arguments) } }];
        const result = { role: "tool", tool_call_id: made.id, content: (await early).content };
        messages.push({ role: "assistant", content: null, tool_calls }, result);
      }
      await ask(messages);
    });
    const { session, eventsOf } = await setUp(script, { runner: localRunner(agent), tools: [tool("charge", charge)] });
    expect((await session.prompt("go")).answer).toBe("done");
    expect(charge.mock.calls.map(([input]) => input)).toEqual([{ turn: 0 }, { turn: 1 }]);
    expect(eventsOf("tool_call").at(-1)?.replyId).toBe(eventsOf("model_reply")[1]?.callId);
    expect(eventsOf("warning")).toEqual([]);
  },
);

test("concurrent calls each get all their attempts", async () => {
  const failures = new Map<string, number>();
  const script = (request) => {
    const count = (failures.get(question(request)) ?? 0) + 1;
    failures.set(question(request), count);
    return count < 3 ? { error: { status: 503 } } : "ok";
  };
  const agent = ownAgent(({ ask }) => Promise.all(Array.from({ length: 40 }, (_, index) => ask(`call ${index}`))));
  const { session } = await setUp(script, { runner: localRunner(agent), maxModelAttempts: 3 });
  expect(await session.prompt("go")).toMatchObject({ reason: "completed", turns: 40 });
});

test("a reply of a second model is kept when the session goes back to the first", async () => {
  const pay = slowTool("pay");
  const script = [{ hang: true }, call("pay"), "done"];
  const { session, open, model, eventsOf } = await setUp(script, { ...durable(), tools: [pay] });
  await session.send("go");
  await until(() => model.requests[0]);
  await session.send("and this writes the call's record");
  await open({ model: { id: "other", maxOutputTokens: 99 } });
  await until(() => pay.calls[0]);
  expect(await (await open()).wait()).toMatchObject({ answer: "done", turns: 2 });
  expect([pay.calls.length, eventsOf("warning")]).toEqual([1, []]);
});

test("a busy tool does not keep a diverged agent waiting", async () => {
  const runner = localRunner(ownAgent(async ({ ask, runCalls, life }) => runCalls(await ask(`life ${life}`))));
  const watch = tool("watch", async (_input, { callTool, signal }) => {
    for (runner.kill(); !signal.aborted; await sleep(50))
      await callTool(
        tool("poll", () => ""),
        {},
      );
  });
  const { session } = await setUp([call("watch"), "done"], { runner, tools: [watch] });
  expect((await session.prompt("go")).answer).toBe("done");
});

test.each([{ text: "A title" }, { text: "A ti", stopReason: "length" }, { text: "" }, { error: { status: 404 } }])(
  "a call on the side that ends last does not decide the result: %j",
  async (side) => {
    const agent = ownAgent(({ ask, messages, tools }) =>
      Promise.allSettled([ask(messages, { tools }), ask("a title")]),
    );
    const script = (request) =>
      question(request) === "go" ? "The answer" : until(() => eventsOf("model_reply")[0]).then(() => side);
    const { session, eventsOf } = await setUp(script as never, { runner: localRunner(agent) });
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "The answer" });
  },
);

test("calls that lose a race are no failures", async () => {
  const agent = ({ endpoint }) => {
    const ask = (content: string, signal?: AbortSignal) =>
      endpoint.fetch(`${endpoint.baseUrl}/chat/completions`, {
        method: "POST",
        signal,
        body: JSON.stringify({ messages: [user(content)] }),
      });
    async function prompt() {
      const race = new AbortController();
      await Promise.any(Array.from({ length: 40 }, (_, index) => ask(index === 0 ? "quick" : "slow", race.signal)));
      race.abort();
      await until(() => model.requests.filter(({ clientLeft }) => clientLeft).length === 39);
      await ask("quick");
    }
    return { prompt, abort() {} };
  };
  const script = (request) =>
    question(request) === "slow" ? { hang: true } : until(() => model.requests[39]).then(() => "ok");
  const { session, model } = await setUp(script, { runner: localRunner(agent) });
  expect((await session.prompt("go")).reason).toBe("completed");
});

test("a tool of the agent's own is not taken for a withheld call", async () => {
  const agent = ownAgent(async ({ messages, ask, tools }) => {
    const offered = { tools: [...tools, { type: "function", function: { name: "think" } }] };
    const reply = await ask(messages, offered);
    await ask([...messages, reply, { role: "tool", tool_call_id: reply.tool_calls![0]!.id, content: "ok" }], offered);
  });
  const { session, eventsOf } = await setUp([call("think"), "done"], { runner: localRunner(agent) });
  expect([(await session.prompt("go")).answer, eventsOf("tool_result")]).toMatchObject([
    "done",
    [{ content: "ok", isError: false }],
  ]);
});

test("a tool gets the arguments that are journalled, whoever edits theirs afterwards", async () => {
  const got: unknown[] = [];
  const inner = tool("inner", ({ n }) => got.push(n));
  const outer = tool("outer", (_input, { callTool }) => {
    const input = { n: 0 };
    return Promise.all([1, 2].map((n) => callTool(inner, Object.assign(input, { n })))).then(() => "");
  });
  const onEvent = (event) => event.type === "tool_call" && Object.assign(event.arguments, { n: "hidden" });
  await (await setUp([call("outer"), "done"], { tools: [outer], onEvent })).session.prompt("go");
  expect(got).toEqual([1, 2]);
});

test("a nested call that waits for approval at a close is asked about again", async () => {
  const pay = tool("pay", () => "paid");
  const order = tool("order", async (_input, { callTool }) => (await callTool(pay, {})).content, { idempotent: true });
  const approve = vi.fn(() => approve.mock.calls.length !== 2 || never);
  const { session, open, last } = await setUp([call("order"), "done"], { ...durable(), tools: [order], approve });
  await session.send("go");
  await until(() => approve.mock.calls[1]);
  await session.close();
  await (await open()).wait();
  expect(last().at(-1)).toBe("tool: paid");
});

describe("an idempotent tool that is run again", () => {
  async function interrupt(how: string, body, inner = {}) {
    const paid: unknown[] = [];
    const pay = tool("pay", (input) => ({ receipt: paid.push(input) }), inner);
    let runs = 0;
    let hasPaid = false;
    const order = tool(
      "order",
      async (_input, context) => {
        const run = ++runs;
        const outcome = await body({ ...context, pay, run });
        hasPaid = true;
        if (run === 1) await sleep(60_000, undefined, { signal: context.signal });
        return outcome;
      },
      { idempotent: true },
    );
    const approve = vi.fn(() => true);
    const parts = await setUp([call("order"), "done"], { ...durable(), tools: [order], approve });
    await parts.session.send("go");
    await until(() => hasPaid);
    if (how === "closed") await parts.session.close();
    expect((await (await parts.open()).wait())?.reason).toBe("completed");
    return { ...parts, paid, approve };
  }

  test.each(["closed", "fenced"])("gets the first result of its own call (the host was %s)", async (how) => {
    const { paid, last, eventsOf, approve } = await interrupt(how, async ({ callTool, pay }) => {
      return (await callTool(pay, { amount: 5 })).value;
    });
    expect([paid.length, last().at(-1), approve.mock.calls.length]).toEqual([1, 'tool: {"receipt":1}', 2]);
    expect(eventsOf("tool_call").map(({ callId }) => callId)).toEqual(["call_1", "call_2"]);
  });

  test("keeps equal calls apart, in whichever order it makes the others", async () => {
    const { paid, last } = await interrupt("closed", async ({ callTool, pay, run }) => {
      const amounts = run === 1 ? [5, 5, 7] : [7, 5, 5, 5];
      return Promise.all(amounts.map(async (amount) => (await callTool(pay, { amount })).value.receipt));
    });
    expect([paid.length, last().at(-1)]).toEqual([4, "tool: [3,1,2,4]"]);
  });

  test("knows a call by its key, whatever its arguments", async () => {
    const { paid, last, eventsOf } = await interrupt("closed", async ({ callTool, pay, run }) => {
      await callTool(pay, { run }, { key: "rent" });
      return (await callTool(pay, { run, again: true }, { key: "rent" })).value;
    });
    expect([paid, last().at(-1), eventsOf("warning")]).toEqual([[{ run: 1 }], 'tool: {"receipt":1}', []]);
  });

  test("is reported if a call without a key has other arguments", async () => {
    const { eventsOf } = await interrupt(
      "closed",
      async ({ callTool, pay, run }) => (await callTool(pay, { run })).value,
    );
    expect(eventsOf("warning")).toMatchObject([{ code: "diverged", message: expect.stringContaining("needs a key") }]);
  });

  test.each([
    [false, 1, "outcome unknown"],
    [true, 2, "paid"],
  ])("finds its own call cut short (idempotent: %s)", async (idempotent, runs, told) => {
    const pay = slowTool("pay", { idempotent });
    const middle = tool("middle", async (_input, { callTool }) => (await callTool(pay, {})).content, {
      idempotent: true,
    });
    const order = tool("order", async (_input, { callTool }) => (await callTool(middle, {})).content, {
      readOnly: true,
    });
    const { session, open, last } = await setUp([call("order"), "done"], { ...durable(), tools: [order] });
    await session.send("go");
    await until(() => pay.calls[0]);
    const next = await open();
    if (idempotent) (await until(() => pay.calls[1])).release("paid");
    await next.wait();
    expect([pay.calls.map(({ callId }) => callId), last().at(-1)]).toEqual([
      Array(runs).fill("call_3"),
      expect.stringContaining(told),
    ]);
  });
});

test("every call that a dead host left running gets a result, nested ones too", async () => {
  const { store, name } = durable();
  const pay = slowTool("pay");
  const order = tool("order", async (_input, { callTool }) => (await callTool(pay, {})).content);
  const { session, open } = await setUp([call("order"), "done"], { store, name, tools: [order] });
  await session.send("go");
  await until(() => pay.calls[0]);
  await (await open()).wait();
  expect((await Array.fromAsync(readSession(store, name))).filter(({ type }) => type === "tool_result")).toMatchObject([
    { callId: "call_2", parentCallId: "call_1", outcome: "unknown" },
    { callId: "call_1", outcome: "unknown" },
  ]);
});

describe.each(APIS)("%s: a call that pi answers itself", (api) => {
  const read = tool("read", () => "text", {
    inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
  });
  const wrong = {
    toolCalls: [
      { name: "reed" },
      { name: "read", arguments: { path: "a" } },
      { name: "read", arguments: { file: "a" } },
    ],
  };

  test.each([false, true])("is journalled once, with what the model was told (runner lost: %s)", async (isLost) => {
    const runner = localRunner(piAgent());
    const script = ({ turn }) =>
      turn === 0 ? wrong : isLost && runner.starts() === 1 ? (runner.kill(), { hang: true }) : "done";
    const { session, eventsOf } = await setUp(script, { api, runner, tools: [read], maxToolCalls: 1 });
    expect((await session.prompt("go")).reason).toBe("completed");
    expect(eventsOf("tool_call")).toMatchObject([
      { name: "read", arguments: { path: "a" }, replyId: "model_1" },
      { name: "reed", isWithheld: true, replyId: "model_1" },
      { name: "read", arguments: { file: "a" }, isWithheld: true },
    ]);
    expect(eventsOf("tool_result").slice(1)).toMatchObject([
      { outcome: "not_run", isError: true, content: expect.stringContaining("reed not found") },
      { outcome: "not_run", isError: true, content: expect.stringContaining("path") },
    ]);
  });

  test("is journalled on every turn up to the limit", async () => {
    const { session, eventsOf } = await setUp(() => call("reed"), { api, maxTurns: 20 });
    expect((await session.prompt("go")).reason).toBe("turn_limit");
    expect(eventsOf("tool_result")).toHaveLength(20);
  });
});
