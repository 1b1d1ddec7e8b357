import { z } from "zod";
import { invalid } from "../errors.ts";
import {
  type EndpointSettings,
  type HarnessSettings,
  type ModelSettings,
  type SandboxSettings,
  type Setting,
  SETTINGS,
} from "./table.ts";

/** What messages call each setting, for a program whose users know it by another name, such as a flag's. */
export type SettingLabels = Partial<Record<keyof HarnessSettings | "noIsolation", string>>;

/** With no group, all settings. */
function schemaOf(...groups: Setting["group"][]): z.ZodObject {
  const rows = Object.entries(SETTINGS).filter(([, { group }]) => groups.length === 0 || groups.includes(group));
  const fields = rows.map(([name, { schema }]) => {
    // The resolver refuses an empty model, and its message lists the names that it takes.
    return [name, name === "workspace" ? schema : name === "model" ? schema.default("") : schema.optional()] as const;
  });
  return z.object(Object.fromEntries(fields));
}

const typed = <Settings>(schema: z.ZodType): z.ZodType<Settings> => schema as z.ZodType<Settings>;

export const endpointSchema: z.ZodType<EndpointSettings> = typed(schemaOf("Endpoint"));
export const modelSchema: z.ZodType<ModelSettings> = typed(schemaOf("Endpoint", "Model"));
export const sandboxSchema: z.ZodType<SandboxSettings> = typed(schemaOf("Sandbox"));
export const settingsSchema: z.ZodType<HarnessSettings> = typed(schemaOf());
/** For settings that come from outside the program. An unknown key is an error. */
export const harnessSettingsSchema: z.ZodType<HarnessSettings> = typed(
  schemaOf().extend({ model: z.string() }).strict(),
);

export function labelOf(setting: keyof HarnessSettings, labels: SettingLabels | undefined): string {
  return labels?.[setting] ?? setting;
}

/** Gives the settings that `schema` knows, or throws an error that names each bad one. */
export function parseSettings<Settings>(schema: z.ZodType<Settings>, given: { labels?: SettingLabels }): Settings {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path: [setting = "The options", ...rest], message }) => {
    const place = [labelOf(setting as keyof HarnessSettings, given?.labels), ...rest].map(String).join(".");
    return `${place}${message.startsWith("must ") ? "" : ":"} ${message}`;
  });
  throw invalid(problems.join("; "));
}
