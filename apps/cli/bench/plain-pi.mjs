// The peer of the start-up benchmark: the least script that gets one reply out of pi.
import { Agent } from "@earendil-works/pi-agent-core";
import { streamSimple } from "@earendil-works/pi-ai/api/openai-completions";

/**
 * @param {string} baseUrl
 * @param {import("@earendil-works/pi-agent-core").AgentTool[]} tools
 * @returns {Agent}
 */
export function plainAgent(baseUrl, tools) {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  /** @type {import("@earendil-works/pi-ai").Model<"openai-completions">} */
  const model = {
    id: "m",
    name: "m",
    api: "openai-completions",
    provider: "mock",
    baseUrl,
    reasoning: false,
    input: ["text"],
    cost,
    contextWindow: 1e8,
    maxTokens: 4096,
  };
  return new Agent({
    initialState: { model, tools },
    streamFn: (_model, context, options) => streamSimple(model, context, { ...options, apiKey: "dummy" }),
  });
}

if (process.argv[1] === import.meta.filename) {
  const agent = plainAgent(process.argv[2] ?? "", []);
  await agent.prompt("hi");
  console.log(agent.state.errorMessage ?? "completed");
}
