// A session stores its settings, so that a command or another program can go on with it.
import { resolve } from "node:path";
import { isSecretName } from "@fairlead/internals";
import { type HarnessSettings, SETTINGS } from "./table.ts";

/**
 * A stored format: the settings, with any further ones of the program's own. `withheld` names those that looked like
 * secrets, and `needs` the options that are code, without which the session must not go on.
 */
export function toStored({
  needs = [],
  ...settings
}: Partial<HarnessSettings> & { needs?: string[] }): Record<string, unknown> {
  const withheld: string[] = secretSettings(settings);
  const readOnly = settings.readOnly?.map((path) => resolve(settings.workspace ?? "", path));
  const isKept = ([name, value]: [string, unknown]): boolean =>
    value !== undefined && !withheld.includes(name) && SETTINGS[name as keyof HarnessSettings]?.scope !== "call";
  const kept = Object.fromEntries(Object.entries({ ...settings, readOnly }).filter(isKept));
  return { ...withPaths(kept, resolve), ...(withheld.length > 0 && { withheld }), ...(needs.length > 0 && { needs }) };
}

/** Those that may hold a secret, and so are stored nowhere. */
export function secretSettings({ baseUrl = "", headers = {} }: Partial<HarnessSettings>): ("baseUrl" | "headers")[] {
  const isSecret = (header: string[]): boolean =>
    isSecretName(header.join(": ")) || /^(bearer|basic) /i.test(header[1] ?? "");
  return [
    ...([...(URL.parse(baseUrl)?.searchParams.keys() ?? [])].some(isSecretName) ? (["baseUrl"] as const) : []),
    ...(Object.entries(headers).some(isSecret) ? (["headers"] as const) : []),
  ];
}

/** The same settings, with each path among them changed. */
export function withPaths<Settings extends object>(settings: Settings, change: (path: string) => string): Settings {
  const entries = Object.entries(settings).map(([name, value]: [string, unknown]) => {
    if (!SETTINGS[name as keyof HarnessSettings]?.isPath || value === undefined) return [name, value];
    return [name, typeof value === "string" ? change(value) : (value as string[]).map((path) => change(path))];
  });
  return Object.fromEntries(entries) as Settings;
}
