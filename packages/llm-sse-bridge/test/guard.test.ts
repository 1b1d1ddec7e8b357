import { setTimeout as sleep } from "node:timers/promises";
import { captureWarnings, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  type Api,
  BridgeError,
  bridgeFetch,
  functionUpstream,
  guard,
  httpUpstream,
  observe,
  repair,
} from "../src/index.ts";
import { startScriptedModel } from "../src/testing.ts";
import { sdkMessage } from "./clients.ts";
import { APIS, ask, canned, eventsOf, listening, overChannel, post, relay, scripted, watched } from "./support.ts";

const usage = { inputTokens: 100, outputTokens: 10, cacheReadTokens: 1000, cacheWriteTokens: 40 };
const price = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const COST = 0.0009;

describe.each(APIS)("%s", (api) => {
  test("the model is pinned and output is capped", async () => {
    const { model, upstream } = await scripted(api, () => "ok");
    const guarded = guard(upstream, { model: "pinned", maxOutputTokens: 50 });
    const field =
      { "openai-chat": "max_completion_tokens", "openai-responses": "max_output_tokens" }[api] ?? "max_tokens";
    for (const asked of [undefined, 9999, "9999", -1, 20])
      await relay(guarded, ask(api, { [field]: asked, models: ["x"] }));
    expect(model.requests.map(({ body }) => [body.model, body.models, body[field]])).toEqual(
      [50, 50, 50, 50, 20].map((cap) => ["pinned", undefined, cap]),
    );
    expect((await relay(guarded, ask(api, { n: 9 }))).error.code).toBe("invalid_request");
  });

  test.each([{ maxRequests: 2 }, { maxTotalTokens: 2000 }, { maxCost: 0.001 }])(
    "%j ends in an error that the SDK does not retry, though it never asked for usage",
    async (limits) => {
      const { model, upstream: inner } = await scripted(api, () => ({ text: "ok", usage }));
      const guarded = guard(inner, { ...limits, price });
      const { upstream, errors } = watched(guarded);
      const target = { ...(await listening(overChannel(upstream).upstream)), maxRetries: 2 };
      await sdkMessage(api, target);
      await sdkMessage(api, target);
      await expect(sdkMessage(api, target)).rejects.toMatchObject({
        status: 402,
        message: expect.stringContaining("is spent"),
      });
      expect([errors.map(({ code }) => code), model.requests.length]).toEqual([["budget_spent"], 2]);
      if (!limits.maxRequests)
        expect(guarded.spent).toEqual({ requests: 2, tokens: 2300, cost: expect.closeTo(2 * COST, 9) });
    },
  );

  test("the finishing events wait for onReply, and the text does not", async () => {
    const journalled = Promise.withResolvers<void>();
    const reports: object[] = [];
    const upstream = observe((await scripted(api, [{ text: "hello", usage }])).upstream, {
      price,
      onReply: (report) => (reports.push(report), journalled.promise),
    });
    const response = await post(overChannel(upstream).upstream, ask(api, { stream_options: { include_usage: true } }));
    let text = "";
    const reading = (async () => {
      for await (const piece of response.body!) text += Buffer.from(piece).toString();
    })();
    const finishing = /"finish_reason":"|\[DONE]|message_delta|message_stop|response\.completed/;
    await until(() => reports.length > 0 && text.includes("hello"));
    await sleep(30);
    expect(text).not.toMatch(finishing);
    journalled.resolve();
    await reading;
    expect(text).toMatch(finishing);
    expect(reports).toMatchObject([{ cost: expect.closeTo(COST, 9), firstTokenMs: expect.any(Number) }]);
  });

  test("if onReply rejects, the client gets an error", async () => {
    const onReply = () => Promise.reject(new Error("disk full"));
    const upstream = observe((await scripted(api, () => "hello")).upstream, { onReply });
    await expect(sdkMessage(api, { fetch: bridgeFetch({ upstream }) })).rejects.toThrow("disk full");
    expect((await post(upstream, ask(api, { stream: false }))).status).toBe(500);
  });
});

const api = "openai-chat";

test("a client that did not ask for usage is not sent the chunk", async () => {
  const { text, reply } = await relay(
    guard((await scripted(api, [{ text: "ok", usage }])).upstream, { maxTotalTokens: 9 }),
  );
  expect(new Set(eventsOf(text).map(({ choices }) => choices.length))).toEqual(new Set([1]));
  expect(reply.usage).toMatchObject(usage);
});

test("leaving before the usage comes, or never reading, is still charged", async () => {
  const { upstream } = await scripted(api, () => ({ text: "x".repeat(4000), chunkChars: 2000, hang: 3 }));
  const guarded = guard(upstream, { maxTotalTokens: 1e6 });
  const reader = (await post(guarded)).body!.getReader();
  for (let bytes = 0; bytes < 4300; ) bytes += (await reader.read()).value.length;
  await reader.cancel();
  await until(() => guarded.spent.tokens > 1000);
  const [before, leaving] = [guarded.spent.tokens, new AbortController()];
  await guarded.call({ body: ask(api) }, { signal: leaving.signal });
  leaving.abort();
  await until(() => guarded.spent.tokens > before);
});

