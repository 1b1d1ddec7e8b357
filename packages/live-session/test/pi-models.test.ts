import { functionUpstream } from "@fairlead/llm-sse-bridge";
import { expect, test } from "vitest";
import { lookUpModel } from "../src/pi-models.ts";
import { setUp } from "./support/harness.ts";

test("a known model brings its window and price, and a session is charged by them", async () => {
  const model = await lookUpModel({ api: "openai-chat", id: "gpt-5" });
  expect(model).toMatchObject({ id: "gpt-5", reasoning: true, maxOutputTokens: 32_000, hints: { provider: "openai" } });
  const { session } = await setUp([{ text: "ok", usage: { inputTokens: 1e6, outputTokens: 0 } }], { model });
  expect((await session.prompt("Hi")).usage.cost).toBe(model.price!.input);
});

test("an unknown model has only its id, and the name of a known host", async () => {
  const ask = (baseUrl: string) => lookUpModel({ api: "openai-chat", id: "unheard-of", baseUrl });
  expect(await ask("http://127.0.0.1:1/v1")).toEqual({ id: "unheard-of", hints: {} });
  expect(await ask("https://openrouter.ai/api/v1")).toMatchObject({
    id: "unheard-of",
    hints: { provider: "openrouter" },
  });
});

test.each([{ api: "openai" }, { baseUrl: "no url" }])("%j is refused", async (given) => {
  const options = { api: "openai-chat", id: "m", ...given };
  await expect(lookUpModel(options as never)).rejects.toMatchObject({ code: "invalid_option" });
});

test("a long prompt is charged at the catalogue's higher rate", async () => {
  const api = "anthropic-messages";
  const model = await lookUpModel({ api, id: "claude-haiku-5-5" });
  const { session } = await setUp([{ text: "ok", usage: { inputTokens: 200_000, outputTokens: 0 } }], { api, model });
  expect((await session.prompt("Hi")).usage.cost).toBeCloseTo(0.1);
});

test.each([
  ["https://generativelanguage.googleapis.com/v1beta/openai", "gemini-3-flash-preview", ["max_tokens"]],
  ["https://api.mistral.ai/v1", "mistral-large-latest", ["max_tokens"]],
  ["http://localhost:11434/v1", "qwen3:8b", ["max_tokens"]],
  ["https://127.example/v1", "unheard-of", ["max_tokens"]],
  ["http://127.0.0.1:4000/v1", "unheard-of", ["store", "max_completion_tokens"]],
  ["https://relay.example/v1", "gpt-5.5", ["store", "max_completion_tokens"]],
  ["https://api.openai.com/v1", "unheard-of", ["store", "max_completion_tokens"]],
])("the profile for %s and %s sends %j", async (baseUrl, id, fields) => {
  const { session, model } = await setUp(["ok"], { model: await lookUpModel({ api: "openai-chat", id, baseUrl }) });
  await session.prompt("Hi");
  expect(Object.keys(model.requests[0]!.body).filter((name) => /^(store|max_)/.test(name))).toEqual(fields);
});

test.each([
  ["global.anthropic.claude-opus-5-5", "claude-opus-5-5"],
  ["us-gov.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"],
  ["bedrock/eu.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5"],
  ["arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-5", "claude-opus-5-5"],
  ["claude-opus-4-5@20251101", "claude-opus-4-5"],
  ["publishers/anthropic/models/claude-sonnet-4-6@default", "claude-sonnet-4-6"],
  ["openrouter/anthropic/claude-opus-5.5:nitro", "claude-opus-5-5"],
  ["azure/gpt-5.5", "gpt-5.5"],
  ["us.openai.gpt-5.5", "gpt-5.5"],
  ["gpt-5-2025-08-07", "gpt-5"],
])("%s is %s", async (id, original) => {
  const api = original.startsWith("gpt") ? "openai-responses" : "anthropic-messages";
  const ask = (name: string) => lookUpModel({ api, id: name, baseUrl: "http://127.0.0.1:1" });
  expect(await ask(id)).toEqual({
    ...(await ask(original)),
    id,
    reportsCost: id.startsWith("openrouter/") || undefined,
    price: expect.objectContaining((await ask(original)).price!),
  });
});

test("Bedrock has its own prices in every region, and its maker's switches", async () => {
  const api = "anthropic-messages";
  const baseUrl = "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic";
  const model = await lookUpModel({ api, id: "eu.anthropic.claude-opus-5-5", baseUrl });
  const original = await lookUpModel({ api, id: "claude-opus-5-5" });
  expect(model.price!.input).toBeCloseTo(original.price!.input * 1.1);
  expect(model.hints!.compat).toEqual(original.hints!.compat);
});

test("a router that picks the model has no price, and its replies' costs keep a session's limit", async () => {
  const model = await lookUpModel({
    api: "openai-chat",
    id: "openrouter/auto",
    baseUrl: "https://openrouter.ai/api/v1",
  });
  expect(model.price).toBeUndefined();
  const usage = { prompt_tokens: 9, completion_tokens: 1, cost: 0.75 };
  const complete = () => ({ choices: [{ message: { content: "ok" } }], usage });
  const { session } = await setUp([], {
    model,
    maxCost: 1,
    upstream: functionUpstream({ api: "openai-chat", complete }),
  });
  const results = [await session.prompt("1"), await session.prompt("2"), await session.prompt("3")];
  expect(results).toMatchObject([{ usage: { cost: 0.75 } }, { usage: { cost: 0.75 } }, { reason: "budget" }]);
});

test("a session says once that a price with no rate for cache reads gives an upper bound", async () => {
  const model = { id: "m", price: { input: 3, output: 15 } };
  const { session, events } = await setUp(() => ({ text: "ok", usage: { cacheReadTokens: 1000 } }), { model });
  for (const message of ["1", "2"]) await session.prompt(message);
  expect(events.filter(({ type }) => type === "warning")).toMatchObject([
    { message: expect.stringContaining("upper bound") },
  ]);
});

test.each([
  ["anthropic-messages", "claude-sonnet-5-6", 1_000_000, 2],
  ["anthropic-messages", "us.anthropic.claude-opus-5-6-v1", 1_000_000, 4],
  ["openai-responses", "gpt-5", 400_000, 1.25],
  ["openai-responses", "o3", 200_000, 2],
] as const)("%s knows %s", async (api, id, contextWindow, input) => {
  expect(await lookUpModel({ api, id })).toMatchObject({ contextWindow, maxOutputTokens: 32_000, price: { input } });
});
