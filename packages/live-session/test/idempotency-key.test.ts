import { openMemoryStore } from "@fairlead/durable-outbox";
import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { deleteSession, forkSession, subagentTool, undoSession } from "../src/host.ts";
import { call, setUp, tool } from "./support/harness.ts";

test("a call keeps its key when another host runs it again, and so does a call that it makes", async () => {
  const keys: string[] = [];
  const hangOnce = async (_input, { idempotencyKey, signal }) => {
    if (keys.push(idempotencyKey) === 2) await until(() => signal.aborted);
  };
  const inner = tool("inner", hangOnce, { idempotent: true });
  const relay = (_input, { idempotencyKey, callTool }) => keys.push(idempotencyKey) && callTool(inner, {});
  const tools = [tool("charge", relay, { idempotent: true })];
  const script = ({ history }) => (history.at(-1).role === "user" ? call("charge") : "done");
  const { session, open, events } = await setUp(script, { store: openMemoryStore(), name: "s", tools });
  await session.send("go");
  await until(() => keys.length === 2);
  expect(await (await open()).wait()).toMatchObject({ reason: "completed" });
  expect(keys.slice(2)).toEqual(keys.slice(0, 2));
  expect(keys[0]).toMatch(/^[0-9a-f]{32}$/);
  expect(keys[0]).not.toBe(keys[1]);
  expect(events.filter((event) => "nonce" in event)).toEqual([]);
});

test("no other call has it: not after an undo, in a child, a fork or another store, or under a reused name", async () => {
  const keys: string[] = [];
  const tools = [tool("charge", (_input, { idempotencyKey }) => void keys.push(idempotencyKey)), subagentTool()];
  const script = ({ history }) => {
    const { role, text } = history.at(-1);
    if (role !== "user") return "done";
    return text === "delegate" ? call(tools[1]!.name, { prompt: "go" }) : call("charge");
  };
  const store = openMemoryStore();
  const { session, open } = await setUp(script, { store, name: "s", tools });
  for (const message of ["go", "go", "delegate"]) await session.prompt(message);
  for (const name of ["a", "b"]) await forkSession(store, "s", name);
  await undoSession(store, "s");
  for (const name of ["s", "a", "b", "other"]) await (await open({ name })).prompt("go");
  await (await open({ store: openMemoryStore() })).prompt("go");
  await deleteSession(store, "s");
  await (await open()).prompt("go");
  expect([keys.length, new Set(keys).size]).toEqual([9, 9]);
});
