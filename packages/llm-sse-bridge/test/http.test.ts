import { execFile } from "node:child_process";
import { once } from "node:events";
import http, { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { hasProgram, until } from "@fairlead/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { networkFailure } from "../src/upstreams/network-errors.ts";
import { httpUpstream, startBridge } from "../src/index.ts";
import {
  APIS,
  ask,
  KEY,
  listening,
  overChannel,
  post,
  ROUTES,
  rawServer,
  relay,
  scripted,
  watched,
} from "./support.ts";

const api = "openai-chat";
const provider = (url: string, apiKey = KEY) => httpUpstream({ api, baseUrl: `${url}/v1`, apiKey });
const SSE = { "content-type": "text/event-stream" };
const chunk = (content: string, finish_reason: string | null = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason }] })}\n\n`;

describe.each(APIS)("%s", (api) => {
  test("the provider gets the exact body, feature headers and the key, and nothing else of the client's", async () => {
    const { model, upstream } = await scripted(api, () => "ok", { headers: { "X-Team": "a", "anthropic-beta": "h" } });
    const body = JSON.stringify(ask(api, { unknown: [{ cache_control: {} }], seed: 0 })).replace(
      '"seed":0',
      '"seed":9223372036854775807',
    );
    const headers = { "anthropic-beta": "c", "openai-beta": "o", cookie: "c", "openai-project": "p", "x-team": "b" };
    const remote = overChannel(upstream);
    for (const bridge of [await listening(upstream), await listening(remote.upstream)]) {
      await (await bridge.send(body, { headers })).text();
      const seen = model.requests.at(-1)!;
      expect(seen).toMatchObject({ rawBody: body, refusal: undefined });
      expect(seen.headers).toMatchObject({ "anthropic-beta": "h,c", "openai-beta": "o", "x-team": "a" });
      expect(JSON.stringify([seen.headers, remote.frames])).not.toMatch(new RegExp(`${bridge.token}|cookie|project`));
    }
  });

  test("status, error body, Retry-After and rate-limit headers reach the client, with no retry", async () => {
    const headers = { "retry-after": "7", "x-ratelimit-remaining-tokens": "0", "anthropic-ratelimit-x": "1" };
    const body = '{"error": {"message": "Slow down", "extra": 1}}';
    const step = { error: { status: 429, body }, headers: { ...headers, "set-cookie": "a=b" } };
    const { model, upstream: inner } = await scripted(api, () => step);
    const { upstream, errors } = watched(inner);
    const response = await (await listening(overChannel(upstream).upstream)).send();
    expect([response.status, await response.text(), response.headers.get("set-cookie")]).toEqual([429, body, null]);
    expect(Object.fromEntries(response.headers)).toMatchObject(headers);
    expect(errors).toMatchObject([{ code: "rate_limited", retryable: true, retryAfterMs: 7000 }]);
    expect(model.requests).toHaveLength(1);
  });

  test("the endpoint refuses a wrong token, route or body before any call", async () => {
    const { model, upstream } = await scripted(api, () => "ok");
    const limit = JSON.stringify(ask(api)).length;
    const { url, token, send } = await listening(upstream, { maxBodyBytes: limit });
    const over = JSON.stringify(ask(api, {}, "hi!"));
    const headers = { "x-api-key": token };
    const responses = await Promise.all([
      send(undefined, { headers: { authorization: "Bearer wrong" } }),
      fetch(url + ROUTES[api], { method: "POST", body: "{}" }),
      fetch(url + ROUTES[api], { headers }),
      fetch(`${url}/v1/files`, { method: "POST", headers }),
      ...["{", "[]", '{"stream":"true"}', over].map((body) => send(body)),
      send("", { body: new Blob([over]).stream(), duplex: "half" }),
    ]);
    expect(responses.map(({ status }) => status)).toEqual([401, 401, 404, 404, 400, 400, 400, 413, 413]);
    expect(await responses[0]!.json()).toMatchObject({ error: { code: "invalid_token" } });
    expect(model.requests).toEqual([]);
    expect((await send()).status).toBe(200);
  });
});

test.each([
  [{ status: 401 }, {}, { code: "unauthorized", retryable: false }, "check the API key"],
  [{ status: 404, body: "<html>" }, {}, { code: "not_found", retryable: false }, "an HTML page; check the base URL"],
  [{ status: 429, code: "insufficient_quota" }, {}, { code: "quota_exhausted", retryable: false }, "add credit"],
  [{ status: 400, message: "too\n\u001blong" }, {}, { retryable: false }, "400: too long"],
  [{ status: 529 }, { "retry-after-ms": "250", "retry-after": "1" }, { retryable: true, retryAfterMs: 250 }, "529"],
  [{ status: 503 }, { "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, { retryAfterMs: 0 }, "503"],
  [{ status: 500 }, { "x-should-retry": "false" }, { retryable: false }, "500"],
  [
    { status: 200, body: "<!doctype html>" },
    {},
    { code: "invalid_response", retryable: false },
    "HTML page instead of JSON",
  ],
  [{ status: 200, message: "busy", code: "overloaded" }, {}, { status: 529, retryable: true }, "busy"],
])("the answer %j is explained", async (error, headers, expected, words) => {
  const failed = await relay((await scripted(api, [{ error, headers }])).upstream);
  expect(failed.error).toMatchObject({ ...expected, message: expect.stringContaining(words) });
  expect([failed.response.ok, failed.failure.usage.totalTokens]).toEqual([false, 0]);
});

test("a server that is not there, or not TLS, is named with the fix", async () => {
  const { url, server } = await rawServer(() => {});
  expect((await relay(provider(url.replace("http", "https")))).error.message).toContain("does not speak https");
  await promisify(server.close.bind(server))();
  const { error, response } = await relay(provider(url));
  expect(error).toMatchObject({
    code: "unreachable",
    message: expect.stringContaining("refused the connection; check"),
  });
  expect(response.status).toBe(502);
  const unresolved = Object.assign(new Error("getaddrinfo"), { code: "ENOTFOUND" });
  expect(networkFailure(unresolved, new URL("https://llm.invalid")).message).toContain("llm.invalid did not resolve");
});

test("bad options are refused at once, without repeating a key", async () => {
  expect(() => httpUpstream({ api, baseUrl: "localhost:80/v1" })).toThrow("must start with http");
  expect(() => httpUpstream({ api: "gemini" as never })).toThrow('Unknown api "gemini"');
  expect(() => httpUpstream({ api, apiKey: "sk-a\nb" })).toThrow(/^The header "authorization" holds a character/);
  const { url } = await rawServer(() => {});
  await expect(startBridge({ upstream: provider(url), port: Number(new URL(url).port) })).rejects.toThrow(
    "Cannot listen",
  );
});

test.each([KEY, "sk-short"])("the key %s is masked wherever a provider's error repeats it", async (key) => {
  const error = JSON.stringify({ error: { message: `Bad key ${key}` } });
  for (const [status, body] of [
    [401, error],
    [401, error.replaceAll("/", "\\/")],
    [200, error],
    [200, `${chunk("hi")}data: ${error}\n\n`],
  ] as const) {
    const { url } = await rawServer((_request, response) => {
      const middle = body.indexOf("sk-") + 4;
      response.writeHead(status, status === 200 ? SSE : { "x-request-id": key }).write(body.slice(0, middle));
      setTimeout(() => response.end(body.slice(middle)), 5);
    });
    const { upstream, errors } = watched(provider(url, key));
    const remote = overChannel(upstream);
    expect(await (await post(remote.upstream)).text()).toContain("Bad key [redacted]");
    expect(JSON.stringify([remote.frames, errors[0]!.message])).not.toMatch(/\bsk-/);
  }
});

test("a placeholder key is not masked in what the model writes", async () => {
  const { url } = await rawServer((_request, response) =>
    response.writeHead(200, SSE).end(chunk("run ollama", "stop")),
  );
  expect((await relay(provider(url, "ollama"))).reply.text).toBe("run ollama");
});

test("a redirect is not followed, by the host or by the client", async () => {
  let visits = 0;
  const elsewhere = await rawServer((_request, response) => response.end(String(++visits)));
  const { url } = await rawServer((_request, response) => response.writeHead(307, { location: elsewhere.url }).end());
  const response = await (await listening(provider(url))).send();
  expect([response.status, await response.json(), visits]).toMatchObject([502, { error: { code: "redirected" } }, 0]);
});

test("one connection serves many streams, a query in the base URL is kept, and gzip is undone", async () => {
  const seen = new Set();
  const { url } = await rawServer((incoming, response) => {
    seen.add(`${incoming.socket.remotePort} ${incoming.url}`);
    response
      .writeHead(200, { ...SSE, "content-encoding": "gzip" })
      .end(gzipSync(`${chunk("hi", "stop")}data: [DONE]\n\n`));
  });
  const upstream = httpUpstream({ api, baseUrl: `${url}/x/?api-version=1` });
  for (let call = 0; call < 3; call++) expect((await relay(upstream)).reply.text).toBe("hi");
  expect([...seen]).toEqual([expect.stringMatching(/ \/x\/chat\/completions\?api-version=1$/)]);
});

test("a provider that stays open after its last event does not hold the client, and is hung up on", async () => {
  let isClosed = false;
  const { url } = await rawServer((_request, response) => {
    response
      .on("close", () => (isClosed = true))
      .writeHead(200, SSE)
      .write(`${chunk("hi", "stop")}data: [DONE]\n\n`);
  });
  expect((await relay(provider(url))).reply.text).toBe("hi");
  await until(() => isClosed);
});

test.each([true, 2])("silence (hang: %s) ends at the idle limit", async (hang) => {
  const { upstream } = await scripted(api, [{ text: "x".repeat(99), hang }], { idleTimeoutMs: 100 });
  expect((await relay(upstream)).error).toMatchObject({ code: "timeout", retryable: true });
});

test("a silent stream gets 5 minutes, and then twice as long each time, up to 30", async () => {
  const { upstream } = await scripted(api, () => ({ hang: true }));
  const limits: number[] = [];
  const real = http.request;
  const spy = vi.spyOn(http, "request").mockImplementation((options) => {
    limits.push(options.timeout / 60_000);
    const outgoing = real(options);
    return outgoing.on("finish", () => outgoing.emit("timeout"));
  });
  onTestFinished(() => spy.mockRestore());
  for (const stream of [false, true, true, true, true])
    await expect(upstream.call({ body: { model: "m", stream }, headers: {} })).rejects.toMatchObject({
      code: "timeout",
    });
  expect(limits).toEqual([30, 5, 10, 20, 30]);
});

test("a waiting fetch gets interim responses, then the provider's own status", async () => {
  const gate = Promise.withResolvers<{ error: { status: number } }>();
  const { url, token } = await listening((await scripted(api, () => gate.promise)).upstream, { heartbeatMs: 10 });
  const headers = { authorization: `Bearer ${token}`, "sec-fetch-mode": "cors" };
  const outgoing = request(url + ROUTES[api], { method: "POST", headers }).end(JSON.stringify(ask(api)));
  for (let beat = 0; beat < 2; beat++) expect((await once(outgoing, "information"))[0].statusCode).toBe(102);
  gate.resolve({ error: { status: 429 } });
  expect((await once(outgoing, "response"))[0].statusCode).toBe(429);
});

test.skipIf(!hasProgram("python3"))(
  "Python's http.client, which cannot take an interim response, gets none",
  async () => {
    const { upstream } = await scripted(api, [{ text: "hi", delayMs: 100 }]);
    const { url, token } = await listening(upstream, { heartbeatMs: 10 });
    const code = `import http.client, sys
