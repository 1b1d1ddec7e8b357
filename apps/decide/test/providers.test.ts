import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { createPool } from "@fairlead/primed-pool";
import { openaiRuntime } from "@fairlead/primed-pool/openai";
import { expect, onTestFinished, test } from "vitest";
import { jsonl, setUp } from "./support.ts";

const answer = { choices: [{ message: { content: "yes" } }], usage: { prompt_tokens: 9, cost: 0.25 } };
const json = (status: number, body: unknown) => (response: ServerResponse) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

/** Gives `replies` in turn, and then answers. */
async function provider(...replies: ((response: ServerResponse) => unknown)[]) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url!);
    request.resume().on("end", () => (replies.shift() ?? json(200, answer))(response));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { asked, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

test("a failed tool call is tried again, and the cost that replies report is summed", async () => {
  const { url } = await provider(
    json(400, { error: { code: "tool_use_failed", message: "Adjust your prompt" } }),
    json(200, { ...answer, choices: [{ message: {}, finish_reason: "MALFORMED_FUNCTION_CALL" }] }),
  );
  const { status, stderr } = await (await setUp()).run(jsonl(["a", "b"]), "--base-url", url, "--retries", "2");
  expect([status, stderr]).toEqual([0, expect.stringMatching(/2 retries[^]*Cost: \$0\.7500/)]);
});

test.each([
  json(429, [{ error: { code: 429, message: "Quota", details: [{ retryDelay: "7200s" }] } }]),
  json(200, { error: { code: "rate_limit_exceeded", message: "Please try again in 2h" } }),
])("a wait that only the body gives is kept (%#)", async (refusal) => {
  const { url } = await provider(refusal);
  const pool = createPool({ runtime: openaiRuntime({ model: "m", apiKey: "dummy", baseUrl: url }) });
  onTestFinished(() => pool.close());
  await expect(pool.decide({ key: "k", instructions: "Say yes" }, { input: "a" })).rejects.toMatchObject({
    reason: "rate_limited",
  });
  expect(pool.limits().resetsAt).toBeGreaterThan(Date.now() + 3_600_000);
});

test.each([
  ["openai/m", 200],
  ["anthropic/m", 500],
])("%s: a reply of status %i that never ends fails its row at the limit", async (model, status) => {
  const endless = function* () {
    for (;;) yield Buffer.alloc(2 ** 16, " ");
  };
  const { url } = await provider((response) => Readable.from(endless()).pipe(response.writeHead(status)));
  const { lines } = await (await setUp(model)).run(jsonl(["a"]), "--base-url", url);
  expect(lines).toMatchObject([{ error: { message: expect.stringContaining("limit of 16 MiB") } }]);
});

test.skipIf(!process.allowedNodeEnvironmentFlags.has("--use-env-proxy"))("HTTP_PROXY carries the calls", async () => {
  const [{ url, asked }, { env, run }] = [await provider(), await setUp()];
  Object.assign(env, { HTTP_PROXY: url });
  // The name is only ever told to the proxy.
  expect((await run(jsonl(["a"]), "--base-url", "http://provider.invalid/v1")).status).toBe(0);
  expect(asked).toEqual(["http://provider.invalid/v1/chat/completions"]);
});
