import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { homeFolder, isWithin, xdgPath } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { z } from "zod";
import { readJsonFile } from "./json-file.ts";
import { UsageError } from "./program.ts";
import { flagKey, fromFlagKeys, ROWS, SETTINGS, type Settings } from "./settings.ts";

const CONFIGURABLE = ROWS.filter(([, { flag, scope }]) => flag && !scope);

function configPath(): string {
  return xdgPath("CONFIG", "fairlead/config.json");
}

/** Where the user's answers for one workspace are saved. The config's folder is hidden from commands. */
export function rulesFileOf(workspace: string): string {
  const folder = realPath(resolve(workspace));
  return join(
    dirname(configPath()),
    "projects",
    `${basename(folder).slice(0, 40)}-${hash("sha256", folder).slice(0, 16)}.rules`,
  );
}

/** The user's own defaults, by their flags' keys. No file of a project is ever read for them. */
export function readConfig(): Settings {
  const path = configPath();
  if (!existsSync(path)) return {};
  const refuse = (problem: string): never => {
    throw new UsageError(`${path}: ${problem}`);
  };
  const given =
    z.looseObject({}).safeParse(readJsonFile(path, "The config") ?? {}).data ?? refuse("it must hold an object");
  const keys = CONFIGURABLE.map(([, setting]) => flagKey(setting));
  const stray = Object.keys(given).find((key) => !keys.includes(key));
  if (stray !== undefined) refuse(`"${stray}" is not a key. The keys are ${keys.join(", ")}`);

  const entries = Object.entries(fromFlagKeys(given)).map(([name, value]) => {
    const setting = SETTINGS[name as keyof Settings];
    const [issue] = setting.schema.safeParse(value).error?.issues ?? [];
    if (issue) refuse(`${[flagKey(setting), ...issue.path].join(".")}: ${issue.message}`);
    if (!setting.isPath || value === false) return [name, value];
    // A relative path would grant something else in each folder.
    const absolute = (text: string, ...at: number[]): string =>
      /^(\/|~(\/|$))/.test(text)
        ? resolve(text.replace(/^~/, homeFolder))
        : refuse(`${[flagKey(setting), ...at].join(".")}: must start with / or ~/`);
    return [
      name,
      typeof value === "string" ? absolute(value) : (value as string[]).map((text, at) => absolute(text, at)),
    ];
  });
  return Object.fromEntries(entries) as Settings;
}

/** For a command that takes no grant from the config: its word on isolation, and its limits on the sandbox. */
export function configuredConfinement(): Settings {
  return only(readConfig(), (name) => ["isolation", "maxMemoryBytes", "maxProcesses"].includes(name));
}

/** What the config forbids. It holds for a task on another machine too, unlike what the config grants. */
export function configuredLimits(): Settings {
  const config = readConfig();
  return {
    ...only(config, (name) => SETTINGS[name].group === "Limits" || ["maxMemoryBytes", "maxProcesses"].includes(name)),
    ...(config.isolation === "required" && { isolation: "required" }),
    ...(config.ask && { ask: "later" }),
  };
}

function only(settings: Settings, isKept: (name: keyof Settings) => boolean): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([name]) => isKept(name as keyof Settings)));
}

/**
 * The paths to hide from a sandbox, so that no command can edit the config and widen a later sandbox. The folder is
 * hidden even before it exists, if a command could create it. The file is listed too, since it may be a link to
 * elsewhere.
 */
export function configPathsToHide({ workspace = ".", writable = [] }: Settings): string[] {
  const file = configPath();
  const folder = dirname(file);
  if (realPath(workspace) === realPath(folder))
    throw new UsageError(`${folder} holds Fairlead's config, which no agent may change: work in another folder`);
  const isMakeable = [workspace, ...writable].some((grant) => isWithin(futurePath(folder), realPath(grant)));
  return [...(isMakeable || existsSync(folder) ? [folder] : []), ...(existsSync(file) ? [file] : [])];
}

/** The real path that `path` has, or will have once it is made. */
function futurePath(path: string): string {
  const parent = dirname(path);
  return existsSync(path) ? realPath(path) : join(futurePath(parent), path.slice(parent.length));
}
