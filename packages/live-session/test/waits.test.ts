import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import { abortSession, answerWait, deleteSession, inspectSession, listSessions } from "../src/host.ts";
import { call, localRunner, setUp, slowTool, tool } from "./support/harness.ts";

const done = call("submit", { answer: "done" });
const later = () => ({ wait: true }) as const;

async function waitingToPay(options = {}) {
  const paid: unknown[] = [];
  const store = openMemoryStore();
  const tools = [tool("pay", (input) => (paid.push(input), "paid"))];
  const rig = await setUp([call("pay", { amount: 5 }), done, done], {
    name: "s",
    store,
    tools,
    approve: later,
    ...options,
  });
  await rig.session.send("go");
  return { ...rig, store, paid, waits: await rig.session.paused() };
}

test("an approval is journalled, lets the runner go, and goes on when it is answered", async () => {
  const { session, store, waits, paid, eventsOf, runner, model } = await waitingToPay();
  expect(waits).toEqual([{ id: "call_1", kind: "approval", name: "pay", arguments: { amount: 5 } }]);
  expect(await inspectSession(store, "s")).toMatchObject({ status: "waiting", waits });
  expect(eventsOf("waiting")).toMatchObject([{ waits }]);
  expect(await listSessions(store, { status: "waiting" })).toMatchObject([
    { name: "s", waits: [{ id: "call_1", name: "pay", preview: '{"amount":5}' }] },
  ]);
  await until(() => runner.live() === 0);
  expect([session.status, paid]).toEqual(["waiting", []]);

  await session.answer("call_1", true);
  expect(await session.wait()).toMatchObject({ reason: "completed" });
  expect([paid, model.requests.length]).toEqual([[{ amount: 5 }], 2]);
  expect(eventsOf("runner_started").map(({ isRestart }) => isRestart)).toEqual([false, false]);
  await session.close();
  expect((await store.list()).map(({ name }) => name)).toEqual(["session/s"]);
});

test("the first answer counts, a repeat is harmless, and a different one is refused", async () => {
  const { session, store, last } = await waitingToPay();
  await expect(session.answer("call_1", 1)).rejects.toMatchObject({ code: "invalid_option" });
  await expect(session.answer("call_9", true)).rejects.toMatchObject({ code: "not_found" });
  await expect(answerWait(store, "other", "call_1", true)).rejects.toMatchObject({ code: "not_found" });
  await answerWait(store, "s", "call_1", "too dear");
  for (const _ of ["before the host has it", "after the run"]) {
    await session.answer("call_1", "too dear");
    await answerWait(store, "s", "call_1", "too dear");
    await expect(session.answer("call_1", true)).rejects.toMatchObject({ code: "already_answered" });
    await expect(answerWait(store, "s", "call_1", false)).rejects.toMatchObject({ code: "already_answered" });
    await session.wait();
  }
  expect(last().at(-1)).toBe("tool: The user did not allow this call: too dear");
});

test("of many answers from other connections, one wins, and the host keeps its session", async () => {
  const path = join(tempDir(), "s.db");
  const stores = await Promise.all([0, 1, 2, 3, 4].map(() => openSqliteStore({ path })));
  onTestFinished(() => Promise.all(stores.map((store) => store.close())) as never);
  const { session, last } = await waitingToPay({ store: stores[0] });
  const outcomes = await Promise.allSettled(stores.map((store, n) => answerWait(store, "s", "call_1", `no ${n}`)));
  const winners = outcomes.flatMap(({ status }, n) => (status === "fulfilled" ? n : []));
  expect(winners).toHaveLength(1);
  expect(await session.wait()).toMatchObject({ reason: "completed" });
  expect(last().at(-1)).toContain(`no ${winners[0]}`);
  await session.close();
});

