import { createOpenAI, openai } from "@ai-sdk/openai";
import { isStepCount, ToolLoopAgent, tool } from "ai";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { aiSdkAgent } from "../src/index.ts";
import { ASKING, hostedRig, SERVER, testHostedApprovals } from "./support/hosted.ts";

const gate = tool({ inputSchema: z.object({}), execute: () => "passed", needsApproval: true });
const tools = { shop: openai.tools.mcp(SERVER), gate };
const agentOf = (settings = {}) =>
  aiSdkAgent((connection) => new ToolLoopAgent({ model: createOpenAI(connection)("m"), tools, ...settings }));

testHostedApprovals(agentOf());

test("a step that asks for a hosted tool's approval counts, and does not end the run", async () => {
  const onEnd = vi.fn();
  const { answering, model } = await hostedRig(agentOf({ stopWhen: isStepCount(2), onEnd }), [ASKING, ASKING]);
  expect(await answering("go", true)).toMatchObject({ reason: "completed" });
  expect([model.requests.length, onEnd.mock.calls.map(([{ steps }]) => steps.length)]).toEqual([2, [2]]);
});

test("without OpenAI's store, a hosted tool's approval fails the run before anyone is asked, and the session goes on", async () => {
  const agent = agentOf({ providerOptions: { openai: { store: false } } });
  const { session, eventsOf, verdicts } = await hostedRig(agent, [ASKING, "done"]);
  await session.send("go");
  expect(await session.paused()).toEqual([]);
  expect(await session.wait()).toMatchObject({ reason: "error", error: expect.stringContaining("store: false") });
  expect([(await session.prompt("well?")).answer, verdicts(), eventsOf("wait_opened")]).toEqual(["done", [], []]);
});
