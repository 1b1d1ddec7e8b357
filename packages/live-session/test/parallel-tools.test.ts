import { setImmediate as tick } from "node:timers/promises";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { piAgent } from "../src/pi.ts";
import { ownAgent, toolLoop } from "./support/agents.ts";
import { call, localRunner, setUp, slowTool, tool } from "./support/harness.ts";

const calls = (...names: string[]) => ({ toolCalls: names.map((name, n) => ({ name, arguments: { n } })) });

describe.each([
  ["pi", () => piAgent()],
  ["an agent that passes all calls on at once", () => ownAgent(toolLoop)],
])("%s", (_name, agent) => {
  test("parallel calls overlap up to the limit, and any other runs alone and in its place", async () => {
    const [look, fetch, write] = [
      slowTool("look", { readOnly: true }),
      slowTool("fetch", { parallel: true }),
      slowTool("write"),
    ];
    const script = [calls("look", "fetch", "look", "write", "write", "look"), "done"];
    const options = { runner: localRunner(agent()), tools: [look, fetch, write], maxParallelToolCalls: 2 };
    const { session, last, eventsOf } = await setUp(script, options);
    const result = session.prompt("go");
    const started = () => [...look.calls, ...fetch.calls, ...write.calls];
    // Each step says how many calls have started, and which one then ends.
    for (const [count, id] of [
      [2, 2],
      [3, 3],
      [3, 1],
      [4, 4],
      [5, 5],
      [6, 6],
    ]) {
      await until(() => started().length >= count!);
      await session.ping();
      expect(eventsOf("tool_call")).toHaveLength(count!);
      started()
        .find(({ callId }) => callId === `call_${id}`)!
        .release(`result ${id}`);
    }
    await result;
    expect(last().slice(2)).toEqual([1, 2, 3, 4, 5, 6].map((id) => `tool: result ${id}`));
  });

  test("a reply may have more calls than a channel takes at once", async () => {
    const look = tool("look", ({ n }) => tick(String(n)), { readOnly: true });
    const script = [calls(...Array(300).fill("look")), "done"];
    const { session, last } = await setUp(script, { runner: localRunner(agent()), tools: [look] });
    await session.prompt("go");
    expect(last().slice(2)).toEqual(Array.from({ length: 300 }, (_, n) => `tool: ${n}`));
  });
});

test("an abort stops the running calls, and the waiting ones never start", async () => {
  const [look, write] = [slowTool("look", { readOnly: true }), slowTool("write")];
  const { session, last } = await setUp([calls("look", "look", "write"), "next"], { tools: [look, write] });
  const result = session.prompt("go");
  await until(() => look.calls[1]);
  await session.abort();
  expect([(await result).reason, look.calls.map(({ signal }) => signal.aborted), write.calls]).toEqual([
    "aborted",
    [true, true],
    [],
  ]);
  await session.prompt("again");
  expect(last().slice(2, 5)).toEqual(Array(3).fill("tool: cancelled by user"));
});

test("after the host's death a read-only call is run again, and one that is only parallel is not", async () => {
  const [look, fetch] = [slowTool("look", { readOnly: true }), slowTool("fetch", { parallel: true })];
  const options = { store: openMemoryStore(), name: "s", tools: [look, fetch] };
  const { session, open, last } = await setUp([calls("look", "fetch"), "done"], options);
  await session.send("go");
  await until(() => look.calls[0] && fetch.calls[0]);
  const next = await open();
  (await until(() => look.calls[1])).release("seen");
  await next.wait();
  expect([fetch.calls.length, ...last().slice(2)]).toEqual([
    1,
    "tool: seen",
    expect.stringContaining("outcome unknown"),
  ]);
});

test("approve gets the call's id, and the same id from the next host", async () => {
  const asked: string[] = [];
  const approve = ({ callId }) => (asked.push(callId) === 1 ? new Promise<boolean>(() => {}) : true);
  const options = { store: openMemoryStore(), name: "s", tools: [tool("a", (_input, { callId }) => callId)], approve };
  const { session, open, last, eventsOf } = await setUp([call("a"), "done"], options);
  await session.send("go");
  await until(() => asked[0]);
  await (await open()).wait();
  expect([...asked, eventsOf("tool_call")[0]!.callId, last().at(-1)]).toEqual([
    "call_1",
    "call_1",
    "call_1",
    "tool: call_1",
  ]);
});

test("an id that approve has seen is never given to another call", async () => {
  const asked: string[] = [];
  const approve = ({ callId }) => (asked.push(callId) === 1 ? new Promise<boolean>(() => {}) : true);
  const { session } = await setUp([call("a", { n: 1 }), call("a", { n: 2 }), "done"], {
    tools: [tool("a", () => "")],
    approve,
  });
  await session.send("one");
  await until(() => asked[0]);
  await session.abort();
  await session.prompt("two");
  expect(asked).toEqual(["call_1", "call_2"]);
});
