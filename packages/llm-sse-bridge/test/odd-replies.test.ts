import * as fc from "fast-check";
import { expect, test } from "vitest";
import { APIS, ask, canned, relay, scripted } from "./support.ts";

const chunk = (choice: object) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;

/** What the host makes of these pieces of content, and what a client makes of what it is sent. */
async function read(pieces: string[], finish_reason?: string) {
  const events = [...pieces.map((content) => chunk({ delta: { content } })), chunk({ delta: {}, finish_reason })];
  const whole = JSON.stringify({ choices: [{ message: { content: pieces.join("") }, finish_reason }] });
  const streamed = await relay(canned("openai-chat", [...events, "data: [DONE]\n\n"]));
  const { reply } = await relay(
    canned("openai-chat", [whole], "application/json"),
    ask("openai-chat", { stream: false }),
  );
  const choices = Array.from(streamed.text.matchAll(/^data: (\{.*)/gm), ([, json]) => JSON.parse(json!).choices[0]);
  const sent = (field: string) => choices.map(({ delta }) => delta[field] ?? "").join("");
  for (const { reasoning, text } of [streamed.reply, reply])
    expect([reasoning, text]).toEqual([sent("reasoning_content"), sent("content")]);
  expect(streamed.reply.stopReason).toBe(reply.stopReason);
  return { ...reply, finishReasons: choices.flatMap((choice) => choice.finish_reason ?? []) };
}

test.each([
  ["\n<think>a < b</think>\n\nSo <think>x</think>", "a < b", "So <think>x</think>"],
  ["<think>cut off </thi", "cut off </thi", ""],
  ["<thought>a</think>b</thought>So", "a</think>b", "So"],
  ["[THINK]a[0][/THINK]So", "a[0]", "So"],
  ["[TH", "", "[TH"],
  ["Use <think>x</think>", "", "Use <think>x</think>"],
  [" <thin", "", " <thin"],
  ["<thing>", "", "<thing>"],
])("%j has the reasoning %j, however it is split", async (content, reasoning, text) => {
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 12 }), fc.boolean(), async (size, hasReason) => {
    const pieces = content.match(new RegExp(`[^]{1,${size}}`, "g"))!;
    expect(await read(pieces, hasReason ? "stop" : undefined)).toMatchObject({ reasoning, text });
  });
  await fc.assert(property, { numRuns: 25 });
});

test.each([
  ["eos", "stop"],
  ["eos_token", "stop"],
  ["STOP", "stop"],
  ["max_tokens", "length"],
])("the finish reason %s is %s", async (given, meant) => {
  expect(await read(["a"], given)).toMatchObject({ stopReason: meant, finishReasons: [meant] });
});

test.each(APIS)("%s: arguments count as cut off only if they may be", async (api) => {
  const cases = {
    '{"a":"\\d"}': "tool_calls",
    '{"a":"\t"}': "tool_calls",
    '{"a":"b" c"}': "length",
    '{"a":{"b":1}': "length",
    '{"a":"f() {}': "length",
    '{"a":"\\d': "length",
  };
  for (const [text, stopReason] of Object.entries(cases)) {
    const { upstream } = await scripted(api, [{ toolCalls: [{ name: "f", arguments: text }] }]);
    expect((await relay(upstream)).reply).toMatchObject({
      stopReason,
      toolCalls: [{ arguments: text, valid: false }],
    });
  }
});
