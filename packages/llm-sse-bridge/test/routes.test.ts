import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { type Api, bridgeFetch, functionUpstream, guard, httpUpstream } from "../src/index.ts";
import { anthropic, openai, type Target } from "./clients.ts";
import { APIS, KEY, listening, overChannel, rawServer, scripted, watched } from "./support.ts";

const messages = [{ role: "user" as const, content: "hi" }];
const count = (api: Api, target: Target, fields = {}) =>
  api === "anthropic-messages"
    ? anthropic(target).beta.messages.countTokens({ model: "any", messages, ...fields })
    : openai(target).responses.inputTokens.count({ model: "any", input: messages, ...fields });

test.each([
  ["anthropic-messages", "/v1/messages/count_tokens"],
  ["openai-responses", "/responses/input_tokens"],
] as const)("%s: the SDK counts tokens, on the pinned model and outside budgets and reports", async (api, path) => {
  const seen: unknown[] = [];
  const { url } = await rawServer((request, response) => {
    void json(request).then((body) => {
      seen.push([request.url, (body as { model: string }).model]);
      response.writeHead(200, { "content-type": "application/json" }).end('{"input_tokens":7}');
    });
  });
  const guarded = guard(httpUpstream({ api, baseUrl: url, apiKey: KEY }), { model: "pinned", maxRequests: 1 });
  const { upstream, replies, errors } = watched(guarded);
  for (const target of [await listening(overChannel(upstream).upstream), { fetch: bridgeFetch({ upstream }) }]) {
    expect(await count(api, target)).toMatchObject({ input_tokens: 7 });
    await expect(count(api, target, { mcp_servers: [{}] })).rejects.toMatchObject({ status: 403 });
  }
  expect(seen).toEqual(Array(2).fill([path, "pinned"]));
  expect([guarded.spent.requests, replies, errors]).toEqual([0, [], []]);

  const own = overChannel(guard(functionUpstream({ api, complete: () => expect.unreachable() }), {})).upstream;
  await expect(count(api, await listening(own))).rejects.toMatchObject({ status: 404 });
});

test.each(APIS)("%s: the SDK lists the models that the host names, and none otherwise", async (api) => {
  const { model, upstream } = await scripted(api, []);
  const list = (target: Target) => (api === "anthropic-messages" ? anthropic : openai)(target).models.list();
  const models = ["a", "b"];
  for (const target of [await listening(upstream, { models }), { fetch: bridgeFetch({ upstream, models }) }]) {
    expect((await list(target)).data.map(({ id }) => id)).toEqual(models);
  }
  await expect(list({ ...(await listening(upstream, { models })), token: "x" })).rejects.toMatchObject({ status: 401 });
  await expect(list(await listening(upstream))).rejects.toMatchObject({ status: 404 });
  expect(model.requests).toEqual([]);
});
