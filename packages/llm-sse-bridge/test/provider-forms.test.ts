import { expect, test } from "vitest";
import { type Api, functionUpstream, guard, readReply } from "../src/index.ts";
import { ask, canned, relay, scripted } from "./support.ts";

const INPUT = '{"n":1e999,"list":[-1e999,null]}';
const WITH_INFINITY: [Api, string][] = [
  ["anthropic-messages", `{"content":[{"type":"tool_use","id":"a","name":"f","input":${INPUT}}]}`],
  ["openai-chat", `{"choices":[{"message":{"tool_calls":[{"function":{"name":"f","arguments":${INPUT}}}]}}]}`],
  ["openai-responses", `{"output":[{"type":"function_call","call_id":"a","name":"f","arguments":${INPUT}}]}`],
];

test.each(WITH_INFINITY)("%s: a number too large for JSON never turns into null", async (api, json) => {
  const sources = [
    canned(api, [json], "application/json"),
    functionUpstream({ api, complete: () => JSON.parse(json) }),
  ];
  for (const source of sources) {
    const streamed = await relay(source);
    const whole = ask(api, { stream: false });
    const results = [streamed, await relay(source, whole), await relay(canned(api, [streamed.text]), whole)];
    for (const { reply, text } of results) {
      expect([reply.toolCalls[0]!.arguments, text]).toEqual([INPUT, expect.stringContaining("[-1e999,null]")]);
    }
  }
});

test.each(WITH_INFINITY)("%s: a long id keeps its digits, however the reply is rewritten", async (api, template) => {
  const input = '{"id":1234567890123456789,"rate":0.1}';
  const source = canned(api, [template.replace(INPUT, input)], "application/json");
  const streamed = await relay(source);
  const whole = ask(api, { stream: false });
  for (const { reply, text } of [
    streamed,
    await relay(source, whole),
    await relay(canned(api, [streamed.text]), whole),
  ]) {
    expect([reply.toolCalls[0]!.arguments, text]).toEqual([input, expect.stringContaining("1234567890123456789")]);
    expect(readReply(api, reply.native).toolCalls[0]!.arguments).toBe(input);
  }
});

test.each<[Api, string, string]>([
  ["openai-responses", "max_output_tokens", '"incomplete"'],
  ["openai-chat", "max_tokens", '"length"'],
  ["anthropic-messages", "max_tokens", '"max_tokens"'],
])("%s: a reply that stopped at its limit is cut off, whatever the server calls it", async (api, field, word) => {
  const { upstream } = await scripted(api, () => ({ text: "Half an", usage: { inputTokens: 5, outputTokens: 16 } }));
  for (const stream of [true, false]) {
    for (const limit of [15, 16, 17]) {
      const usage = stream && api === "openai-chat" && { stream_options: { include_usage: true } };
      const { reply, text } = await relay(upstream, ask(api, { stream, [field]: limit, ...usage }));
      expect([reply.stopReason, text.includes(word)]).toEqual(limit === 16 ? ["length", true] : ["stop", false]);
    }
  }
});

test.each([
  [{ type: "insufficient_quota", code: "credit_balance_exhausted" }, "quota_exhausted"],
  [{ type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } }, "quota_exhausted"],
  [{ code: "rate_limit_exceeded", message: "Request too large for m on tokens per min (TPM)" }, "provider_error"],
])("a 429 with %j is not retried", async (error, code) => {
  const { upstream } = await scripted("openai-chat", [{ error: { status: 429, body: JSON.stringify({ error }) } }]);
  expect((await relay(upstream)).error).toMatchObject({ code, retryable: false });
});

test("commentary is a reply's text only until there is an answer", () => {
  const said = (phase: string) => ({ type: "message", phase, content: [{ type: "output_text", text: phase }] });
  const textOf = (...phases: string[]) => readReply("openai-responses", { output: phases.map(said) }).text;
  expect([textOf("commentary", "final_answer"), textOf("commentary")]).toEqual(["final_answer", "commentary"]);
});

test.each([
  [{ inputTokens: 100 }, 100 + 20],
  [{ inputTokens: 1, cacheReadTokens: 100 }, 101 * 5 + 100],
  [{ inputTokens: 201 }, 201 * 7 + 140],
])("a call of %j is charged at its own tier", async (input, millionths) => {
  const { upstream } = await scripted("openai-chat", [{ text: "ok", usage: { ...input, outputTokens: 10 } }]);
  const tier = (inputTokensAbove: number, rate: number) => ({ inputTokensAbove, input: rate, output: rate * 2 });
  const guarded = guard(upstream, { maxCost: 1, price: { input: 1, output: 2, tiers: [tier(100, 5), tier(200, 7)] } });
  await relay(guarded);
  expect(guarded.spent.cost).toBe(millionths / 1e6);
  expect(() => guard(upstream, { price: { input: 1, output: 2, tiers: [tier(100, -1)] } })).toThrow("tiers[0].input");
});

const addition = (definition: object) => ({ type: "tool_addition", tool: { type: "tool_definition", definition } });
const holding = (block: object) => ({ messages: [{ role: "user", content: [block] }] });

test.each<[Api, string, (tool: object) => object]>([
  ["openai-responses", "additional_tools", (tool) => ({ input: [{ type: "additional_tools", tools: [tool] }] })],
  ["openai-responses", "tool_search_output", (tool) => ({ input: [{ type: "tool_search_output", tools: [tool] }] })],
  ["anthropic-messages", "tool_addition", (tool) => holding(addition(tool))],
  ["anthropic-messages", "compaction", (tool) => holding({ type: "compaction", tool_changes: [addition(tool)] })],
])("%s: a tool offered in %s is checked like any other", async (api, _place, offering) => {
  const { upstream, model } = await scripted(api, () => "ok");
  const hosted = await relay(upstream, ask(api, offering({ type: "web_search_20250305", name: "web_search" })));
  expect([hosted.error?.code, model.requests]).toEqual(["hosted_tool_refused", []]);
  await relay(upstream, ask(api, offering({ type: "custom", name: "own" })));
  expect(model.requests[0]!.tools).toEqual(["own"]);
});
