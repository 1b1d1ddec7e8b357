import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { type EndpointOptions, resolveEndpoint, resolveModel } from "../src/model.ts";

const LOCAL = "http://127.0.0.1:1/v1";
const request = { body: { model: "m", messages: [{ role: "user", content: "Hi" }] } };

beforeEach(() => {
  for (const name of ["OPENAI_API_KEY", "TINKER_API_KEY", "ANTHROPIC_BASE_URL"]) vi.stubEnv(name, undefined);
  vi.stubEnv("ANTHROPIC_API_KEY", " dummy\n");
});
afterEach(() => void vi.unstubAllEnvs());

test("a name gives the API, the address and the key", () => {
  expect(resolveEndpoint({ model: "anthropic/a/b", headers: { "X-Team": "1" } })).toMatchObject({
    api: "anthropic-messages",
    id: "a/b",
    baseUrl: "https://api.anthropic.com",
    apiKey: "dummy",
    headers: { "x-team": "1" },
  });
  expect(resolveEndpoint({ model: "openai/m", baseUrl: LOCAL }).apiKey).toBeUndefined();
  expect(resolveEndpoint({ model: "anthropic/m", apiKey: "given" }).apiKey).toBe("given");
  const aliased = resolveEndpoint({ model: "cli/m", aliases: { cli: "anthropic" } });
  expect(aliased).toMatchObject({ prefix: "cli", provider: "anthropic", apiKey: "dummy" });
});

test.each<[EndpointOptions, string, RegExp]>([
  [{ model: "" }, "invalid_option", /^No model is given: use model API\/ID/],
  [{ model: "constructor/m", labels: { model: "-m" } }, "invalid_option", /not a model name: use -m API\/ID.*tinker$/],
  [{ model: "openai/m", baseUrl: "localhost:1" }, "invalid_option", /^baseUrl "localhost:1" is not a URL/],
  [{ model: "openai/m", baseUrl: "http://a:b@127.0.0.1" }, "invalid_option", /password: use apiKeyEnv or headers$/],
  [{ model: "openai/m", apiKeyEnv: "sk-dummy" }, "invalid_option", /^apiKeyEnv takes the name[^-]*$/],
  [{ model: "anthropic/m", headers: { a: "1\n2" } }, "invalid_option", /^headers takes \D+$/],
  [{ model: "openai/m" }, "missing_key", /^OPENAI_API_KEY is not set.*give baseUrl/],
  [{ model: "tinker/m", baseUrl: LOCAL }, "missing_key", /^TINKER_API_KEY is not set: put your key in it$/],
  [{ model: "anthropic/m", apiKey: "" }, "missing_key", /^apiKey is empty/],
])("%j is refused", (options, code, message) => {
  expect(() => resolveEndpoint(options)).toThrow(
    expect.objectContaining({ code, message: expect.stringMatching(message) }),
  );
});

test.each([
  ["anthropic/m", "ANTHROPIC", "https://api.anthropic.com"],
  ["openai/m", "OPENAI", "https://api.openai.com/v1"],
  ["openai-responses/m", "OPENAI", "https://api.openai.com/v1"],
])("the key of a gateway that the environment names does not go to the maker of %s", (model, name, maker) => {
  vi.stubEnv(`${name}_API_KEY`, "dummy");
  vi.stubEnv(`${name}_BASE_URL`, LOCAL);
  for (const apiKeyEnv of [undefined, `${name}_API_KEY`])
    expect(() => resolveEndpoint({ model, apiKeyEnv })).toThrow(
      `${name}_BASE_URL names another server, but is not used`,
    );
  for (const baseUrl of [LOCAL, maker]) expect(resolveEndpoint({ model, baseUrl }).baseUrl).toBe(baseUrl);
  expect(resolveEndpoint({ model, apiKey: "given" }).baseUrl).toBe(maker);
  for (const harmless of ["", `${maker}/`]) {
    vi.stubEnv(`${name}_BASE_URL`, harmless);
    expect(resolveEndpoint({ model }).baseUrl).toBe(maker);
  }
});

test("settings go over what the catalogue knows", async () => {
  const { model } = await resolveModel({ model: "anthropic/claude-sonnet-4-6", contextWindow: 2000 });
  expect(model).toMatchObject({ contextWindow: 2000, images: true, price: { input: 3 } });
  const unknown = await resolveModel({ model: "openai/unknown", baseUrl: LOCAL, thinking: "low" });
  expect(unknown.model).toMatchObject({ id: "unknown", reasoning: true, price: undefined });
});

test("the upstream counts tokens at the provider, with the key", async () => {
  const asked: unknown[] = [];
  await using server = createServer(({ url, headers }, response) => {
    asked.push([url, headers["x-api-key"]]);
    response.setHeader("content-type", "application/json").setHeader("connection", "close").end('{"input_tokens":7}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { upstream } = await resolveModel({ model: "anthropic/claude-sonnet-4-6", baseUrl });
  expect(await json((await upstream.countTokens!(request)).body as never)).toEqual({ input_tokens: 7 });
  expect(asked).toEqual([["/v1/messages/count_tokens", "dummy"]]);
});

test("Tinker gets its own name for the output limit", async () => {
  await using server = await startScriptedModel({ script: ["ok"], apiKey: "dummy" });
  const { model, upstream } = await resolveModel({ model: "tinker/m", baseUrl: server.baseUrl, apiKey: "dummy" });
  const response = await upstream.call({ body: { ...request.body, max_completion_tokens: 7 } });
  await Array.fromAsync(response.body);
  expect(model.contextWindow).toBe(65_536);
  expect(server.requests[0]!.body).toEqual({ ...request.body, max_tokens: 7 });
});

test("a refused key is explained by where it came from", async () => {
  await using server = await startScriptedModel({ script: [], apiKey: "right" });
  const call = async (options: Partial<EndpointOptions>) =>
    (await resolveModel({ model: "openai/m", baseUrl: server.baseUrl, ...options })).upstream.call(request);
  await expect(call({})).rejects.toThrow(/401.*OPENAI_API_KEY is not set.*with apiKeyEnv$/);
  await expect(call({ apiKey: "wrong" })).rejects.toThrow(/401.*check apiKey$/);
});

test("a provider's usual key goes to no other server, unless it is named", () => {
  const keyFor = (baseUrl: string, apiKeyEnv?: string) =>
    resolveEndpoint({ model: "anthropic/m", baseUrl, apiKeyEnv }).apiKey;
  expect(["https://gateway.test", "http://api.anthropic.com"].map((url) => keyFor(url))).toEqual([
    undefined,
    undefined,
  ]);
  expect([keyFor(LOCAL), keyFor("https://gateway.test", "ANTHROPIC_API_KEY")]).toEqual(["dummy", "dummy"]);
});
