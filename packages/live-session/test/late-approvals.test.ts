// A call that has waited meets a later release of its program, with other rules or other tools.
import { openMemoryStore } from "@fairlead/durable-outbox";
import { describe, expect, test } from "vitest";
import { answerWait, readSession, subagentTool } from "../src/host.ts";
import { piAgent } from "../src/pi.ts";
import { ownAgent, toolLoop } from "./support/agents.ts";
import { call, localRunner, setUp, tool } from "./support/harness.ts";

const later = () => ({ wait: true }) as const;
const takes = (name: string) => ({ inputSchema: { type: "object", properties: { [name]: {} }, required: [name] } });

describe.each([
  ["pi", () => piAgent()],
  ["an agent of one's own", () => ownAgent(toolLoop)],
])("with %s", (_, agent) => {
  async function waiting(first: unknown = call("refund", { amount: 5 })) {
    const ran: unknown[] = [];
    const make = (name: string, argument = "amount") =>
      tool(name, (input) => (ran.push(input), "refunded"), { ...takes(argument), parallel: true });
    const store = openMemoryStore();
    const options = { name: "s", store, runner: localRunner(agent()), approve: later, submit: false };
    const rig = await setUp([first, "done"], { ...options, tools: [make("refund"), make("note")] });
    await rig.session.send("go");
    await rig.session.paused();
    const events = async () =>
      (await Array.fromAsync(readSession(store, "s"))).filter(({ type }) => /^tool_|warning/.test(type));
    async function answerAndResume(answer: unknown, release: object) {
      await rig.session.close();
      await answerWait(store, "s", "call_1", answer);
      expect(await (await rig.open(release)).wait()).toMatchObject({ reason: "completed" });
    }
    return { ...rig, ran, make, events, answerAndResume };
  }

  test.each([
    ["refuses", () => "no more refunds", "no more refunds", 0],
    ["throws", () => Promise.reject(new Error("policy is down")), "policy is down", 0],
    ["says to wait again", later, "refunded", 1],
    ["allows it", () => true, "refunded", 1],
  ])("after the wait, approve is asked again, and %s", async (_, verdict, told, runs) => {
    const { ran, last, answerAndResume } = await waiting();
    const asked: unknown[] = [];
    await answerAndResume(true, { approve: (request) => (asked.push(request), verdict()) });
    expect(asked).toEqual([{ callId: "call_1", name: "refund", arguments: { amount: 5 }, isApproved: true }]);
    expect([last().at(-1), ran.length]).toEqual([expect.stringContaining(told), runs]);
  });

  test("a refusal stands, though the rules would now allow the call", async () => {
    const { ran, last, answerAndResume } = await waiting();
    await answerAndResume("not this one", { approve: () => true });
    expect([last().at(-1), ran]).toEqual([expect.stringContaining("not this one"), []]);
  });

  test.each([
    ["was removed", () => []],
    ["was renamed", (make) => [make("issue_refund")]],
    ["takes other arguments", (make) => [make("refund", "cents")]],
  ])("a call whose tool %s gets an error result", async (_, tools) => {
    const { ran, make, events, answerAndResume } = await waiting();
    await answerAndResume(true, { tools: tools(make) });
    expect(await events()).toMatchObject([
      { type: "tool_call", callId: "call_1", name: "refund", arguments: { amount: 5 } },
      { type: "tool_result", callId: "call_1", isError: true, outcome: "not_run" },
    ]);
    expect(ran).toEqual([]);
  });

  test("no one need answer for a call whose tool has gone", async () => {
    const toolCalls = ["refund", "note"].map((name) => ({ name, arguments: { amount: 5 } }));
    const { ran, make, events, answerAndResume } = await waiting({ toolCalls });
    await answerAndResume(true, { tools: [make("refund")] });
    expect(await events()).toContainEqual(expect.objectContaining({ callId: "call_2", outcome: "not_run" }));
    expect(ran).toHaveLength(1);
  });
});

test("the rules of a host that stays open are asked again too, for a sub-agent's call as well", async () => {
  const ran: unknown[] = [];
  let isFrozen = false;
  const script = ({ history }) => {
    if (history.some(({ role }) => role === "tool")) return call("submit", { answer: history.at(-1).text });
    return history.some(({ text }) => text === "pay up") ? call("pay") : call("task", { prompt: "pay up" });
  };
  const { session } = await setUp(script, {
    tools: [tool("pay", () => ran.push(1)), subagentTool()],
    approve: ({ name }) => name === "task" || (isFrozen ? "payments are frozen" : { wait: true }),
  });
  await session.send("go");
  const [wait] = await session.paused();
  isFrozen = true;
  await session.answer(wait!.id, true);
  expect([(await session.wait())?.answer, ran]).toEqual([expect.stringContaining("payments are frozen"), []]);
});

test("an answer does not reach a later call that the provider gave the same id", async () => {
  const paid: unknown[] = [];
  const pay = { toolCalls: [{ id: "call_0", name: "pay", arguments: { amount: 5 } }] };
  const store = openMemoryStore();
  const tools = [tool("pay", (input) => paid.push(input))];
  const { session, open } = await setUp([pay, pay, "done"], { name: "s", store, tools, approve: later });
  await session.send("go");
  const [first] = await session.paused();
  await session.close();
  for (const _ of ["the answer", "its repeat"]) {
    await answerWait(store, "s", first!.id, true);
    const resumed = await open();
    expect([await resumed.paused(), paid.length]).toMatchObject([[{ id: "call_2" }], 1]);
    await resumed.close();
  }
});
