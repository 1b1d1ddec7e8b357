// The peer of the start-up benchmark: the least script that gets one reply out of pi.
import { Agent } from "@earendil-works/pi-agent-core";
import { streamSimple } from "@earendil-works/pi-ai/api/openai-completions";

/** @type {import("@earendil-works/pi-ai").Model<"openai-completions">} */
const model = {
  id: "m",
  name: "m",
  api: "openai-completions",
  provider: "mock",
  baseUrl: process.argv[2] ?? "",
  reasoning: false,
  input: ["text"],
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  contextWindow: 1e8,
  maxTokens: 4096,
};
const agent = new Agent({
  initialState: { model },
  streamFn: (_model, context, options) => streamSimple(model, context, { ...options, apiKey: "dummy" }),
});
await agent.prompt("hi");
console.log(agent.state.errorMessage ?? "completed");
