import { openMemoryStore } from "@fairlead/durable-outbox";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { abortSession, answerWait, readSession, subagentTool } from "../src/host.ts";
import { call, setUp, slowTool, tool } from "./support/harness.ts";

const done = call("submit", { answer: "done" });
const FOREVER = { graceMs: Number.POSITIVE_INFINITY };

async function start(script, tools, options = {}) {
  const store = openMemoryStore();
  const rig = await setUp(script, { name: "s", store, tools, ...options });
  await rig.session.send("go");
  const stored = async (type: string, name = "s") =>
    (await Array.fromAsync(readSession(store, name))).filter((event) => event.type === type);
  return { ...rig, store, stored, finish: async () => (await rig.open()).wait() };
}

test("with a grace, the running call finishes, and the next runs after the resume", async () => {
  const slow = slowTool();
  const toolCalls = [1, 2].map((n) => ({ name: "slow", arguments: { n } }));
  const { session, finish, last, model } = await start([{ toolCalls }, done], [slow]);
  await until(() => slow.calls.length === 1);
  const closings = [session.close(FOREVER), session.close()];
  await expect(session.send("more")).rejects.toMatchObject({ code: "closed" });
  slow.calls[0]!.release("first");
  await Promise.all(closings);
  expect([slow.calls.length, slow.calls[0]!.signal.aborted, model.requests.length]).toEqual([1, false, 1]);

  const finished = finish();
  await until(() => slow.calls.length === 2);
  slow.calls[1]!.release("second");
  expect(await finished).toMatchObject({ reason: "completed" });
  expect(last().slice(-2)).toEqual(["tool: first", "tool: second"]);
});

test.each([
  ["with no grace", [{}]],
  ["when the grace runs out", [{ graceMs: 1 }]],
  ["when a later call ends the grace", [FOREVER, { graceMs: 0 }]],
])("%s, a running call's outcome is unknown", async (_, closings) => {
  const slow = slowTool();
  const { session, finish, last, stored } = await start([call("slow"), done], [slow]);
  await until(() => slow.calls.length === 1);
  await Promise.all(closings.map((options) => session.close(options)));
  expect(await finish()).toMatchObject({ reason: "completed" });
  expect(await stored("tool_result")).toMatchObject([{ outcome: "unknown", isError: true }, {}]);
  expect(last().at(-1)).toMatch(/^tool: outcome unknown.*stopped half-way$/s);
  expect(slow.calls).toHaveLength(1);
});

test("a tool that stops with a success is not believed, and one that cannot have heard the abort is", async () => {
  const [gate, started] = [Promise.withResolvers<string>(), new Set<string>()];
  const polite = tool(
    "polite",
    (_, { signal }) => (
      started.add("polite"), new Promise((end) => signal.addEventListener("abort", () => end("aborted")))
    ),
    { parallel: true },
  );
  const deaf = tool("deaf", () => (started.add("deaf"), gate.promise), { parallel: true });
  const toolCalls = ["polite", "deaf"].map((name) => ({ name, arguments: {} }));
  const { session, finish, last } = await start([{ toolCalls }, done], [polite, deaf]);
  await until(() => started.size === 2);
  const closing = session.close();
  gate.resolve("charged");
  await closing;
  await finish();
  expect(last().slice(-2)).toEqual([expect.stringMatching(/^tool: outcome unknown/), "tool: charged"]);
});

/** Closes the session while the record of a call of `pay` is on its way to the store. */
async function closedBeforeStart(first: string) {
  const paid: unknown[] = [];
  const pay = tool("pay", (input) => (paid.push(input), "paid"));
  const batch = tool("batch", async (_, { callTool }) => (await callTool(pay, {})).content, { idempotent: true });
  const closed = Promise.withResolvers<void>();
  let isFirst = true;
  const approve = ({ name }) => {
    if (name === "pay" && isFirst) void closeOnceAdmitted();
    return true;
  };
  async function closeOnceAdmitted() {
    isFirst = false;
    const log = logs.at(-1)!;
    const appendAll = log.appendAll.bind(log);
    log.appendAll = (records, options) => {
      if (records.some(({ type }) => type === "tool_call")) queueMicrotask(() => closed.resolve(rig.session.close()));
      return appendAll(records, options);
    };
  }
  const store = openMemoryStore();
  const logs: Awaited<ReturnType<typeof store.openLog>>[] = [];
  const openLog = store.openLog.bind(store);
  store.openLog = async (name, options) => (logs.push(await openLog(name, options)), logs.at(-1)!);
  const rig = await setUp([call(first), done], { name: "s", store, tools: [pay, batch], approve, maxToolCalls: 2 });
  await rig.session.send("go");
  await closed.promise;
  expect(paid).toEqual([]);
  const calls = async () =>
    (await Array.fromAsync(readSession(store, "s"))).filter(
      ({ type }) => type === "tool_call" || type === "tool_result",
    );
  return { ...rig, store, paid, calls };
}

