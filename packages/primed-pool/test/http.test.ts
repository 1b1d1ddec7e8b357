import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { anthropicRuntime } from "../src/anthropic.ts";
import { openaiRuntime } from "../src/openai.ts";
import type { MockProvider } from "./support/mock-provider.ts";
import { runtimeContract, setUp } from "./support/runtime-contract.ts";
import { failure, longSpec } from "./support/specs.ts";

const apiKey = "dummy-not-a-key";
const anthropic =
  (options = {}) =>
  ({ url }: MockProvider) =>
    anthropicRuntime({ model: "m", apiKey, baseUrl: url, ...options });
const openai =
  (options = {}) =>
  ({ url }: MockProvider) =>
    openaiRuntime({ model: "gpt-6", apiKey, baseUrl: `${url}/v1`, ...options });

const marking = { anthropic: anthropic(), chat: openai(), responses: openai({ api: "openai-responses" }) };

describe.each(Object.entries({ ...marking, "a compatible server": openai({ model: "local" }) }))("%s", (_, runtime) => {
  runtimeContract(runtime, { burst: 100 });
});

describe.each(
  Object.entries({
    "the user's Anthropic client": ({ url }: MockProvider) =>
      anthropicRuntime({ model: "m", client: new Anthropic({ apiKey, baseURL: url }) }),
    "the user's OpenAI client": ({ url }: MockProvider) =>
      openaiRuntime({ model: "gpt-6", client: new OpenAI({ apiKey, baseURL: `${url}/v1` }) }),
  }),
)("%s", (_, runtime) => {
  runtimeContract(runtime, { burst: 10 });
});

test("the key and the address come from the environment, and its token never travels beside a given key", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const headersWith = async (make: () => ReturnType<typeof openaiRuntime>) => {
    const { mock, ask } = await setUp(({ url }) => {
      const variables = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: undefined, ANTHROPIC_AUTH_TOKEN: "dummy-token" };
      const openAis = { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: apiKey, OPENAI_PROJECT_ID: "p" };
      for (const [name, value] of Object.entries({ ...variables, ...openAis })) vi.stubEnv(name, value);
      return make();
    });
    await ask("a");
    const { authorization, "x-api-key": key, "openai-project": project } = mock.requests[0]!.headers;
    return [authorization, key, project].filter(Boolean);
  };
  expect(await headersWith(() => anthropicRuntime({ model: "m" }))).toEqual(["Bearer dummy-token"]);
  expect(await headersWith(() => anthropicRuntime({ model: "m", apiKey }))).toEqual([apiKey]);
  expect(await headersWith(() => openaiRuntime({ model: "m" }))).toEqual([`Bearer ${apiKey}`, "p"]);
});

test.each([anthropic, openai])("a reply over maxReplyBytes fails, counted in bytes", async (runtime) => {
  const { mock, ask } = await setUp(runtime({ maxReplyBytes: 2000 }));
  mock.respond = () => ({ text: "e".repeat(1000) });
  await ask("a");
  mock.respond = () => ({ text: "€".repeat(1000) });
  expect(await failure(ask("a"))).toMatchObject({
    reason: "native_failed",
    message: expect.stringContaining("2000 bytes"),
  });
});

test("a short context stops counting as too short once a server has cached it", async () => {
  const { mock, pool } = await setUp(openai({ model: "local" }));
  mock.minCacheTokens = 0;
  const ask = async (input: string) =>
    (await pool.decide({ key: "short", instructions: "Be brief." }, { input })).cache;
  await ask("a");
  expect(await ask("b")).toBe("hit");
  mock.advance(301_000);
  expect(await ask("c")).toBe("miss");
});

