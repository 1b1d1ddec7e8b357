export { SessionError, type SessionErrorCode } from "./errors.ts";
export { commandRunner, type CommandRunnerOptions } from "./host/command-runner.ts";
export { inProcessRunner } from "./host/in-process-runner.ts";
export type {
  ApprovalRequest,
  Approve,
  SessionModel,
  SessionOptions,
  SessionToolContext,
} from "./host/options.ts";
export type { Message } from "./host/message.ts";
export { type Runner, type RunnerContext, type RunnerInstance, streamRunner } from "./host/runner.ts";
export { type OpenedSession, openSession, type Session } from "./host/session.ts";
export { socketRunner, type SocketRunnerOptions } from "./host/socket-runner.ts";
export type { LiveEvent, SessionEvent, StoredEvent } from "./journal/events.ts";
export {
  deleteSession,
  inspectSession,
  type ListedSession,
  listSessions,
  type ListSessionsOptions,
  readSession,
  type SessionSummary,
} from "./journal/queries.ts";
export type { RunReason, RunResult, SessionUsage } from "./journal/records.ts";
export type { SessionLimits } from "./limits.ts";
