export { type Connection, currentCall, type ToolTraits } from "@fairlead/live-session/framework";
export { aiSdkAgent, type AiSdkAgentOptions } from "./agent.ts";
