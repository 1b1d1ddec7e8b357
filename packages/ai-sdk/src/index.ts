export {
  type AgentSessionOptions,
  type Connection,
  currentCall,
  openAgentSession,
  type ToolTraits,
} from "@fairlead/live-session/framework";
export { aiSdkAgent, type AiSdkAgentOptions } from "./agent.ts";
