import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import {
  deleteSession,
  describeSession,
  forkSession,
  listSessions,
  readSpending,
  subagentTool,
  watchSession,
} from "../src/host.ts";
import { call, setUp, tool } from "./support/harness.ts";

const delegating = ({ history }) => (history.at(-1).text === "delegate" ? call("task", { prompt: "go" }) : "done");
const never = (_request, { signal }) => once(signal, "abort").then(() => "");
const usage = { inputTokens: 900, outputTokens: 100 };
const model = { id: "scripted", maxOutputTokens: 1000, price: { input: 1000, output: 1000 } };

test("an owner is kept, inherited and listed, and no other can open the session", async () => {
  const store = openMemoryStore();
  const { session, open } = await setUp(delegating, { store, tools: [subagentTool()], name: "old" });
  await session.prompt("hi");
  await open({ name: "s", owner: "ada" });
  const again = await open({ name: "s" });
  await again.prompt("delegate");
  await expect(open({ name: "s", owner: "bo" })).rejects.toMatchObject({ code: "name_taken" });
  await expect(open({ owner: "" })).rejects.toThrow("owner");
  expect(again.status).toBe("idle");
  await open({ name: "old", owner: "ada/" });
  await forkSession(store, "s", "fork");
  await forkSession(store, "old", "early", { at: 1 });
  const names = async (owner: string) => (await listSessions(store, { owner })).map(({ name }) => name);
  expect(await Promise.all(["ada", "ada/", "bo"].map(names))).toEqual([["fork", "s"], ["early", "old"], []]);
  expect((await describeSession(store, "s.call_1"))?.owner).toBe("ada");

  // As after a removal that was killed halfway.
  await store.delete("session/early");
  await open({ name: "early", owner: "bo" });
  expect(await names("ada/")).toEqual(["old"]);
  for (const name of ["s", "fork", "old", "early"]) await deleteSession(store, name);
  expect((await store.list()).filter(({ name }) => !name.startsWith("removed/"))).toHaveLength(1);
});

test("sessions on several stores spend one budget, and pass it by one call at most", async () => {
  const path = join(tempDir(), "store");
  const stores = await Promise.all([1, 2, 3].map(() => openSqliteStore({ path, durability: "process" })));
  for (const store of stores) onTestFinished(() => store.close());
  let period = "january";
  const options = { owner: "ada", model, tools: [tool("step", () => "ok")], maxTurns: 50 };
  const ownerBudget = { maxCost: 7.5, period: () => period };
  const { open, model: provider } = await setUp(() => ({ ...call("step"), usage }), { ...options, ownerBudget });
  const sessions = await Promise.all([...stores, ...stores].map((store) => open({ store })));
  const results = await Promise.all(sessions.map((session) => session.prompt("go")));
  expect(new Set(results.map(({ reason }) => reason))).toEqual(new Set(["budget"]));
  expect(provider.requests).toHaveLength(8);
  expect(await readSpending(stores[0]!, "ada", { period })).toEqual({ requests: 8, tokens: 8000, cost: 8 });

  expect(await (await open({ store: stores[1] })).prompt("go")).toMatchObject({ reason: "budget", turns: 0 });
  expect(await (await open({ store: stores[1], owner: "bo" })).prompt("go")).toMatchObject({ turns: 8 });
  period = "february";
  expect(await sessions[0]!.prompt("go")).toMatchObject({ turns: 8 });
});

test("a child spends from the budget, and a call whose host is gone is charged in full and holds up no other", async () => {
  const store = openMemoryStore();
  const hang = Promise.withResolvers<string>();
  onTestFinished(() => hang.resolve(""));
  const script = (request) => (request.history.at(-1).text === "hang" ? hang.promise : delegating(request));
  const options = { store, owner: "ada", model, tools: [subagentTool()], ownerBudget: { maxTotalTokens: 1e6 } };
  const { session, open, model: provider } = await setUp(script, options);
  await session.prompt("delegate");
  const before = await readSpending(store, "ada");
  expect(before.requests).toBe(3);

  await (await open({ name: "lost" })).send("hang");
  await until(() => provider.requests.length === 4);
  const tight = await open({ ownerBudget: { maxTotalTokens: before.tokens + 1000 } });
  const result = tight.prompt("go");
  // The account as a kill would leave it.
  const [account] = await store.list({ prefix: "budget/" });
  const copy = openMemoryStore();
  await using log = await copy.openLog(account!.name);
  await log.appendAll([], { cursor: account!.cursor }).finally(() => log.close());
  expect((await readSpending(copy, "ada")).tokens).toBeGreaterThan(before.tokens + 1000);
  const next = await open({ store: copy, ownerBudget: { maxTotalTokens: before.tokens + 1000 } });
  expect(await next.prompt("go")).toMatchObject({ reason: "budget" });

  expect(provider.requests).toHaveLength(4);
  hang.resolve("short");
  expect(await result).toMatchObject({ reason: "completed" });
});

