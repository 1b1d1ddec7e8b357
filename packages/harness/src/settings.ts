export { harnessSettingsSchema } from "./settings/schemas.ts";
export { secretSettings } from "./settings/stored.ts";
export { type HarnessSettings, type Setting, SETTINGS } from "./settings/table.ts";
