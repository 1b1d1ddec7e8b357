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
  expect(await ask("https://openrouter.ai/api/v1")).toEqual({ id: "unheard-of", hints: { provider: "openrouter" } });
});

test.each([{ api: "openai" }, { baseUrl: "no url" }])("%j is refused", async (given) => {
  const options = { api: "openai-chat", id: "m", ...given };
  await expect(lookUpModel(options as never)).rejects.toMatchObject({ code: "invalid_option" });
});
