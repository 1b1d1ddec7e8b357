// The harness's settings, and the few that only the commands have.
import type { SettingLabels } from "@fairlead/harness";
import type { EndpointOptions } from "@fairlead/harness/model";
import { type HarnessSettings, type Setting, SETTINGS as HARNESS_SETTINGS } from "@fairlead/harness/settings";
import { z } from "zod";
import { UsageError } from "./program.ts";

interface OwnSettings {
  /** False, here and below, keeps the config's from applying. */
  mcpConfig: string | false;
  askHosts: boolean;
  runnerCommand: string;
  transport: "stdio" | "socket";
  check: string | false;
  checkRetries: number;
  checkTimeoutMs: number;
  python: boolean;
  interpreter: string;
  packages: readonly string[];
  cellTimeoutMs: number;
  maxShellBytes: number;
  figures: string;
}

export type Settings = Partial<Omit<HarnessSettings, "name"> & OwnSettings>;

const [MIB, SECOND] = [2 ** 20, 1000];
const [text, off, amount] = [z.string(), z.literal(false), z.number().positive()];
const { name: _name, ...shared } = HARNESS_SETTINGS;

// biome-ignore format: a table
export const SETTINGS: Record<keyof Settings, Setting> = {
  ...shared,
  state:          { ...shared.state, flag: "--state <dir|url>", help: "where sessions are kept: a folder or postgres://… (default $FAIRLEAD_STATE or ~/.local/state/fairlead)" },
  mcpConfig:      { group: "Tools", schema: text.or(off), isPath: true, flag: "--mcp-config <file>", help: 'MCP servers to use as tools, in the usual "mcpServers" JSON' },
  askHosts:       { group: "Approval", schema: z.boolean(), flag: "--ask-hosts", help: "ask when a command wants a host that has no grant (the default, where you can answer)" },
  runnerCommand:  { group: "Tools", schema: text, flag: "--runner <command>", help: 'a shell command that starts the runner, such as "ssh box fairlead-live-runner"' },
  transport:      { group: "Tools", schema: z.enum(["stdio", "socket"]), flag: "--transport <kind>", help: "to the built-in runner; a socket can be reattached" },

  check:          { group: "Task", schema: text.regex(/\S/, 'must be a command, such as "npm test"').or(off), scope: "session", flag: "--check <command>", help: "must pass in the sandbox when the agent is done, or the exit status is 1" },
  checkRetries:   { group: "Task", schema: z.int().nonnegative(), scope: "session", flag: "--check-retries <n>", help: "how many failures go back to the model (default 3)" },
  checkTimeoutMs: { group: "Task", schema: amount, unit: SECOND, scope: "session", flag: "--check-timeout <seconds>", help: "time for one check (default 600)" },

  python:         { group: "Session", schema: z.boolean(), scope: "session", flag: "--python", help: "add a persistent Python shell to the tools" },
  interpreter:    { group: "Python", schema: text, scope: "session", flag: "--interpreter <path>", help: "CPython 3.10 or later (default: python3)" },
  packages:       { group: "Python", schema: z.array(text), scope: "session", flag: "--with <package>", help: "have uv install this first" },
  cellTimeoutMs:  { group: "Python", schema: amount, unit: SECOND, scope: "session", flag: "--cell-timeout <seconds>", help: "time for one cell (default 600)" },
  maxShellBytes:  { group: "Python", schema: z.int().positive(), unit: MIB, scope: "session", flag: "--max-memory <MiB>", help: "memory of the shell (default: half of the machine's)" },
  figures:        { group: "Python", schema: text, scope: "session", flag: "--figures <dir>", help: "where in the workspace figures are saved (default: figures)" },
};

/** The lists that a session can be rid of, by a flag's `--no-` form, which gives false. */
export const REVOCABLE: readonly string[] = ["allowHosts", "secrets", "publish", "allowCommands", "allowTools"];

export const ROWS: readonly [keyof Settings, Setting][] = Object.entries(SETTINGS) as [keyof Settings, Setting][];

/** Leaves out all else, and what no session stores. */
export const storedSchema: z.ZodType<Settings> = z.object(
  Object.fromEntries(
    ROWS.flatMap(([name, { schema, scope }]) => (scope === "call" ? [] : [[name, schema.optional()]])),
  ),
);

export const longFlag = ({ flag = "" }: Setting): string => /--[\w-]+/.exec(flag)?.[0] ?? "";

/** `--max-time` is `maxTime`. */
export const flagKey = (setting: Setting): string =>
  longFlag(setting)
    .slice(2)
    .replace(/-(.)/g, (_dash, letter: string) => letter.toUpperCase());

/** So that the harness's messages name what the user typed. */
export const FLAG_LABELS: SettingLabels = {
  ...Object.fromEntries(ROWS.flatMap(([name, setting]) => (setting.flag ? [[name, longFlag(setting)]] : []))),
  price: "--price IN,OUT",
  snapshots: "--no-snapshots",
  noIsolation: 'give --isolation off, or put "isolation": "off" in ~/.config/fairlead/config.json',
};

export function endpointOptions({ model = "", baseUrl, apiKeyEnv, headers = {} }: Settings): EndpointOptions {
  return { model, baseUrl, apiKeyEnv, headers, labels: FLAG_LABELS };
}

/** Takes settings by their flags' keys and in their flags' units, as a config has them. It checks none. */
export function fromFlagKeys(flags: Record<string, unknown>): Record<string, unknown> {
  const entries = ROWS.flatMap(([name, setting]): [string, unknown][] => {
    const value = flags[flagKey(setting)];
    if (value === undefined) return [];
    if (name === "headers") return [[name, Object.fromEntries([value].flat().map(parseHeader))]];
    if (REVOCABLE.includes(name) && value === false) return [[name, []]];
    return [[name, setting.unit && typeof value === "number" ? Math.ceil(value * setting.unit) : value]];
  });
  return { ...Object.fromEntries(entries), ...(flags.askLater === true && { ask: "later" }) };
}

/** The value may be a secret, so no message repeats it. */
export function parseHeader(line: unknown): [string, string] {
  const [, name, value = ""] = (typeof line === "string" && /^([^:]*):(.*)$/s.exec(line)) || [];
  if (name === undefined) throw new UsageError('--header takes one line of the form "Name: value"');
  return [name.trim().toLowerCase(), value.trim()];
}
