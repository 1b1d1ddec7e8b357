import { expect, test } from "vitest";
import { type Api, type CallReport, guard, httpUpstream, observe, type Price, type Upstream } from "../src/index.ts";
import { ask, canned, post, rawServer, relay } from "./support.ts";

const sse = (...events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`);
const refusing = (status: number, body: unknown): Upstream => ({
  api: "openai-chat",
  call: async () => ({ status, headers: {}, body: [JSON.stringify(body)] }),
});
const limited = { code: "rate_limit_exceeded", message: "Please try again in 45s." };

test.each([
  canned("openai-responses", sse({ type: "response.failed", response: { error: limited } })),
  canned("openai-chat", sse({ error: limited })),
  canned("anthropic-messages", sse({ type: "error", error: { type: "rate_limit_error", retry_after: 45 } })),
  refusing(429, [{ error: { code: 429, message: "Quota", details: [{ retryDelay: "45s" }] } }]),
  refusing(429, { message: "Slow down", retry_after: 45 }),
])("a wait that only the body gives is passed on (%#)", async (upstream) => {
  expect((await relay(upstream)).error).toMatchObject({ code: "rate_limited", retryable: true, retryAfterMs: 45_000 });
});

const failedCall = { type: "invalid_request_error", code: "tool_use_failed", message: "Adjust your prompt" };
const finish = (fields: object) => ({ choices: [{ delta: {}, message: {}, ...fields }] });

test.each([
  refusing(400, { error: failedCall }),
  canned("openai-chat", sse({ error: { ...failedCall, status_code: 400 } })),
  canned("openai-chat", sse(finish({ finish_reason: "function_call_filter: MALFORMED_FUNCTION_CALL" }))),
  canned("openai-chat", sse(finish({ finish_reason: "stop", native_finish_reason: "MALFORMED_FUNCTION_CALL" }))),
  canned("openai-chat", [JSON.stringify(finish({ finish_reason: "malformed_function_call" }))], "application/json"),
  canned("anthropic-messages", sse({ type: "message_delta", delta: { stop_reason: "malformed_tool_use" } })),
])("a tool call that the provider failed to make is a failure worth another try (%#)", async (upstream) => {
  const { error, text } = await relay(upstream);
  expect([error, text]).toMatchObject([
    { code: "provider_error", retryable: true },
    expect.stringContaining('"error"'),
  ]);
});

function charging(api: Api, cost?: number): Upstream {
  const usage = {
    prompt_tokens: 9,
    completion_tokens: 1,
    input_tokens: 9,
    output_tokens: 1,
    cache_read_input_tokens: 5,
    cost,
  };
  const reply = {
    "openai-chat": { choices: [{ message: { content: "ok" } }] },
    "openai-responses": { output: [] },
    "anthropic-messages": { content: [] },
  }[api];
  return canned(api, [JSON.stringify({ ...reply, usage })], "application/json");
}

async function reportOf(upstream: Upstream, price?: Price, stream = true) {
  let report: CallReport | undefined;
  const observed = observe(upstream, {
    price,
    onReply: (given) => void (report = given),
    onFailure: (_error, given) => void (report = given),
  });
  await (await post(observed, ask(upstream.api, { stream }))).text();
  return report!;
}

test.each(["openai-chat", "openai-responses", "anthropic-messages"] as const)(
  "%s: a reported cost comes before the price",
  async (api) => {
    for (const stream of [true, false]) {
      expect((await reportOf(charging(api, 2.5), { input: 1, output: 1 }, stream)).cost).toBe(2.5);
      expect((await reportOf(charging(api, 0), undefined, stream)).cost).toBe(0);
    }
  },
);

test("a call that fails is charged what the provider says", async () => {
  expect((await reportOf(canned("openai-chat", sse({ error: limited, usage: { cost: 0.5 } })))).cost).toBe(0.5);
});

test("a cost is an upper bound only where cache reads are charged as full input", async () => {
  const isBound = async (price: Price, cost?: number) =>
    (await reportOf(charging("anthropic-messages", cost), price)).isCostUpperBound;
  const price = { input: 3, output: 15 };
  expect([await isBound(price), await isBound({ ...price, cacheRead: 0.3 }), await isBound(price, 1)]).toEqual([
    true,
    undefined,
    undefined,
  ]);
});

test("with no price, reported costs keep a limit, for calls that come at once too", async () => {
  const guarded = guard(charging("openai-chat", 0.4), { maxCost: 1, reportsCost: true });
  const results = await Promise.all(Array.from({ length: 10 }, () => relay(guarded)));
  expect(results.filter(({ error }) => error?.code === "budget_spent")).toHaveLength(7);
  expect(guarded.spent.cost).toBeCloseTo(1.2);
});

test.each([true, false])("a cost limit with nothing to go by fails the reply (stream: %s)", async (stream) => {
  const { error } = await relay(
    guard(charging("openai-chat"), { maxCost: 1, reportsCost: true }),
    ask("openai-chat", { stream }),
  );
  expect(error).toMatchObject({ code: "budget_spent", message: expect.stringContaining("reports no cost") });
});

test("with no cost limit, calls with no price do not wait for each other", async () => {
  const inner = charging("openai-chat");
  const both = Promise.withResolvers<void>();
  let calls = 0;
  const call: Upstream["call"] = async (request) => {
    if (++calls === 2) both.resolve();
    await both.promise;
    return inner.call(request);
  };
  const guarded = guard({ api: inner.api, call }, { maxTotalTokens: 1e9 });
  expect(await Promise.all([relay(guarded), relay(guarded)])).toMatchObject([{ errors: [] }, { errors: [] }]);
});

test.each([
  ["llama.cpp", 2],
  ["another", 1],
])("two calls to the server %s take %i connections", async (name, count) => {
  const ports = new Set<unknown>();
  const { url } = await rawServer((request, response) => {
    ports.add(request.socket.remotePort);
    response.writeHead(200, { server: name }).end(JSON.stringify({ choices: [{ message: { content: "ok" } }] }));
  });
  const upstream = httpUpstream({ api: "openai-chat", baseUrl: url });
  for (const text of ["1", "2"]) expect((await relay(upstream, ask("openai-chat", {}, text))).reply.text).toBe("ok");
  expect(ports.size).toBe(count);
});
