export { HarnessError, type HarnessErrorCode } from "./errors.ts";
export { type EquipContext, type Harness, type HarnessOptions, openHarness } from "./open-harness.ts";
export { openSandbox, type SandboxSettings } from "./sandbox.ts";
export { type HarnessSettings, harnessSettingsSchema, type SettingLabels } from "./settings.ts";
export { openState, type State } from "./state.ts";