test("deployments that cut off calls, which the provider bills in full, pass a budget by one call at most", async () => {
  const store = openMemoryStore();
  const options = { store, name: "s", owner: "ada", model, ownerBudget: { maxTotalTokens: 2500 } };
  let { session, open, model: provider } = await setUp(never, options);
  await session.send("go");
  for (let calls = 1; session.status !== "idle"; calls++) {
    await until(() => provider.requests.length === calls || session.status === "idle");
    await session.close({ graceMs: calls % 2 ? 0 : 60_000 });
    if (calls > 4) break;
    session = await open({});
  }
  // Each may have cost its input and 1,000 tokens of output.
  expect(provider.requests).toHaveLength(3);
  expect((await readSpending(store, "ada")).tokens).toBeGreaterThan(3000);
});

test("a call that the user stops is charged what the session's own guard charges, and not a whole reply", async () => {
  const store = openMemoryStore();
  const { session, model: provider } = await setUp(never, { store, owner: "ada", model, ownerBudget: { maxCost: 9 } });
  await session.send("go");
  await until(() => provider.requests.length === 1);
  await session.abort();
  const cost = await until(async () => (await readSpending(store, "ada")).cost);
  const own = await until(async () => (await describeSession(store, session.name))?.usage.cost);
  // The two estimates are taken a moment apart, so one may have a second's output more.
  expect(Math.abs(cost - own)).toBeLessThan(0.11);
});

test("the first stored form of an index and an account is understood", async () => {
  const store = openMemoryStore();
  const logs = JSON.parse(readFileSync(join(import.meta.dirname, "fixtures/owners-format-1.json"), "utf8"));
  for (const [name, cursor] of Object.entries(logs)) {
    await using log = await store.openLog(name);
    if (cursor) await log.appendAll([], { cursor });
  }
  expect(await listSessions(store, { owner: "ada" })).toMatchObject([{ name: "s", owner: "ada" }]);
  expect(await readSpending(store, "ada")).toEqual({ requests: 3, tokens: 1500, cost: 2 });
});

test("a budget that cannot be kept is refused", async () => {
  const { open } = await setUp([]);
  await expect(open({ ownerBudget: { maxRequests: 1 } })).rejects.toThrow("an owner");
  await expect(open({ owner: "ada", ownerBudget: { maxCost: 1 } })).rejects.toThrow("price");
  await expect(open({ owner: "ada", ownerBudget: { maxTokens: 1 } as never })).rejects.toThrow("maxTokens");
});

test("a watcher that comes before the session gets the host's own events, live ones too, in their order", async () => {
  const store = openMemoryStore();
  const watched = (async () => {
    const seen: unknown[] = [];
    for await (const event of watchSession(store, "s")) if (seen.push(event) && event.type === "result") break;
    return seen;
  })();
  const tools = [tool("talk", (_input, { progress }) => progress("working"))];
  const { session, events } = await setUp([call("talk"), "one two three"], { store, name: "s", tools });
  await session.prompt("go");
  expect(await watched).toEqual(events);
  expect(events.map(({ type }) => type)).toEqual(expect.arrayContaining(["text_delta", "tool_output"]));
});

test("the claim of a killed host is lost, even once its session's name is in use again", async () => {
  const store = openMemoryStore();
  const hang = Promise.withResolvers<string>();
  onTestFinished(() => hang.resolve(""));
  const options = { store, name: "s", owner: "ada", model, ownerBudget: { maxTotalTokens: 1000 } };
  const { session, open, model: provider } = await setUp(() => hang.promise, options);
  await session.send("hang");
  await until(() => provider.requests.length === 1);
  const [account] = await store.list({ prefix: "budget/" });
  await session.close();
  await deleteSession(store, "s");
  // The account as a kill would have left it.
  await using log = await store.openLog(account!.name);
  await log.appendAll([], { cursor: account!.cursor }).finally(() => log.close());

  const again = await open({});
  expect((await readSpending(store, "ada")).tokens).toBeGreaterThan(1000);
  expect(await again.prompt("go")).toMatchObject({ reason: "budget" });
});

test("a fork whose name is taken meanwhile leaves that session's host alone", async () => {
  const store = openMemoryStore();
  const { open } = await setUp(() => "done", { store, name: "s", owner: "ada" });
  const rival = Promise.withResolvers<Awaited<ReturnType<typeof open>>>();
  const prepare = async () => rival.resolve(await open({ name: "new", owner: "bo" }));
  await expect(forkSession(store, "s", "new", { prepare })).rejects.toMatchObject({ code: "name_taken" });
  expect(await (await rival.promise).prompt("go")).toMatchObject({ reason: "completed" });
});
