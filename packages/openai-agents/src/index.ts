export {
  type AgentSessionOptions,
  type Connection,
  currentCall,
  openAgentSession,
  type ToolTraits,
} from "@fairlead/live-session/framework";
export { openAiAgent, type OpenAiAgentOptions } from "./agent.ts";
