import { functionUpstream } from "@fairlead/llm-sse-bridge";
import { expect, test } from "vitest";
import { APIS, call, setUp, tool } from "./support/harness.ts";

test.each(APIS)("%s: malformed arguments are not run, and the model is told the fault", async (api) => {
  const ran: unknown[] = [];
  const tools = [tool("note", (input) => ran.push(input))];
  const script = [
    call("note", '{"path":"C:\\new\\dir"}'),
    call("note", '{"text":"a\tb"}'),
    call("note", '{"text":"a "b" c"}'),
    "done",
  ];
  const { session, last } = await setUp(script, { api, tools });
  expect(await session.prompt("Go")).toMatchObject({ reason: "completed" });
  expect(ran).toEqual([]);
  expect(last().join()).toMatch(/Bad escaped character[^]*Bad control character[^]*after property value/);
  expect(last().join()).not.toContain("token limit");
});

test("a 402 is retried if it names a wait, and otherwise ends the run", async () => {
  const refusal = { error: { status: 402, message: "Insufficient credits" } };
  const { session, model } = await setUp([{ ...refusal, headers: { "retry-after": "0" } }, "done", refusal]);
  expect(await session.prompt("Go")).toMatchObject({ reason: "completed", answer: "done" });
  expect(await session.prompt("Again")).toMatchObject({
    reason: "error",
    error: expect.stringContaining("add credit"),
  });
  expect(model.requests).toHaveLength(3);
});

test("a paused turn goes on", async () => {
  const [api, reasons] = ["anthropic-messages", ["pause_turn", "pause_turn", "end_turn"]] as const;
  let turn = 0;
  const complete = () => ({ stop_reason: reasons[turn], content: [{ type: "text", text: `part ${++turn}` }] });
  const { session } = await setUp([], { api, upstream: functionUpstream({ api, complete }) });
  expect(await session.prompt("Go")).toMatchObject({ reason: "completed", answer: "part 3", turns: 3 });
});