test("a new host starts no runner for a waiting session, and keeps its approval though it has no approve", async () => {
  const { session, store, open, paid, waits, model, last } = await waitingToPay();
  await session.close();
  const runner = localRunner();
  const second = await open({ runner, approve: undefined });
  await second.send("and then this");
  expect([await second.paused(), second.status, runner.starts()]).toEqual([waits, "waiting", 0]);
  await second.close();

  await answerWait(store, "s", "call_1", false);
  expect((await inspectSession(store, "s"))?.waits).toMatchObject([{ isAnswered: true }]);
  expect(await listSessions(store, { status: "waiting" })).toMatchObject([{ isAnswered: true }]);
  const third = await open({ approve: undefined });
  expect(await third.paused()).toEqual([]);
  expect([paid, model.requests.length]).toEqual([[], 2]);
  expect(last().slice(-2)).toEqual(["tool: The user did not allow this call", "user: and then this"]);
});

test("an answer cannot reach a later session of the same name", async () => {
  const { session, store, open, paid } = await waitingToPay();
  await session.close();
  await answerWait(store, "s", "call_1", true);
  await store.delete("session/s");
  const again = await open({ upstream: (await setUp([call("pay", { amount: 500 })])).upstream });
  await again.send("go");
  expect(await again.paused()).toMatchObject([{ id: "call_1", arguments: { amount: 500 } }]);
  expect(paid).toEqual([]);
  await deleteSession(store, "s");
  expect((await store.list()).filter(({ name }) => !name.startsWith("removed/"))).toEqual([]);
});

test("the time limit stands still while the session waits", async () => {
  const slow = slowTool();
  const rig = await setUp([call("slow")], { tools: [slow], approve: later, maxRunMs: 1500 });
  await rig.session.ping();
  await rig.session.send("go");
  await rig.session.paused();
  await sleep(1600);
  await rig.session.answer("call_1", true);
  expect(await rig.session.wait()).toMatchObject({ reason: "budget" });
  expect(slow.calls).toHaveLength(1);
});

test("the time that a run used before its wait counts under the next host", async () => {
  const approve = () => sleep(1500).then(later);
  const { session, store, open } = await waitingToPay({ approve, maxRunMs: 600_000 });
  await session.close();
  await answerWait(store, "s", "call_1", true);
  expect(await (await open({ maxRunMs: 1400 })).wait()).toMatchObject({ reason: "budget", turns: 1 });
});

test.each(["with", "without"])("an approval that passes its deadline %s a host is a refusal", async (host) => {
  let deadline = 0;
  const rig = await waitingToPay({ approve: () => ({ wait: true, deadline: (deadline = Date.now() + 300) }) });
  if (host === "without") await rig.session.close();
  await until(() => Date.now() > deadline);
  await expect(answerWait(rig.store, "s", "call_1", true)).rejects.toThrow("has passed its deadline");
  await (host === "with" ? rig.session : await rig.open()).wait();
  expect([rig.paid, rig.last().at(-1)]).toEqual([[], expect.stringContaining("no one approved it in time")]);
});

test.each(["its host", "a new host", "no host"])("an abort by %s ends every wait", async (who) => {
  const { session, store, open, paid } = await waitingToPay();
  if (who !== "its host") await session.close();
  if (who === "no host") await abortSession(store, "s");
  else await (who === "its host" ? session : await open()).abort();
  expect(await inspectSession(store, "s")).toMatchObject({
    status: "idle",
    waits: [],
    lastResult: { reason: "aborted" },
  });
  await expect(answerWait(store, "s", "call_1", true)).rejects.toThrow("was stopped");
  expect(await (await open()).prompt("again")).toMatchObject({ reason: "completed" });
  expect(paid).toEqual([]);
});

test("a session is not waiting while a parallel call still runs", async () => {
  const slow = slowTool("slow", { parallel: true });
  const tools = [slow, tool("pay", () => "paid", { parallel: true })];
  const both = { toolCalls: ["pay", "slow", "pay"].map((name, n) => ({ name, arguments: { n } })) };
  const { session } = await setUp([both, done], { tools, approve: ({ name }) => name === "slow" || later() });
  await session.send("go");
  await until(() => slow.calls.length === 1 && session.waits.length === 2);
  await sleep(60);
  expect(session.status).toBe("running");
  slow.calls[0]!.release("ok");
  const [first, second] = await session.paused();
  await session.answer(first!.id, true);
  expect(await session.paused()).toEqual([second]);
  await session.answer(second!.id, true);
  expect(await session.wait()).toMatchObject({ reason: "completed" });
});

