// An ordinary AI SDK agent. Only its model differs: it is made from the session's connection.
import { appendFileSync } from "node:fs";
import { createOpenAI } from "@ai-sdk/openai";
import { aiSdkAgent, currentCall } from "@fairlead/ai-sdk";
import { ToolLoopAgent, tool } from "ai";
import { z } from "zod";

export const MODEL: string = process.env.MODEL ?? "gpt-5.6-sol";

const tools = {
  findOrder: tool({
    description: "Looks up an order",
    inputSchema: z.object({ order: z.string() }),
    execute: ({ order }) => ({ order, item: "a kettle", dollars: 40 }),
  }),
  refund: tool({
    description: "Refunds an order",
    inputSchema: z.object({ order: z.string(), dollars: z.number() }),
    needsApproval: true,
    execute(refund) {
      appendFileSync(".state/refunds.jsonl", `${JSON.stringify({ ...refund, key: currentCall().idempotencyKey })}\n`);
      return "refunded";
    },
  }),
};

export default aiSdkAgent(
  (connection) =>
    new ToolLoopAgent({ model: createOpenAI(connection)(MODEL), instructions: "You help a shop's customers.", tools }),
  { tools: { findOrder: { readOnly: true } } },
);
