export {
  addOutputFlags,
  addSessionFlags,
  lastingFlagsSchema,
  parseSeconds,
  type SessionFlags,
} from "./session/flags.ts";
export { addContinueFlag, addTaskFlags, askLaterOption } from "./session/task-flags.ts";
export { openSessionHistory } from "./session/history.ts";
export { commandFor } from "./session/commands.ts";
export { beginClosing, GRACE_MS, STOPPING } from "./session/leave.ts";
export { describeApplied, describeWentBack } from "./session/outcomes.ts";
export { type AnswerRequest, answerStored, chooseWaits, describeAnswer } from "./session/answer.ts";
export { chooseApprove } from "./session/approvals.ts";
export { configuredConfinement, configuredLimits, readConfig } from "./session/config.ts";
export { lastSessionIn, recentSessions } from "./session/folders.ts";
export { checkSandboxFlags, openSandbox, requireIsolation } from "./session/open-sandbox.ts";
export { fileSettings, harnessOptions } from "./session/harness-options.ts";
export type { SessionRecipe } from "./session/recipe.ts";
export { startSession } from "./session/start.ts";
export { addStateFlag, openState, stateFolder, stateUrl } from "./session/state.ts";
export {
  mergeFlags,
  parseSaved,
  recallSession,
  requireSession,
  type SavedSession,
  savedSession,
  toSaved,
} from "./session/saved.ts";
export { EventPrinter } from "./terminal/event-printer.ts";
export { onInterrupt, onTerminate } from "./terminal/signals.ts";
export { LineInput } from "./terminal/line-input.ts";
export { exitStatus, failRun, printResult, printWaiting, runTask } from "./session/run-task.ts";
export { codingRecipe } from "./session/coding-recipe.ts";
export { isolationOption } from "./sandbox-flags.ts";
