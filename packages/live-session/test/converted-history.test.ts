import { APIS } from "@fairlead/llm-sse-bridge";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { toPiModel } from "../src/pi/apis.ts";
import { loadStreamFn } from "../src/pi/model.ts";

const often = (usual, ...rare) => fc.constantFrom(...Array(30).fill(usual), ...rare);
const turn = fc.record({
  model: often("m", "other"),
  stopReason: often("toolUse", "error"),
  tokens: often(900, 0),
  thinks: fc.boolean(),
  effort: often("low", "high"),
  hasId: often(true, false),
  calls: fc.constantFrom(["same"], ["same"], ["a|fc_1", "b"], []),
  answered: often(9, 1),
  hasImage: often(false, true),
  next: often("nothing", "user", "user", "system", "rewind"),
});
const text = (words) => ({ type: "text", text: words });

function grow(messages, step, { api, provider }) {
  const at = messages.length;
  const usage = { input: step.tokens, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: step.tokens };
  const thinking = { type: "thinking", thinking: "hm", thinkingSignature: `{"type":"reasoning","id":"rs_${at}"}` };
  const content = [
    ...(step.thinks ? [thinking] : []),
    { ...text("On it"), ...(step.hasId && { textSignature: `msg_${at}` }) },
    ...step.calls.map((id) => ({ type: "toolCall", id, name: "work", arguments: { at } })),
  ];
  const { model, stopReason, effort: providerThinkingLevel } = step;
  const shown = [text("ok"), ...(step.hasImage ? [{ type: "image", mimeType: "image/png", data: "AAAA" }] : [])];
  const added = [
    { role: "assistant", api, provider, model, stopReason, providerThinkingLevel, usage, content },
    ...step.calls
      .slice(0, step.answered)
      .map((toolCallId) => ({ role: "toolResult", toolCallId, toolName: "work", content: shown, isError: false })),
    ...(step.next === "user" || step.calls.length === 0 ? [{ role: "user", content: [text("More")] }] : []),
    ...(step.next === "system" ? [{ role: "system", content: "Be brief" }] : []),
  ].map((message) => ({ ...message, timestamp: at }));
  return [...(step.next === "rewind" ? messages.slice(0, 2) : messages), ...added];
}

test.each(APIS)("%s: a request is the same when earlier messages are not converted again", async (api) => {
  const setup = { model: { api }, endpoint: { token: "none", fetch } };
  let reused = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(turn, { minLength: 45, maxLength: 45 }), fc.boolean(), async (turns, isModern) => {
      const compat = { supportsMidConvoSystemMessages: isModern, supportsMidConvoEffort: isModern };
      const profile = { api, id: "m", images: true, reasoning: true, contextWindow: 9000, hints: { compat } };
      const model = toPiModel(profile, { baseUrl: "http://fairlead.invalid", provider: "link" });
      const [once, always] = await Promise.all(
        [false, true].map((mayChangeMessages) => loadStreamFn(setup, { mayChangeMessages })),
      );
      const request = async (streamFn, messages) => {
        let made;
        const onPayload = (body) => {
          made = body;
          throw new Error("Enough");
        };
        expect((await streamFn(model, { messages }, { onPayload, reasoning: "low" }).result()).errorMessage).toBe(
          "Enough",
        );
        return made;
      };
      const toolsAdded = [{ name: "work", description: "Works", parameters: { type: "object", properties: {} } }];
      let messages = [
        { role: "system", content: "Help", toolsAdded, timestamp: 0 },
        { role: "user", content: [text("Go")], timestamp: 1 },
      ];
      for (const step of turns) {
        messages = grow(messages, step, model);
        const made = await request(once, messages);
        expect(JSON.stringify(made)).toBe(JSON.stringify(await request(always, messages)));
        if (Object.isFrozen((made.messages ?? made.input)[10] ?? {})) reused++;
      }
    }),
    { numRuns: 12 },
  );
  expect(reused).toBeGreaterThan(20);
});
