import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { httpUpstream, type ModelRequest, record, replay, type Upstream } from "@fairlead/llm-sse-bridge";
import { tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import type { AgentFactory } from "../src/runner.ts";
import { localRunner, setUp } from "./support/harness.ts";

async function counting(canCount: boolean) {
  const asked: ModelRequest["body"][] = [];
  const answers: [number, unknown][] = [];
  let count = async () => {};
  const agent: AgentFactory = ({ endpoint }) => {
    count = async () => {
      const body = JSON.stringify({ model: "another", messages: [{ role: "user", content: "hi" }] });
      const response = await endpoint.fetch(`${endpoint.baseUrl}/v1/messages/count_tokens`, { method: "POST", body });
      answers.push([response.status, await response.json()]);
    };
    return { prompt: count, abort() {} };
  };
  const countTokens: Upstream["countTokens"] = async ({ body }) => {
    asked.push(body);
    return { status: 200, headers: { "content-type": "application/json" }, body: ['{"input_tokens":7}'] };
  };
  const { open, upstream } = await setUp([], { api: "anthropic-messages" });
  const session = await open({
    runner: localRunner(agent),
    upstream: { ...upstream, countTokens: canCount ? countTokens : undefined },
  });
  return { result: await session.prompt("go"), asked, answers, count };
}

test("an agent can count tokens during a run, for the session's model and at the cost of no turn", async () => {
  const { result, asked, answers, count } = await counting(true);
  expect(result.turns).toBe(0);
  await count();
  expect(asked).toEqual([{ model: "scripted", messages: [{ role: "user", content: "hi" }] }]);
  expect(answers).toMatchObject([
    [200, { input_tokens: 7 }],
    [400, { error: { message: expect.stringContaining("No run is under way") } }],
  ]);
});

test("an upstream that cannot count tokens says so", async () => {
  const { answers } = await counting(false);
  expect(answers).toMatchObject([[404, { error: { message: expect.stringContaining("does not count tokens") } }]]);
});

/** Counts a message's tokens and then sends it, through the bridge on loopback. Keeps each answer's status and body. */
function countsFirst(answers: [number, unknown][]): AgentFactory {
  return ({ endpoint }) => ({
    async prompt({ text }) {
      const { baseUrl, token } = await endpoint.listen();
      const body = JSON.stringify({ model: "another", max_tokens: 9, messages: [{ role: "user", content: text }] });
      for (const route of ["messages/count_tokens", "messages"]) {
        const headers = { "x-api-key": token, "content-type": "application/json" };
        const response = await fetch(`${baseUrl}/v1/${route}`, { method: "POST", headers, body });
        answers.push([response.status, await response.json()]);
      }
    },
    abort() {},
  });
}

/** The scripted model has no route for counts, so this server stands in for it. It never answers a count of "hang". */
async function withCounter(upstream: Upstream) {
  const counts: { model: string; key: unknown; isClosed: boolean }[] = [];
  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { model, messages } = (await json(request)) as { model: string; messages: { content: string }[] };
    const count = { model, key: request.headers["x-api-key"], isClosed: false };
    counts.push(count);
    response.on("close", () => (count.isClosed = true));
    if (messages[0]!.content !== "hang") response.end('{"input_tokens":7}');
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { countTokens } = httpUpstream({ api: upstream.api, baseUrl, apiKey: "dummy-key" });
  return { counts, upstream: { ...upstream, countTokens } };
}

test("a count reaches the provider with the host's key and model, and an abort ends one that hangs", async () => {
  const { open, upstream: scripted } = await setUp(["one", "two"], { api: "anthropic-messages" });
  const { counts, upstream } = await withCounter(scripted);
  const answers: [number, unknown][] = [];
  const runner = localRunner(countsFirst(answers));
  const session = await open({ runner, upstream });
  expect(await session.prompt("go")).toMatchObject({ answer: "one", turns: 1 });
  expect([answers[0], counts]).toMatchObject([[200, { input_tokens: 7 }], [{ model: "scripted", key: "dummy-key" }]]);

  await session.send("hang");
  await until(() => counts[1]);
  await session.abort();
  await until(() => counts[1]!.isClosed);
  // A runner that did not end its run would have been replaced.
  expect([(await session.prompt("again")).answer, runner.starts()]).toEqual(["two", 1]);
});

test("a recorded run and its replay both refuse a count, so the agent does the same in each", async () => {
  const { open, upstream: scripted } = await setUp(["one"], { api: "anthropic-messages" });
  const path = join(tempDir(), "calls.jsonl");
  const { upstream } = await withCounter(scripted);
  for (const make of [() => record(upstream, { path }), () => replay({ path })]) {
    const answers: [number, unknown][] = [];
    const session = await open({ runner: localRunner(countsFirst(answers)), upstream: await make() });
    expect([(await session.prompt("go")).answer, answers.map(([status]) => status)]).toEqual(["one", [404, 200]]);
  }
});
