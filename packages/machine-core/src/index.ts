export { type CodeGrader, type Criterion, type Grade, graderOf } from "./definition/criteria.ts";
export { loadMachine } from "./definition/load-machine.ts";
export { defineMachine, type Machine, type MachineContext, type MachineDefinition } from "./definition/machine.ts";
export { machineTools } from "./definition/tools.ts";
export { MachineError, type MachineErrorCode } from "./errors.ts";
export { type GradeOptions, gradeRun } from "./grading/grade-run.ts";
export { createJudge, type Judge, type JudgeOptions } from "./grading/judge.ts";
export { toChatExample } from "./runs/chat-example.ts";
export { type Meter, meter } from "./runs/meter.ts";
export type { Recorder, RunEnd, RunStart } from "./runs/recorder.ts";
export { openRunStore, type RunStore, type RunStoreOptions } from "./runs/run-store.ts";
export {
  type Feedback,
  type Message,
  messageSchema,
  type Run,
  type RunEvent,
  type Scorecard,
  type Spend,
} from "./runs/run.ts";
export type { RunFilter, RunSummary } from "./runs/summary.ts";
export { type Case, loadCases } from "./suites/cases.ts";
export { compareSuites, type Comparison } from "./suites/compare.ts";
export { type AgentTask, type MachineAgent, runSuite, type SuiteEvent, type SuiteOptions } from "./suites/run-suite.ts";
export type { CaseResult, Suite } from "./suites/suite.ts";
