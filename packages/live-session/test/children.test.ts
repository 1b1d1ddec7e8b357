import { openMemoryStore } from "@fairlead/durable-outbox";
import type { ScriptedRequest } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import {
  abortSession,
  answerWait,
  deleteSession,
  inspectSession,
  listSessions,
  subagentTool,
  undoSession,
} from "../src/host.ts";
import { call, setUp, slowTool, tool } from "./support/harness.ts";

const tasks = (...prompts: string[]) => ({
  toolCalls: prompts.map((prompt) => ({ name: "task", arguments: { prompt } })),
});

/** Each session makes the calls that its first message names, and then submits what they gave. */
const byPrompt =
  (plans: Record<string, object>) =>
  ({ history, turn }: ScriptedRequest) => {
    const plan = plans[history.find(({ role }) => role === "user")!.text];
    const answer = history.flatMap(({ role, text }) => (role === "tool" ? text : [])).join("|") || "nothing to do";
    return turn === 0 && plan ? plan : call("submit", { answer });
  };

const statuses = async (store) =>
  Object.fromEntries((await listSessions(store)).map(({ name, status, lastReason }) => [name, lastReason ?? status]));

test("children of one reply run at once up to the limit, as sessions whose cost is the parent's too", async () => {
  const store = openMemoryStore();
  const slow = slowTool();
  const script = byPrompt({ go: tasks("a", "b", "c"), a: call("slow"), b: call("slow"), c: call("slow") });
  const options = { name: "s", store, tools: [slow, subagentTool({ system: "Be brief" })], maxParallelToolCalls: 2 };
  const { session, model, eventsOf } = await setUp(script, {
    ...options,
    model: { id: "m", price: { input: 1, output: 2 } },
  });
  const result = session.prompt("go");
  await until(() => slow.calls.length === 2);
  expect([session.status, session.waits, Object.keys(await statuses(store)).length]).toEqual(["running", [], 3]);
  for (const n of [0, 1, 2]) (await until(() => slow.calls[n])).release(slow.calls[n]!.callId);

  const { answer, usage } = await result;
  expect(answer).toBe("call_1_1|call_1_2|call_1_3");
  const replies = [...eventsOf("model_reply"), ...eventsOf("child_event").map(({ event }) => event)].filter(
    (event) => event.type === "model_reply",
  );
  expect([replies.length, model.requests.length]).toEqual([8, 8]);
  expect(usage.inputTokens).toBe(replies.reduce((sum, reply) => sum + reply.usage.inputTokens, 0));
  expect(usage.cost).toBeCloseTo(
    replies.reduce((sum, reply) => sum + reply.usage.cost!, 0),
    10,
  );
  expect(await inspectSession(store, "s")).toMatchObject({ usage, children: ["s.call_1", "s.call_2", "s.call_3"] });
  expect(await inspectSession(store, "s.call_2")).toMatchObject({ parent: "s", lastResult: { answer: "call_1_2" } });
  expect(JSON.stringify(model.requests[1]!.body)).toContain("Be brief");
});

test("a grandchild's approval surfaces at the root, and is answered there after the host has left", async () => {
  const store = openMemoryStore();
  const paid: unknown[] = [];
  const asked: unknown[] = [];
  const tools = [tool("pay", () => (paid.push(1), "paid")), subagentTool()];
  const approve = ({ name, session }) => (asked.push([name, session]), name === "task" || ({ wait: true } as const));
  const script = byPrompt({ go: tasks("child"), child: tasks("grandchild"), grandchild: call("pay") });
  const { session, open, runner, model } = await setUp(script, { name: "s", store, tools, approve });
  await session.send("go");
  const grandchild = "s.call_1.call_1_1";
  expect(await session.paused()).toEqual([
    { id: "call_1_1_1", kind: "approval", name: "pay", arguments: {}, session: grandchild },
  ]);
  expect(JSON.stringify(model.requests.at(-1)!.body), "the last generation cannot start another").not.toContain(
    '"name":"task"',
  );
  await until(() => runner.live() === 0);
  await session.close();
  expect((await listSessions(store, { status: "waiting" })).map(({ name }) => name)).toEqual(["s"]);
  await expect(answerWait(store, grandchild, "call_1_1_1", true)).rejects.toThrow("This is a child session");
  await expect(open({ name: grandchild })).rejects.toThrow('is a child of "s.call_1"');
  await expect(undoSession(store, grandchild)).rejects.toThrow("is a child of");
  await expect(deleteSession(store, grandchild)).rejects.toMatchObject({ code: "busy" });

  await answerWait(store, "s", "call_1_1_1", true);
  expect(await (await open()).wait()).toMatchObject({ reason: "completed", answer: "paid" });
  expect([paid, model.requests.length]).toEqual([[1], 6]);
  expect(asked).toEqual([
    ["task", undefined],
    ["task", "s.call_1"],
    ["pay", grandchild],
    ["pay", grandchild],
  ]);
  await deleteSession(store, grandchild);
});

test("the family spends from one budget, across hosts", async () => {
  const store = openMemoryStore();
  const usage = { inputTokens: 400, outputTokens: 0 };
  const script = ({ history }: ScriptedRequest) => ({
    ...(history.some(({ text }) => text === "go") ? tasks("a", "b") : call("work")),
    usage,
  });
  const tools = [tool("work", () => "more"), subagentTool()];
  const { session, open, model } = await setUp(script, { name: "s", store, tools, maxTotalTokens: 2000 });
  expect(await session.prompt("go")).toMatchObject({ reason: "budget", usage: { inputTokens: 2000 } });
  expect(await (await open()).prompt("more")).toMatchObject({ reason: "budget" });
  expect(model.requests).toHaveLength(5);
});

test.each(["its host", "a new host", "no host", "removal"])(
  "no child is left running after an end by %s",
  async (who) => {
    const store = openMemoryStore();
    const slow = slowTool();
    const script = byPrompt({ go: tasks("a", "b"), a: call("slow"), b: tasks("c"), c: call("pay") });
    const tools = [slow, tool("pay", () => "paid"), subagentTool()];
    const approve = ({ name }) => name !== "pay" || ({ wait: true } as const);
    const { session, open, runner } = await setUp(script, { name: "s", store, tools, approve });
    await session.send("go");
    await until(() => slow.calls.length === 1 && session.waits.length === 1);
    if (who === "its host") await session.abort();
    if (who === "a new host") await (await open()).abort();
    if (who === "no host") await abortSession(store, "s");
    if (who === "removal") await deleteSession(store, "s");
    await until(() => slow.calls[0]!.signal.aborted);
    await session.close();
    await until(() => runner.live() === 0);
    const left = who === "removal" ? [] : ["s", "s.call_1", "s.call_2", "s.call_2.call_1_2"];
    expect(await statuses(store)).toEqual(Object.fromEntries(left.map((name) => [name, "aborted"])));
    await until(async () => (await store.list({ prefix: "wait/" })).length === 0);
  },
);

test("a child takes no stranger's session, and its failure is an error for the parent's model", async () => {
  const store = openMemoryStore();
  const script = byPrompt({ go: tasks("a", "b"), b: call("task", { prompt: "c" }) });
  const { session, open } = await setUp(script, { name: "s", store, tools: [subagentTool({ maxTurns: 1 })] });
  await (await open({ name: "s.call_1" })).prompt("mine");
  const { answer } = await session.prompt("go");
  expect(answer).toMatch(
    /already named "s.call_1"\|The sub-agent did not finish \(The run reached its limit of 1 turns/,
  );
  await deleteSession(store, "s");
  expect(await statuses(store)).toEqual({ "s.call_1": "completed" });
});
