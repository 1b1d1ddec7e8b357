// The method is in `race-turns.ts`.
import { z } from "zod";
import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents";
import { openAiAgent } from "../dist/index.js";
import { raceTurns } from "../../ai-sdk/bench/race-turns.ts";

function agentWith(execute: () => string): Agent {
  return new Agent({
    name: "A",
    model: "m",
    tools: [tool({ name: "work", description: "", parameters: z.object({}), execute })],
  });
}

await raceTurns({
  name: "OpenAI Agents",
  plain(baseURL, execute) {
    const modelProvider = new OpenAIProvider({ baseURL, apiKey: "dummy", useResponses: false });
    const [agent, runner] = [agentWith(execute), new Runner({ modelProvider, tracingDisabled: true })];
    return async () => {
      const result = await runner.run(agent, "go", { stream: true, maxTurns: null });
      for await (const _event of result);
      await result.completed;
    };
  },
  durable: (execute) => openAiAgent(agentWith(execute), { maxTurns: null }),
});
