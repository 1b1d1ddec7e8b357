import { openMemoryStore, type Store } from "@fairlead/durable-outbox";
import type { ScriptedRequest } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { describe, expect, test, vi } from "vitest";
import { deleteSession, inspectSession, listSessions, readSession, type Runner } from "../src/host.ts";
import { piAgent } from "../src/pi.ts";
import { APIS, call, localRunner, outline, setUp, slowTool, tool } from "./support/harness.ts";

const durable = (store: Store = openMemoryStore()) => ({ store, name: "s" });

describe("a lost runner", () => {
  test.each(APIS)("%s: the next request is the very one that an unbroken run sends", async (api) => {
    const bodies = [];
    for (const isKilled of [false, true]) {
      const slow = slowTool();
      const step = { reasoning: "hmm", text: "two calls", toolCalls: [{ name: "quick" }, { name: "slow" }] };
      const quick = vi.fn(() => "quick result");
      const { session, model, runner } = await setUp([step, "done"], {
        api,
        tools: [tool("quick", quick), slow],
        model: { id: "m", thinking: "low" },
      });
      const result = session.prompt("go");
      await until(() => slow.calls[0]);
      await session.send("steer");
      if (isKilled) runner.kill();
      await until(() => runner.starts() === (isKilled ? 2 : 1));
      slow.calls[0]!.release("slow result");
      expect(await result).toMatchObject({ reason: "completed", turns: 2 });
      expect([quick.mock.calls.length, slow.calls.length, model.requests.length]).toEqual([1, 1, 2]);
      bodies.push(model.requests[1]!.body);
    }
    expect(bodies[1]).toEqual(bodies[0]);
  });

  test("one that is lost while idle is replaced at the next message", async () => {
    const { session, runner, last, eventsOf } = await setUp(["first", "second"]);
    await session.prompt("one");
    runner.kill();
    await until(() => eventsOf("runner_lost")[0]);
    expect(runner.starts()).toBe(1);
    await session.prompt("two");
    expect(last()).toEqual(["user: one", "assistant: first", "user: two"]);
  });

  test("when runners keep dying the run ends, and the model is later told what had been done", async () => {
    const real = localRunner();
    let isBroken = false;
    const runner: Runner = {
      start: (context) => (isBroken ? Promise.reject(new Error("out of memory")) : real.start(context)),
    };
    const send = tool("send_mail", () => ((isBroken = true), real.kill(), "mail sent"));
    const { session, last } = await setUp([call("send_mail"), "ok"], {
      runner,
      tools: [send],
      maxRunnerLosses: 2,
    });
    expect(await session.prompt("one")).toMatchObject({
      reason: "error",
      error: expect.stringMatching(/2 times.*out of memory/),
    });
    isBroken = false;
    await session.prompt("two");
    expect(last()).toEqual(["user: one", expect.stringMatching(/send_mail.*mail sent.*two$/s)]);
  });

  test("an agent that cannot be restored gets a clear error, and no tool runs again", async () => {
    const runner = localRunner(async (setup) => {
      const agent = await piAgent()(setup);
      return { prompt: (message) => agent.prompt(message), abort: () => agent.abort() };
    });
    const execute = vi.fn(() => (runner.kill(), "ok"));
    const { session } = await setUp(() => call("a"), { runner, tools: [tool("a", execute)] });
    expect(await session.prompt("go")).toMatchObject({
      reason: "error",
      error: expect.stringContaining("cannot be restored"),
    });
    expect(execute).toHaveBeenCalledOnce();
  });
});

describe("another host", () => {
  test("reports a running tool as unknown, runs the one that had not started, and keeps a queued steer", async () => {
    const slow = slowTool();
    const after = vi.fn(() => "after ran");
    const script = [{ toolCalls: [{ name: "slow" }, { name: "after" }] }, "done"];
    const { session, open, last } = await setUp(script, { ...durable(), tools: [slow, tool("after", after)] });
    const lost = session.prompt("go").catch((error) => error.code);
    await until(() => slow.calls[0]);
    await session.send("steer");
    expect(await (await open()).wait()).toMatchObject({ reason: "completed", answer: "done" });
    expect(last().slice(2)).toEqual([expect.stringContaining("outcome unknown"), "tool: after ran", "user: steer"]);
    expect([await lost, slow.calls.length, slow.calls[0]!.signal.aborted, after.mock.calls.length]).toEqual([
      "taken_over",
      1,
      true,
      1,
    ]);
  });

  test.each(["fenced", "closed"])("runs an idempotent tool again under the same id (the first was %s)", async (how) => {
    const slow = slowTool("slow", { idempotent: true });
    const { session, open, last } = await setUp([call("slow"), "done"], { ...durable(), tools: [slow] });
    await session.send("go");
    await until(() => slow.calls[0]);
    if (how === "closed") await session.close();
    const next = await open();
    (await until(() => slow.calls[1])).release("second try");
    await next.wait();
    expect([slow.calls[1]!.callId, last().at(-1)]).toEqual([slow.calls[0]!.callId, "tool: second try"]);
  });

  test("goes on with the budget that is left", async () => {
    const step = { text: "hi", usage: { inputTokens: 90, outputTokens: 10 } };
    const { session, open, model } = await setUp(() => step, { ...durable(), maxTotalTokens: 100 });
    await session.prompt("one");
    expect((await (await open()).prompt("two")).reason).toBe("budget");
    expect(model.requests).toHaveLength(1);
  });

  test("can read, list and remove the session, which holds no deltas and no key", async () => {
    const { store } = durable();
    const { session, events } = await setUp(["an answer in several pieces, to be sure"], {
      ...durable(store),
      metadata: { mine: 1 },
    });
    await session.prompt("go");
    expect(await Array.fromAsync(readSession(store, "s"))).toEqual(events.filter(({ type }) => type !== "text_delta"));
    expect(JSON.stringify(await Array.fromAsync(store.read("session/s")))).not.toContain("dummy-key");
    expect(await inspectSession(store, "s")).toMatchObject({
      status: "idle",
      metadata: { mine: 1 },
      lastResult: { reason: "completed" },
    });
    expect(await listSessions(store)).toMatchObject([{ name: "s" }]);
    await deleteSession(store, "s");
    await until(() => session.status === "closed");
    await expect(readSession(store, "s").next()).rejects.toMatchObject({ code: "not_found" });
  });

  test("refuses a newer journal by name", async () => {
    const { store } = durable();
    await (await store.openLog("session/s")).append({ type: "session_opened", format: 5 });
    await expect(setUp([], durable(store))).rejects.toThrow("journal format 5");
  });
});

