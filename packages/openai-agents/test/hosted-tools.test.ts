import { Agent, hostedMcpTool, tool } from "@openai/agents";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { ASKING, hostedRig, SERVER, testHostedApprovals } from "../../ai-sdk/test/support/hosted.ts";
import { call } from "../../ai-sdk/test/support/rig.ts";
import { openAiAgent } from "../src/index.ts";

const gate = tool({
  name: "gate",
  description: "",
  parameters: z.object({}),
  execute: () => "passed",
  needsApproval: true,
});
const agentOf = (settings = {}) => new Agent({ name: "A", tools: [hostedMcpTool({ ...SERVER, ...settings }), gate] });

testHostedApprovals(openAiAgent(agentOf()));

test.each([{ approve: true }, { approve: false, reason: "No." }])("its own onApproval decides: %o", async (verdict) => {
  const onApproval = vi.fn(async () => verdict);
  const { session, verdicts } = await hostedRig(openAiAgent(agentOf({ onApproval })), [ASKING, "done"]);
  expect([(await session.prompt("go")).answer, verdicts()]).toMatchObject(["done", [verdict]]);
});

test("an inner agent's is approved across hosts too", async () => {
  const agent = openAiAgent(new Agent({ name: "Outer", tools: [agentOf().asTool({ toolName: "clerk" })] }));
  const steps = [call("clerk", { input: "refund" }), ASKING, call("gate"), "Refunded.", "done"];
  const { answering, refunds, eventsOf } = await hostedRig(agent, steps);
  expect([(await answering("go", true, true))?.answer, refunds.length, eventsOf("warning")]).toEqual(["done", 1, []]);
});
