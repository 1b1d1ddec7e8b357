export { type Connection, currentCall, type ToolTraits } from "@fairlead/live-session/framework";
export { openAiAgent, type OpenAiAgentOptions } from "./agent.ts";