describe.each(Object.entries(marking))("%s", (_, runtime) => {
  test("every request has one marker, at the end of what is shared", async () => {
    const { mock, pool, ask } = await setUp(runtime);
    const spec = longSpec();
    await ask("one");
    await ask("two");
    await pool.decide({ key: "bare", instructions: "Only this." }, { input: "three" });
    const marked = mock.requests.map(({ blocks }) => blocks.filter((block) => block.isMarked).map(({ text }) => text));
    expect(marked).toEqual([[spec.context], [spec.context], ["Only this."]]);
  });

  test("retry-after blocks decisions before dispatch, and gives the time of reset", async () => {
    const { mock, pool, ask } = await setUp(runtime);
    mock.respond = () => ({ status: 429, headers: { "retry-after": "600" } });
    const [first, second] = await Promise.all([failure(ask("a")), failure(ask("b"))]);
    expect(first.resetsAt! - Date.now()).toBeGreaterThan(500_000);
    expect(second).toMatchObject({ reason: "rate_limited", dispatch: "not_dispatched", resetsAt: first.resetsAt });
    expect(pool.limits()).toMatchObject({ blocked: true, resetsAt: first.resetsAt });
    expect(mock.requests).toHaveLength(1);
  });

  test("a redirect is not followed, so the key and the context stay where they were sent", async () => {
    const [{ mock, ask }, elsewhere] = [await setUp(runtime), await setUp(runtime)];
    mock.respond = () => ({ status: 307, headers: { location: `${elsewhere.mock.url}/v1/messages` } });
    const outcome = await ask("a").catch((error: unknown) => error);
    expect(elsewhere.mock.requests.map(({ headers }) => headers["x-api-key"])).toEqual([]);
    expect(outcome).toMatchObject({ status: 307, retryable: false, message: expect.stringContaining("base URL") });
  });

  test.each([
    [{ status: 402 }, { reason: "auth" }],
    [{ status: 400, error: { message: "Your credit balance is too low" } }, { reason: "auth" }],
    [{ raw: '{"error":{"code":429,"message":"Slow down"}}' }, { reason: "rate_limited" }],
    [{ raw: '{"error":{"message":"Upstream died"}}' }, { message: expect.stringContaining("Upstream died") }],
  ])("the answer %j is %j", async (reply, expected) => {
    const { mock, ask } = await setUp(runtime);
    mock.respond = () => reply;
    expect(await failure(ask("a"))).toMatchObject(expected);
  });

  test("a refused connection was not dispatched, and a reply of another shape is named", async () => {
    const down = await setUp(runtime);
    await down.mock.close();
    expect(await failure(down.ask("a"))).toMatchObject({
      reason: "transport",
      dispatch: "not_dispatched",
      settled: true,
    });

    const { mock, ask } = await setUp(runtime);
    mock.respond = () => ({ raw: '{"hello":1}' });
    expect((await failure(ask("a"))).message).toContain("unexpected shape");
  });
});

test("a context with any characters arrives exactly, through our client and the user's", async () => {
  const context = `"quoted" \\ $& \u2028 \ud800 😀\n\0${longSpec().context}`;
  const own = ({ url }: MockProvider) =>
    openaiRuntime({ model: "m", client: new OpenAI({ apiKey, baseURL: `${url}/v1` }) });
  for (const runtime of [...Object.values(marking), own]) {
    const { mock, ask } = await setUp(runtime);
    await ask("é", { key: "k", instructions: "长", context });
    expect(mock.requests[0]!.blocks.map(({ text }) => text)).toEqual(["长", context, "é"]);
    expect(mock.requests[0]!.headers["content-type"]).toBe("application/json");
  }
});

test("limit headers become windows", async () => {
  const first = await setUp(anthropic());
  const name = "anthropic-ratelimit-requests";
  const reset = "2030-01-01T00:00:00Z";
  first.mock.respond = () => ({
    headers: { [`${name}-limit`]: "50", [`${name}-remaining`]: "40", [`${name}-reset`]: reset },
  });
  await first.ask("a");
  expect(first.pool.limits()).toMatchObject({
    blocked: false,
    windows: [{ id: "requests", usedPercent: 20, resetsAt: Date.parse(reset) }],
  });

  const second = await setUp(openai());
  const headers = {
    "x-ratelimit-limit-tokens": "8",
    "x-ratelimit-remaining-tokens": "2",
    "x-ratelimit-reset-tokens": "6m30s",
  };
  second.mock.respond = () => ({ headers });
  await second.ask("a");
  const { windows, observedAt } = second.pool.limits()!;
  expect(windows).toMatchObject([{ id: "tokens", usedPercent: 75 }]);
  expect((windows[0]!.resetsAt! - observedAt) / 10_000).toBeCloseTo(39, 0);
});

test("an empty balance is not a limit to wait out", async () => {
  const { mock, pool, ask } = await setUp(openai());
  mock.respond = () => ({ status: 429, error: { code: "insufficient_quota" } });
  expect(await failure(ask("a"))).toMatchObject({ reason: "auth", retryable: false });
  expect(pool.limits()).toBeUndefined();
});

