export {
  type CheckedResult,
  type CheckEvent,
  type CheckOptions,
  checkStatus,
  deleteCheck,
  readCheckedResult,
  waitAndCheck,
} from "./check.ts";
export { HarnessError, type HarnessErrorCode } from "./errors.ts";
export { outputFromJsonSchema } from "./json-output.ts";
export { type EquipContext, type Harness, type HarnessOptions, openHarness } from "./open-harness.ts";
export { openSandbox, type SandboxSettings } from "./sandbox.ts";
export { type HarnessSettings, harnessSettingsSchema, type SettingLabels } from "./settings.ts";
export { openState, type State } from "./state.ts";
