export type { Clock } from "./clock.ts";
export { SessionError, type SessionErrorCode } from "./errors.ts";
export { readChanges, type SessionChanges } from "./history/diff.ts";
export { type ForkOptions, forkSession } from "./history/fork.ts";
export {
  abortSession,
  finishRewind,
  type RewindOptions,
  type Rewound,
  redoSession,
  rewindSession,
  undoSession,
} from "./history/rewind.ts";
export { takeBackChanges, type TakeBackOptions } from "./history/take-back.ts";
export { commandRunner, type CommandRunnerOptions } from "./host/command-runner.ts";
export { inProcessRunner } from "./host/in-process-runner.ts";
export { moduleRunner, type ModuleRunnerOptions } from "./host/module-runner.ts";
export type {
  ApprovalRequest,
  Approve,
  ChildOptions,
  ChildRequest,
  ChildResult,
  SessionModel,
  SessionOptions,
  SessionToolContext,
  Verdict,
} from "./host/options.ts";
export { type OwnerBudget, readSpending } from "./host/owner-budget.ts";
export type { Message } from "./host/message.ts";
export { type Runner, type RunnerContext, type RunnerInstance, streamRunner } from "./host/runner.ts";
export { openSession } from "./host/session.ts";
export type { OpenedSession, SendOptions, Session, SetNotes } from "./host/session-api.ts";
export { socketRunner, type SocketRunnerOptions } from "./host/socket-runner.ts";
export type { WaitOutcome, WaitRequest } from "./host/wait-request.ts";
export { answerWait } from "./journal/answers.ts";
export type { LiveEvent, SessionEvent, StoredEvent } from "./journal/events.ts";
export {
  deleteSession,
  describeSession,
  inspectSession,
  type ListedSession,
  listSessions,
  type ListSessionsOptions,
  readNotes,
  readOpening,
  readSession,
  type SessionSummary,
} from "./journal/queries.ts";
export { watchSession } from "./journal/watch.ts";
export type { RunReason, RunResult, SessionUsage } from "./journal/records.ts";
export type { Wait } from "./journal/waits.ts";
export type { SessionLimits } from "./limits.ts";
export { type SubagentToolOptions, subagentTool } from "./subagent-tool.ts";
export type { Workspace } from "./workspace.ts";
