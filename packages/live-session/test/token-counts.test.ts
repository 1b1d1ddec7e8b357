import type { ModelRequest, Upstream } from "@fairlead/llm-sse-bridge";
import { expect, test } from "vitest";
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
