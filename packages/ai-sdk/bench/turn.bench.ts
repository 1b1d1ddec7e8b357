// The method is in `race-turns.ts`.
import { z } from "zod";
import { createOpenAI, type OpenAIProviderSettings } from "@ai-sdk/openai";
import { isLoopFinished, ToolLoopAgent, type ToolSet, tool } from "ai";
import { aiSdkAgent } from "../dist/index.js";
import { raceTurns } from "./race-turns.ts";

function agentOn(connection: OpenAIProviderSettings, execute: () => string): ToolLoopAgent<never, ToolSet> {
  const tools: ToolSet = { work: tool({ inputSchema: z.object({}), execute }) };
  return new ToolLoopAgent<never, ToolSet>({
    model: createOpenAI(connection).chat("m"),
    tools,
    stopWhen: isLoopFinished(),
  });
}

await raceTurns({
  name: "the AI SDK",
  plain(baseURL, execute) {
    const agent = agentOn({ baseURL, apiKey: "dummy" }, execute);
    return async () => (await agent.stream({ prompt: "go" })).consumeStream();
  },
  durable: (execute) => aiSdkAgent((connection) => agentOn(connection, execute)),
});