test.each(["pay", "batch"])(
  "a call that was journalled and had not started runs after the resume: %s",
  async (first) => {
    const { open, paid, last, calls } = await closedBeforeStart(first);
    expect(await (await open()).wait()).toMatchObject({ reason: "completed" });
    expect([paid.length, last().at(-1)]).toEqual([1, "tool: paid"]);
    expect((await calls()).filter((event) => event.name === "pay")).toHaveLength(1);
  },
);

test("such a call is known not to have run if its run is aborted", async () => {
  const { store, calls } = await closedBeforeStart("pay");
  await abortSession(store, "s");
  expect(await calls()).toMatchObject([{ name: "pay" }, { outcome: "not_run" }]);
});

test("during the grace, a running tool may still call others", async () => {
  const slow = slowTool();
  const inner = tool("inner", () => "inner ran");
  const outer = tool(
    "outer",
    async (_, { callTool }) => (await callTool(slow, {}), (await callTool(inner, {})).content),
  );
  const { session, stored } = await start([call("outer"), done], [outer]);
  await until(() => slow.calls.length === 1);
  const closing = session.close(FOREVER);
  slow.calls[0]!.release("ok");
  await closing;
  expect((await stored("tool_result")).at(-1)).toMatchObject({ callId: "call_1", content: "inner ran" });
});

test("a call that waits does not hold the closing up, and is not started by an answer during it", async () => {
  const slow = slowTool("slow", { parallel: true });
  const paid: unknown[] = [];
  const pay = tool("pay", () => (paid.push(1), "paid"), { parallel: true });
  const ask = tool("ask", async (_, { waitFor }) => (await waitFor({ kind: "question" })).answer, { readOnly: true });
  const toolCalls = ["slow", "pay", "ask"].map((name) => ({ name, arguments: {} }));
  const approve = ({ name }) => name !== "pay" || { wait: true };
  const { session, store, finish, last } = await start([{ toolCalls }, done], [slow, pay, ask], { approve });
  await until(() => slow.calls.length === 1 && session.waits.length === 2);
  const closing = session.close(FOREVER);
  await answerWait(store, "s", "call_2", true);
  slow.calls[0]!.release("ok");
  await closing;
  expect(paid).toEqual([]);
  await answerWait(store, "s", "call_3.1", "yes");
  await finish();
  expect(last().slice(-3)).toEqual(["tool: ok", "tool: paid", "tool: yes"]);
});

const family = ({ history }) => {
  const isChild = history.some(({ text }) => text === "child's task");
  if (history.some(({ role }) => role === "tool")) return call("submit", { answer: history.at(-1).text });
  return isChild ? call("slow") : call("task", { prompt: "child's task" });
};

test("a sub-agent's running call gets the grace too, and the sub-agent goes on after the resume", async () => {
  const slow = slowTool();
  const { session, finish, model } = await start(family, [slow, subagentTool()]);
  await until(() => slow.calls.length === 1);
  const closing = session.close(FOREVER);
  slow.calls[0]!.release("deep result");
  await closing;
  expect(model.requests).toHaveLength(2);
  expect(await finish()).toMatchObject({ reason: "completed", answer: "deep result" });
  expect(slow.calls).toHaveLength(1);
});

test("an abort just before the closing, or a takeover during it, ends the grace", async () => {
  for (const isAbort of [true, false]) {
    const slow = slowTool();
    const { session, store } = await start(family, [slow, subagentTool()]);
    await until(() => slow.calls.length === 1);
    if (isAbort) void session.abort();
    const closing = session.close(FOREVER);
    if (!isAbort) await abortSession(store, "s");
    await closing;
    expect(slow.calls[0]!.signal.aborted).toBe(true);
  }
});

test("a bad grace is refused, and closes nothing", async () => {
  const { session } = await setUp([done]);
  await expect(session.close({ graceMs: -1 })).rejects.toMatchObject({ code: "invalid_option" });
  expect(await session.prompt("go")).toMatchObject({ reason: "completed" });
});

test.each([
  ["name", "issue_refund", "amount"],
  ["argument", "refund", "cents"],
])("a call that finished in the grace is not made again under a new %s", async (_, name, argument) => {
  const old = slowTool("refund");
  const { session, open, last } = await start(
    [call("refund", { amount: 5 }), call(name, { [argument]: 5 }), done],
    [old],
  );
  await until(() => old.calls.length === 1);
  const closing = session.close(FOREVER);
  old.calls[0]!.release("refunded");
  await closing;
  const again: unknown[] = [];
  const inputSchema = { type: "object", properties: { [argument]: {} }, required: [argument] };
  await (await open({ tools: [tool(name, (input) => again.push(input), { inputSchema })] })).wait();
  expect([again, last().at(-1)]).toEqual([[], expect.stringContaining('refund {"amount":5}: refunded')]);
});
