export { addOutputFlags, addSessionFlags, lastingFlagsSchema, type SessionFlags } from "./session/flags.ts";
export { type CliSession, type SessionRecipe, startSession } from "./session/start.ts";
export { addStateFlag, openState, type State, stateFolder, stateUrl } from "./session/state.ts";
export { mergeFlags, type SavedSession, savedSession, toSaved } from "./session/saved.ts";
export { EventPrinter, inputTokens } from "./terminal/event-printer.ts";
export { onInterrupt, onTerminate } from "./terminal/signals.ts";
export { LineInput } from "./terminal/line-input.ts";
export { exitStatus, failRun, printResult, runTask } from "./session/run-task.ts";
export { codingRecipe } from "./session/coding-recipe.ts";
