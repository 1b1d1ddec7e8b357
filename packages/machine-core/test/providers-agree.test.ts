// The bridge and the pool may not import each other. This package uses both, so it holds them to the same readings.
import { type BridgeError, httpUpstream, observe, type Usage } from "@fairlead/llm-sse-bridge";
import { type Step, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createPool } from "@fairlead/primed-pool";
import { openaiRuntime } from "@fairlead/primed-pool/openai";
import { expect, onTestFinished, test } from "vitest";

/** Gives one answer of a provider to both. */
async function askBoth(step: Step) {
  const model = await startScriptedModel({ script: () => step });
  const endpoint = { baseUrl: model.baseUrl, apiKey: "dummy" };
  const pool = createPool({ runtime: openaiRuntime({ model: "mock", ...endpoint }) });
  onTestFinished(() => pool.close().then(model.close));
  const bridge = Promise.withResolvers<BridgeError | Usage>();
  const upstream = observe(httpUpstream({ api: "openai-chat", ...endpoint }), {
    onReply: ({ usage }) => bridge.resolve(usage),
    onFailure: bridge.resolve,
  });
  const response = await upstream.call({ body: { model: "mock", messages: [{ role: "user", content: "Hi" }] } });
  await Array.fromAsync(response.body);
  const decided = await pool
    .decide({ key: "k", instructions: "Greet" }, { input: "Hi" })
    .catch((error: unknown) => error);
  return { bridge: await bridge.promise, pool: decided };
}

test.each<[number, boolean, { message?: string; code?: string; advice?: string }]>([
  [400, false, {}],
  [401, false, {}],
  [402, false, {}],
  [404, false, {}],
  [408, true, {}],
  [409, true, {}],
  [429, true, {}],
  [429, false, { code: "insufficient_quota" }],
  [429, false, { message: "Request too large for this model" }],
  [498, true, { code: "capacity_exceeded" }],
  [500, true, {}],
  [501, false, {}],
  [503, true, {}],
  [529, true, {}],
  [500, false, { advice: "false" }],
  [400, true, { advice: "true" }],
  [500, true, { advice: "perhaps" }],
])("status %i is retryable for both: %s %j", async (status, retryable, { advice, ...error }) => {
  const seen = await askBoth({ error: { status, ...error }, headers: advice ? { "x-should-retry": advice } : {} });
  expect(seen).toMatchObject({ bridge: { status, retryable }, pool: { status, retryable } });
});

test("both read the cache counts of a compatible server", async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 5, prompt_cache_hit_tokens: 80 };
  const choices = [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: "Hello" } }];
  expect(await askBoth({ error: { status: 200, body: JSON.stringify({ choices, usage }) } })).toMatchObject({
    bridge: { inputTokens: 20, outputTokens: 5, cacheReadTokens: 80 },
    pool: { tokens: { input: 20, output: 5, cacheRead: 80 } },
  });
});