test("older models get the cache key alone, and `none` sends no cache field", async () => {
  const fieldsOf = async (options: object) => {
    const { mock, ask } = await setUp(openai(options));
    await ask("a");
    return JSON.stringify(mock.requests[0]!.body).match(/prompt_cache_\w+/g);
  };
  expect(await fieldsOf({ model: "gpt-5.5" })).toEqual(["prompt_cache_key"]);
  expect(await fieldsOf({ model: "gpt-5.6-luna" })).toHaveLength(3);
  expect(await fieldsOf({ cache: "none" })).toBeNull();
});

test("nativeSchema sends the schema in each API's own field", async () => {
  const schema = {
    type: "object",
    properties: { ok: { type: "boolean" } },
    required: ["ok"],
    additionalProperties: false,
  };
  const cases = [
    [anthropic({ nativeSchema: true }), { output_config: { format: { schema } } }],
    [openai({ nativeSchema: true }), { response_format: { json_schema: { schema, strict: true } } }],
    [openai({ nativeSchema: true, api: "openai-responses" }), { text: { format: { schema, strict: true } } }],
  ] as const;
  for (const [runtime, expected] of cases) {
    const { mock, pool } = await setUp(runtime);
    mock.respond = () => ({ text: '{"ok":true}' });
    await pool.decide(longSpec(), { input: "a", schema: z.object({ ok: z.boolean() }) });
    expect(mock.requests[0]!.body).toMatchObject(expected);
  }
});

test.each([anthropic, openai])("a key that HTTP cannot carry, or a header's secret, is not shown", async (runtime) => {
  const broken = await setUp(runtime({ apiKey: "dummy-first\ndummy-second" }));
  expect(inspect(await failure(broken.ask("a")), { depth: 9 })).not.toContain("dummy-second");

  const { mock, ask } = await setUp(runtime({ headers: { "X-Gateway-Token": "Bearer dummy-gateway" } }));
  mock.respond = () => ({ status: 403, error: { message: "dummy-gateway has expired" } });
  expect((await failure(ask("a"))).message).toContain("[redacted] has expired");
});

test.each(["model_length", "max_tokens", "abort", "insufficient_system_resource"])(
  "a compatible server's finish reason %s is no whole answer",
  async (finish_reason) => {
    const { mock, ask } = await setUp(openai());
    mock.respond = () => ({ raw: JSON.stringify({ choices: [{ finish_reason, message: { content: "Bill" } }] }) });
    expect(await failure(ask("a"))).toMatchObject({ reason: "invalid_answer", content: "Bill" });
  },
);

test("an answer that stopped at its limit is not whole, though the server calls it completed", async () => {
  const { mock, ask } = await setUp(openai({ api: "openai-responses", maxOutputTokens: 50 }));
  const output = [{ type: "message", content: [{ type: "output_text", text: "Bill" }] }];
  const reply = (count: number) => () => ({
    raw: JSON.stringify({ status: "completed", output, usage: { output_tokens: count } }),
  });
  mock.respond = reply(49);
  expect(await ask("a")).toMatchObject({ content: "Bill" });
  mock.respond = reply(50);
  expect(await failure(ask("a"))).toMatchObject({ reason: "invalid_answer", content: "Bill" });
});

test.each([{ $ref: "#/$defs/missing" }, { pattern: "(" }, { patternProperties: { "[": {} } }])(
  "a schema with %j is refused before anything is paid for",
  async (team) => {
    const { mock, pool } = await setUp(openai());
    const error = await failure(pool.decide(longSpec(), { input: "a", outputSchema: { properties: { team } } }));
    expect([error.reason, mock.requests.length]).toEqual(["invalid_option", 0]);
  },
);

test("a schema may refer to its own parts, and name its properties as it likes", async () => {
  const { mock, pool } = await setUp(openai());
  mock.respond = () => ({ text: '{"pattern":"a"}' });
  const outputSchema = { properties: { pattern: { $ref: "#/$defs/word" } }, $defs: { word: { pattern: "^a$" } } };
  expect((await pool.decide(longSpec(), { input: "a", outputSchema })).value).toEqual({ pattern: "a" });
});