test.each([true, false])("unseen output of an abandoned call is charged by time (stream: %s)", async (stream) => {
  const { model, upstream } = await scripted(api, () => ({ hang: stream ? 0 : true }));
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  for (const [index, [seconds, charged]] of [
    [30, 3000],
    [900, 5000],
  ].entries()) {
    const guarded = guard(upstream, { maxCost: 1e6, price: { input: 0, output: 1e6 }, maxOutputTokens: 5000 });
    const leaving = new AbortController();
    const calling = guarded.call({ body: ask(api, { stream }) }, { signal: leaving.signal }).catch(() => {});
    await (stream ? calling : until(() => model.requests[index]));
    now += seconds! * 1000;
    leaving.abort();
    await until(() => guarded.spent.cost > 0);
    expect(guarded.spent.cost).toBe(charged);
  }
});

test("a whole reply that is cut, or that the host's callback fails on, is charged", async () => {
  const whole = ask(api, { stream: false });
  const cut = guard(canned(api, ['{"choices":[{"mess'], "application/json"), { maxTotalTokens: 1e6 });
  expect([(await relay(cut, whole)).error.code, cut.spent.tokens]).toEqual(["truncated", 18]);

  const onDelta = () => {
    throw new Error("closed");
  };
  const onFailure = vi.fn();
  await post(observe((await scripted(api, [{ text: "ok", usage }])).upstream, { onDelta, onFailure }), whole);
  expect(onFailure.mock.calls[0]![1].usage).toMatchObject(usage);
});

test.each([true, false])("an onDelta that rejects only warns (stream: %s)", async (stream) => {
  const warnings = captureWarnings();
  const onDelta = (() => Promise.reject(new Error("closed"))) as never;
  const { reply } = await relay(observe((await scripted(api, ["ok"])).upstream, { onDelta }), ask(api, { stream }));
  expect([reply.text, warnings[0]]).toMatchObject(["ok", { cause: { message: "closed" } }]);
});

test("a misspelt budget is refused", () => {
  expect(() => guard(canned(api, []), { maxTokens: 5 } as never)).toThrow("maxTokens is not an option");
});

test("Anthropic's compaction is counted, though its totals leave it out", async () => {
  const message = { type: "message", input_tokens: 20, output_tokens: 1 };
  const iterations = [{ type: "compaction", input_tokens: 9000, output_tokens: 500 }, message];
  const complete = () => ({ content: [], stop_reason: "end_turn", usage: { ...message, iterations } });
  const guarded = guard(functionUpstream({ api: "anthropic-messages", complete }), { maxTotalTokens: 1e6 });
  for (const stream of [true, false]) await relay(guarded, ask("anthropic-messages", { stream }));
  expect(guarded.spent.tokens).toBe(2 * 9521);
});

test("a request that only warms Anthropic's cache is not raised to the cap", async () => {
  const { model, upstream } = await scripted("anthropic-messages", ["ok"]);
  await relay(guard(upstream, { maxOutputTokens: 50 }), ask("anthropic-messages", { max_tokens: 0 }));
  expect(model.requests[0]!.body.max_tokens).toBe(0);
});

test.each(["Model", "MAX_TOKENS", "toolſ"])(
  "the field %s, which some servers take for a guarded one, is refused",
  async (name) => {
    const { model, upstream } = await scripted(api, () => "ok");
    const { response } = await relay(guard(upstream, { model: "pinned" }), ask(api, { [name]: "x" }));
    expect([response.status, model.requests]).toEqual([400, []]);
    expect((await relay(upstream, ask(api, { safePrompt: true }))).reply.text).toBe("ok");
  },
);

test("parallel calls cannot overshoot a budget together, yet all run if it suffices", async () => {
  const step = { text: "ok", usage: { inputTokens: 20, outputTokens: 80 }, delayMs: 10 };
  for (const [maxTotalTokens, served] of [
    [300, 3],
    [2000, 20],
  ]) {
    const guarded = guard((await scripted(api, () => step)).upstream, { maxTotalTokens, maxOutputTokens: 100 });
    const results = await Promise.all(Array.from({ length: 20 }, () => relay(guarded)));
    expect([results.filter(({ reply }) => reply).length, guarded.spent.tokens]).toEqual([served, maxTotalTokens]);
  }
});

test("a call that the bridge refuses is not counted, and one that the provider refuses is", async () => {
  const { upstream } = await scripted("openai-responses", [{ error: { status: 400 } }]);
  const guarded = guard(guard(upstream, { maxRequests: 1 }), { maxRequests: 5 });
  const codes = [];
  for (const extra of [{ tools: [{ type: "web_search" }] }, {}, {}])
    codes.push((await relay(guarded, ask("openai-responses", extra))).error.code);
  expect([codes, guarded.spent.requests]).toEqual([["hosted_tool_refused", "provider_error", "budget_spent"], 1]);
});