c = http.client.HTTPConnection(sys.argv[1])
c.request("POST", "${ROUTES[api]}", sys.argv[3], {"x-api-key": sys.argv[2]})
print(c.getresponse().status)`;
    const { stdout } = await promisify(execFile)("python3", [
      "-c",
      code,
      new URL(url).host,
      token,
      JSON.stringify(ask(api)),
    ]);
    expect(stdout).toBe("200\n");
  },
);

test("a silent stream carries comments, and closing the bridge ends it at both sides", async () => {
  const { model, upstream } = await scripted(api, [{ hang: 0 }]);
  const bridge = await listening(upstream, { heartbeatMs: 10 });
  const reader = (await bridge.send()).body!.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toMatch(/^(: ping\n)+$/);
  await Promise.all([bridge.close(), bridge.close()]);
  await until(() => model.requests[0]!.clientLeft);
  await expect(bridge.send()).rejects.toThrow("fetch failed");
});

test.each(["directly", "over a channel"])("a client that does not read holds the provider back, %s", async (path) => {
  const [event, total] = [chunk("x".repeat(65_000)), 1000];
  let written = 0;
  const { url } = await rawServer((_request, response) => {
    const write = () => {
      while (written < total) if (++written && !response.write(event)) return;
      response.end(chunk("", "stop"));
    };
    response.on("drain", write).writeHead(200, SSE);
    write();
  });
  const bridge = await listening(path === "directly" ? provider(url) : overChannel(provider(url)).upstream);
  const response = await bridge.send();
  for (let before = -1; before !== written; await sleep(200)) before = written;
  expect(written).toBeLessThan(total / 2);
  let bytes = 0;
  for await (const piece of response.body!) bytes += piece.length;
  expect(bytes).toBeGreaterThan(total * event.length);
});

test.skipIf(!process.allowedNodeEnvironmentFlags.has("--use-env-proxy"))(
  "HTTPS_PROXY carries calls, except to loopback, and its refusal does not show its password",
  async () => {
    const tunnels: unknown[] = [];
    const proxy = await rawServer((_request, response) => response.writeHead(418).end());
    proxy.server.on("connect", ({ url }, socket) => {
      tunnels.push(url);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    onTestFinished(() => void vi.unstubAllEnvs());
    const proxyUrl = proxy.url.replace("//", "//user:dummy-password@");
    for (const [name, value] of Object.entries({ https_proxy: proxyUrl, http_proxy: proxyUrl, no_proxy: "" })) {
      vi.stubEnv(name, value).stubEnv(name.toUpperCase(), value);
    }
    // The name is only ever told to the proxy above.
    const { error, text } = await relay(provider("https://provider.invalid"));
    expect([tunnels, error.code]).toEqual([["provider.invalid:443"], "unreachable"]);
    expect(text).toContain("check HTTPS_PROXY");
    expect(text).not.toContain("dummy-password");
    expect((await relay((await scripted(api, ["direct"])).upstream)).reply.text).toBe("direct");
  },
);
