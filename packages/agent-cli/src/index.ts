export { AgentCliError, type AgentCliErrorCode } from "./errors.ts";
export { type AgentCli, type AgentCliOptions, type CallAtWork, openAgentCli } from "./open.ts";
export type { AgentProfile, ProfilePart, Shape, Template } from "./profile.ts";
export { resolveProfile } from "./profiles.ts";
export type { Access } from "./servers.ts";