test("fetch's own limit on a silent server does not cut a deadline short", async () => {
  const pools = [await setUp(anthropic()), await setUp(openai())];
  await fetch("data:,loads its dispatcher");
  const name = Symbol.for("undici.globalDispatcher.1");
  const usual = Reflect.get(globalThis, name);
  Reflect.set(globalThis, name, new usual.constructor({ headersTimeout: 1 }));
  onTestFinished(() => void Reflect.set(globalThis, name, usual));
  const gate = Promise.withResolvers<undefined>();
  for (const { mock } of pools) mock.respond = () => gate.promise;
  const asking = Promise.all(pools.map(({ ask }) => ask("slow")));
  const bare = fetch(`${pools[0]!.mock.url}/v1/messages`, { method: "POST", body: "{}" });
  await expect(bare).rejects.toMatchObject({ cause: { code: "UND_ERR_HEADERS_TIMEOUT" } });
  await sleep(1000).then(() => gate.resolve(undefined));
  expect(await asking).toMatchObject([{ content: "echo: slow" }, { content: "echo: slow" }]);
});

describe.each(Object.entries(marking))("%s", (_, runtime) => {
  test.each([
    [{ type: "insufficient_quota", code: "credit_balance_exhausted", message: "No credit" }, "auth"],
    [{ type: "rate_limit_error", message: "Capped", details: { error_code: "enforced_spend_limit_reached" } }, "auth"],
    [{ code: "rate_limit_exceeded", message: "Request too large for m on tokens per min (TPM)" }, "native_failed"],
  ])("a 429 with %j is not waited out", async (error, reason) => {
    const { mock, pool, ask } = await setUp(runtime);
    mock.respond = () => ({ status: 429, error });
    const message = expect.stringContaining(error.message);
    expect(await failure(ask("a"))).toMatchObject({ reason, retryable: false, message });
    expect(pool.limits()).toBeUndefined();
  });
});

test.each([
  ["https://api.openai.com/v1", "m", ["max_completion_tokens", "prompt_cache_key"]],
  ["https://mine.openai.azure.com/openai/v1", "m", ["max_completion_tokens", "prompt_cache_key"]],
  ["https://relay.example/v1", "gpt-5.5", ["max_completion_tokens", "prompt_cache_key"]],
  ["http://127.0.0.1:4000/v1", "m", ["max_completion_tokens", "prompt_cache_key"]],
  ["https://api.mistral.ai/v1", "mistral-large-latest", ["max_tokens"]],
  ["http://localhost:11434/v1", "gpt-oss:20b", ["max_tokens"]],
])("%s with %s gets only fields that it knows", async (baseURL, model, fields) => {
  const { mock, ask } = await setUp(({ url }) => {
    const toMock = (_url: unknown, init?: RequestInit) => fetch(`${url}/v1/chat/completions`, init);
    return openaiRuntime({ model, maxOutputTokens: 9, client: new OpenAI({ apiKey, baseURL, fetch: toMock }) });
  });
  await ask("a");
  expect(Object.keys(mock.requests[0]!.body)).toEqual([...fields, "model", "messages"]);
});

test("content in parts is read without its thinking, and reasoning that only the total counts is output", async () => {
  const { mock, pool, ask } = await setUp(openai());
  const content = [
    { type: "thinking", thinking: [{ type: "text", text: "Hm" }] },
    { type: "text", text: "Bill" },
    { type: "text", text: "ing" },
  ];
  const usage = { prompt_tokens: 10, completion_tokens: 2, total_tokens: 352 };
  mock.respond = () => ({ raw: JSON.stringify({ choices: [{ finish_reason: "stop", message: { content } }], usage }) });
  expect([(await ask("a")).content, pool.snapshot().totals.tokens.output]).toEqual(["Billing", 342]);
});

test("a primer that a reasoning model cannot finish is sent again with the usual limit", async () => {
  const { mock, pool } = await setUp(openai({ maxOutputTokens: 900 }));
  const error = { message: "Could not finish the message because max_tokens or model output limit was reached." };
  mock.respond = ({ body }) => (body.max_completion_tokens < 900 ? { status: 400, error } : undefined);
  await pool.prime(longSpec());
  expect(mock.requests.map(({ body }) => body.max_completion_tokens)).toEqual([16, 900]);
});

test("a refusal that quotes a text about an insufficient balance is not taken for an empty account", async () => {
  const { mock, ask } = await setUp(openai());
  const error = { code: "json_validate_failed", message: "Bad JSON", failed_generation: "{insufficient balance" };
  mock.respond = () => ({ status: 400, error });
  expect(await failure(ask("a"))).toMatchObject({ reason: "native_failed" });
});