test("Codex, which would retry a 402, is told of a spent budget with a 400", async () => {
  const { send } = await listening(guard((await scripted("openai-responses", [])).upstream, { maxRequests: 0 }));
  const responses = await Promise.all([send(), send(undefined, { headers: { originator: "codex_exec" } })]);
  expect(responses.map(({ status }) => status)).toEqual([402, 400]);
  expect(await responses[1].text()).toContain("budget is spent");
});

test("a budget can start from what was spent, and refuses what it cannot count", async () => {
  const { upstream } = await scripted("openai-responses", []);
  expect((await relay(guard(upstream, { maxCost: 1, price, spent: { cost: 1 } }))).error.code).toBe("budget_spent");
  const background = ask("openai-responses", { background: true });
  expect((await relay(guard(upstream, { maxCost: 1, price }), background)).error.code).toBe("invalid_request");
  expect(() => guard(upstream, { maxCost: 1 })).toThrow("needs the model's price");
  expect(() => guard(upstream, { maxCost: Number.NaN, price })).toThrow("maxCost must be a number");
});

test("a thinking budget is brought under the cap", async () => {
  const { model, upstream } = await scripted("anthropic-messages", () => "ok");
  const body = ask("anthropic-messages", { max_tokens: 9000, thinking: { type: "enabled", budget_tokens: 8000 } });
  for (const maxOutputTokens of [4000, 500]) await relay(guard(upstream, { maxOutputTokens }), body);
  expect(model.requests.map((seen) => seen.body.thinking)).toEqual([
    { type: "enabled", budget_tokens: 2000 },
    { type: "disabled" },
  ]);
});

const showing = (part: object) => [{ role: "user", content: [part] }];
const url = "https://files.invalid/a.png";
test.each<[Api, object, string]>([
  ["openai-chat", { web_search_options: {} }, "web_search"],
  ["openai-chat", { model: "m:online" }, "web_search"],
  ["openai-chat", { tools: [{ type: "browser_search" }] }, "browser_search"],
  ["openai-chat", { messages: showing({ type: "image_url", image_url: { url } }) }, "remote_urls"],
  ["openai-responses", { tools: [{ type: "namespace", tools: [{ type: "mcp" }] }] }, "mcp"],
  ["openai-responses", { tools: [{ type: "shell", environment: { type: "container_auto" } }] }, "shell"],
  ["openai-responses", { input: showing({ type: "input_file", file_url: url }) }, "remote_urls"],
  ["anthropic-messages", { tools: [{ type: "web_fetch_20250910", name: "web_fetch" }] }, "web_fetch"],
  ["anthropic-messages", { mcp_servers: [{ url }], tools: [{ type: "mcp_toolset" }] }, "mcp"],
  ["anthropic-messages", { messages: showing({ type: "image", source: { type: "url", url } }) }, "remote_urls"],
])("%s: %j is refused unless %s is granted", async (api, fields, grant) => {
  const refusing = await scripted(api, ["ok"], { hostedTools: ["other"] });
  expect((await relay(refusing.upstream, ask(api, fields))).error).toMatchObject({
    code: "hosted_tool_refused",
    status: 403,
  });
  expect(refusing.model.requests).toEqual([]);
  const granting = await scripted(api, ["ok"], { hostedTools: [grant] });
  expect((await relay(granting.upstream, ask(api, fields))).reply.text).toBe("ok");
});

test.each<[Api, object]>([
  ["openai-chat", { messages: showing({ type: "image_url", image_url: { url: "data:image/png;base64,AA" } }) }],
  ["openai-responses", { tools: [{ type: "apply_patch" }, { type: "shell" }, { type: "custom", name: "a" }] }],
  ["anthropic-messages", { tools: [{ name: "web_fetch" }, { type: "bash_20250124", name: "bash" }], mcp_servers: [] }],
])("%s: %j needs no grant", async (api, fields) => {
  expect((await relay((await scripted(api, ["ok"])).upstream, ask(api, fields))).reply.text).toBe("ok");
});

test("a host function chooses how its failure reaches the client, and cannot outlast an abort", async () => {
  const failure = new BridgeError("rate_limited", "Busy", { retryable: true, retryAfterMs: 1500 });
  const response = await post(overChannel(functionUpstream({ api, complete: () => Promise.reject(failure) })).upstream);
  expect([response.status, response.headers.get("retry-after")]).toEqual([429, "2"]);
  const stuck = functionUpstream({ api, complete: () => new Promise(() => {}) });
  await expect(stuck.call({ body: ask(api) }, { signal: AbortSignal.timeout(5) })).rejects.toThrow("timeout");
});

test("the output limit that a guard adds reaches Mistral under its older name, through a repair inside the guard", async () => {
  await using model = await startScriptedModel({ profile: "mistral", api: "openai-chat", script: ["one", "two"] });
  const provider = httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl });
  const upstream = guard(repair(provider), { model: "mistral-large-latest", maxOutputTokens: 50 });
  for (const text of ["one", "two"]) expect((await relay(upstream)).reply.text).toBe(text);
  expect(model.requests.map(({ body }) => [body.max_completion_tokens, body.max_tokens])).toEqual([
    [50, undefined],
    [undefined, 50],
    [undefined, 50],
  ]);
});
