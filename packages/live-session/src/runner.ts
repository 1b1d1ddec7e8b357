export { SessionError, type SessionErrorCode } from "./errors.ts";
export type {
  AgentAdapter,
  AgentFactory,
  AgentMessage,
  AgentSetup,
  ModelEndpoint,
  OwnCall,
  OwnCallContext,
  OwnCallNotes,
  OwnResult,
} from "./runner/adapter.ts";
export { type ListenOptions, listenForHost } from "./runner/listen.ts";
export { type ServeOptions, serveSession } from "./runner/serve.ts";
export { serveSessions } from "./runner/shared.ts";