test("a tool whose start cannot be journalled does not run", async () => {
  const execute = vi.fn();
  const store = openMemoryStore({ maxRecordBytes: 5000 });
  const outer = tool("outer", (_input, { callTool }) => callTool(tool("inner", execute), { text: "x".repeat(5000) }));
  const { session } = await setUp([call("outer"), "done"], { ...durable(store), tools: [outer] });
  await expect(session.prompt("go")).rejects.toMatchObject({ code: "journal_failed" });
  expect(execute).not.toHaveBeenCalled();
});

describe("compaction", () => {
  const isSummary = (request: ScriptedRequest) => request.tools.length === 0;
  function longJob(refuseOverChars = Number.POSITIVE_INFINITY) {
    let pages = 0;
    const page = tool("page", () => `page ${++pages} ${"words ".repeat(400)}`);
    const script = (request: ScriptedRequest) => {
      if (request.rawBody.length > refuseOverChars) {
        return {
          error: {
            status: 400,
            code: "context_length_exceeded",
            message: "This model's maximum context length is 4096 tokens",
          },
        };
      }
      return isSummary(request) ? `SUMMARY up to ${pages}` : pages < 30 ? call("page") : "finished";
    };
    return { page, script, pages: () => pages };
  }

  test.each(APIS)("%s: requests stay in the window, through kills, and the journal keeps everything", async (api) => {
    const job = longJob();
    const { store } = durable();
    const runner = localRunner();
    const onEvent = (event) => event.type === "model_reply" && event.isCompaction && runner.kill();
    const options = {
      ...durable(store),
      api,
      runner,
      onEvent,
      tools: [job.page],
      model: { id: "m", contextWindow: 8000 },
    };
    const { session, model } = await setUp(job.script, options);
    expect(await session.prompt("read the book")).toMatchObject({ reason: "completed", answer: "finished", turns: 31 });

    const stored = await Array.fromAsync(readSession(store, "s"));
    const summaries = model.requests.filter(isSummary);
    expect(summaries.length).toBeGreaterThan(1);
    expect(stored.filter((event) => event.type === "model_reply" && event.isCompaction)).toHaveLength(summaries.length);
    expect(stored.filter((event) => event.type === "tool_result")).toHaveLength(30);
    expect(summaries[0]!.rawBody).toContain("read the book");
    expect(Math.max(...model.requests.map(({ rawBody }) => rawBody.length / 4))).toBeLessThan(8000);
    expect(outline(model.requests.at(-1)!)[0]).toContain("SUMMARY");
  });

  test.each([false, true])("a message can ask for one summary (killed after it: %s)", async (kills) => {
    const runner = localRunner();
    const onEvent = (event) => kills && event.type === "model_reply" && event.isCompaction && runner.kill();
    const script = (request) => (isSummary(request) ? "SUMMARY" : `reply to ${request.history.at(-1).text}`);
    const { session, model } = await setUp(script, { ...durable(), runner, onEvent });
    await session.send("one", { compacts: true });
    await session.wait();
    await session.send("two", { compacts: true });
    expect(await session.wait()).toMatchObject({ answer: "reply to two", turns: 1 });
    await session.prompt("three");
    expect(model.requests.map(isSummary)).toEqual([false, true, false, false]);
    expect(model.requests[3]!.rawBody).toMatch(/SUMMARY.*reply to two/);
    expect(model.requests[3]!.rawBody).not.toMatch(/reply to one|compacts/);
  });

  test("a provider whose window is smaller than was said is met with a summary", async () => {
    const job = longJob(16_000);
    const { session } = await setUp(job.script, { tools: [job.page] });
    expect(await session.prompt("read the book")).toMatchObject({ reason: "completed", answer: "finished" });
    expect(job.pages()).toBe(30);
  });
});
