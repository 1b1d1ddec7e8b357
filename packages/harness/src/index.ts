export type { ApprovalContext, AskUser } from "./approvals.ts";
export {
  type CheckedResult,
  type CheckEvent,
  type CheckOptions,
  type CheckOutcome,
  checkEachRun,
  readCheckedResult,
  waitAndCheck,
} from "./check.ts";
export { HarnessError, type HarnessErrorCode } from "./errors.ts";
export {
  type Applied,
  type ApplyRequest,
  copyForSession,
  type Forked,
  type ForkRequest,
  type HistoryOptions,
} from "./files/fork.ts";
export {
  type GoBackOptions,
  type History,
  openHistory,
  removeSession,
  type WentBack,
} from "./history.ts";
export { outputFromJsonSchema } from "./json-output.ts";
export { type Harness, type HarnessOptions, openHarness } from "./open-harness.ts";
export { openSandbox } from "./sandbox.ts";
export { harnessSettingsSchema, type SettingLabels } from "./settings/schemas.ts";
export { readSettings } from "./settings/read-settings.ts";
export type { HarnessSettings, SandboxSettings } from "./settings/table.ts";
export { openState, type State } from "./state.ts";
export type { EquipContext } from "./workplace.ts";
