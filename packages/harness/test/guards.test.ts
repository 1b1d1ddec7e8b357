import { guard, httpUpstream } from "@fairlead/llm-sse-bridge";
import { expect, test } from "vitest";
import { openHarness } from "../src/index.ts";
import { ask, call, setUp } from "./support/set-up.ts";

test("an upstream of the caller's answers, so its budget holds", async () => {
  const { base, requests } = await setUp(() => call("bash", { command: "true" }));
  const { baseUrl, apiKey, ...rest } = base;
  const upstream = guard(httpUpstream({ api: "openai-chat", baseUrl, apiKey }), { maxRequests: 2 });
  const result = await ask({ ...rest, upstream, maxTurns: 5 });
  expect([requests.length, result.reason]).toEqual([2, expect.not.stringMatching(/completed|max_turns/)]);
  await expect(openHarness({ ...rest, upstream, model: "anthropic/m" })).rejects.toThrow("upstream speaks openai-chat");
});

test.each(["aprove", "onApprove", "hiden", "readonly"])("the misspelt option %s is refused", async (name) => {
  const { base } = await setUp();
  await expect(openHarness({ ...base, [name]: [] })).rejects.toThrow(`no option "${name}"`);
});
