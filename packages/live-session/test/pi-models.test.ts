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
