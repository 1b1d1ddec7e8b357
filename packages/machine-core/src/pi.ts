export { type ModelProfile, piAgent, type PiAgentOptions, toPiModel } from "./pi/agent.ts";