test("a tool that waits is run again by each new host, and gets its earlier outcomes", async () => {
  const store = openMemoryStore();
  const sent: unknown[] = [];
  let runs = 0;
  const send = tool("send", (input) => (sent.push(input), "sent"));
  const interview = tool(
    "interview",
    async (_input, { waitFor, callTool }) => {
      runs++;
      const name = await waitFor({ kind: "question", details: { text: "Name?" } });
      await callTool(send, { name: name.answer });
      const pause = await waitFor({ kind: "timer", deadline: Date.now() + 30 });
      const hook = await waitFor({ kind: "webhook", key: "hook" });
      return [name, pause.isExpired, hook.answer];
    },
    { idempotent: true },
  );
  const { session, open, last } = await setUp([call("interview"), done], { name: "s", store, tools: [interview] });
  await session.send("go");
  expect(await session.paused()).toEqual([
    { id: "call_1.1", kind: "question", name: "interview", arguments: {}, details: { text: "Name?" } },
  ]);
  await session.close();
  await answerWait(store, "s", "call_1.1", "Ada");
  const second = await open();
  await until(() => second.status === "waiting" && second.waits[0]?.kind === "webhook");
  await second.close();
  await answerWait(store, "s", "call_1.hook", { paid: null });
  expect(await (await open()).wait()).toMatchObject({ reason: "completed" });
  expect([runs, sent]).toEqual([3, [{ name: "Ada" }]]);
  expect(last().at(-1)).toBe('tool: [{"isExpired":false,"answer":"Ada"},true,{"paid":null}]');
});

test.each([
  ["is not idempotent", {}, ({ waitFor }) => waitFor({ kind: "x" }), "needs a tool that is idempotent"],
  [
    "waits twice at once",
    { idempotent: true },
    ({ waitFor }) => Promise.all([waitFor({ kind: "x" }), waitFor({ kind: "y" })]),
    "one thing at a time",
  ],
  ["poses as an approval", { idempotent: true }, ({ waitFor }) => waitFor({ kind: "approval" }), "session's own kinds"],
  ["gives a Date", { idempotent: true }, ({ waitFor }) => waitFor({ kind: "x", details: new Date() }), "must be JSON"],
  [
    "gives up",
    { idempotent: true },
    ({ waitFor }) => waitFor({ kind: "x", signal: AbortSignal.timeout(40) }),
    "timeout",
  ],
])("a tool that %s gets an error, and leaves no wait", async (_name, traits, act, message) => {
  const { session, last } = await setUp([call("t"), done], {
    tools: [tool("t", (_input, context) => act(context), traits)],
  });
  await session.prompt("go");
  expect([last().at(-1), session.waits]).toEqual([expect.stringContaining(message), []]);
});

test("a wait inside a tool that cannot be run again ends with its host", async () => {
  const store = openMemoryStore();
  const paid: unknown[] = [];
  const cell = tool("cell", (_input, { callTool }) =>
    callTool(
      tool("pay", () => paid.push(1)),
      {},
    ),
  );
  const approve = ({ name }) => name === "cell" || later();
  const { session, open, last } = await setUp([call("cell"), done], { name: "s", store, tools: [cell], approve });
  await session.send("go");
  expect(await session.paused()).toMatchObject([{ name: "pay" }]);
  expect(await (await open()).wait()).toMatchObject({ reason: "completed" });
  expect([paid, last().at(-1)]).toEqual([[], expect.stringContaining("outcome unknown")]);
});

test("an idle runner is let go, and the next message starts another", async () => {
  const { session, runner, last } = await setUp([done, done], { idleRunnerMs: 20 });
  await session.prompt("one");
  await until(() => runner.live() === 0);
  await session.prompt("two");
  expect([runner.starts(), last().filter((line) => line.startsWith("user"))]).toEqual([2, ["user: one", "user: two"]]);
});

test("a runner that cannot be replaced is kept through a wait", async () => {
  const runner = { ...localRunner(), isIrreplaceable: true };
  const { session, paid } = await waitingToPay({ runner, idleRunnerMs: 1 });
  await session.answer("call_1", true);
  await session.wait();
  expect([paid.length, runner.starts(), runner.live()]).toEqual([1, 1, 1]);
});
