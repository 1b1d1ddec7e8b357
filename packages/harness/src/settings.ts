import type { Price } from "@fairlead/llm-sse-bridge";
import type { Isolation } from "@fairlead/sandbox";
import { z } from "zod";
import { invalid } from "./errors.ts";

export interface EndpointSettings {
  /** `API/ID`, such as `openai-responses/gpt-5.6-sol`. */
  model: string;
  /** As that API's official SDK takes it. Default: the provider's own. */
  baseUrl?: string;
  /** The environment variable that holds the key. Default: the provider's usual one. */
  apiKeyEnv?: string;
  headers?: Record<string, string>;
}

/** What is left out comes from pi's catalogue, or else is the session's default. */
export interface ModelSettings extends EndpointSettings {
  contextWindow?: number;
  maxOutputTokens?: number;
  thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
  images?: boolean;
  price?: Price;
  /** A file to save each model call in. */
  record?: string;
  /** A recording to answer from, with no key and no network. */
  replay?: string;
  replayMatch?: "request" | "order";
}

/** Plain JSON, so it can come from a file or a queue. */
export interface HarnessSettings extends ModelSettings {
  /** The folder that the agent's tools can read and change. */
  workspace: string;
  /** For the tools, and for a runner that is given as a command. Default `required`. */
  isolation?: Isolation;
  /** Grants the repository that the workspace is part of. */
  repo?: boolean;
  /** Lets commands change git's hooks, and the settings that name programs. */
  allowGitHooks?: boolean;
  network?: boolean;
  /** In place of `network`: `HOST`, `*.DOMAIN` or an address, with or without `:PORT`. */
  allowHosts?: readonly string[];
  /** For the tools' sandbox. */
  maxMemoryBytes?: number;
  maxProcesses?: number;
  readable?: readonly string[];
  writable?: readonly string[];
  /** Paths in the workspace that commands cannot change. */
  readOnly?: readonly string[];
  /** Relative to the workspace. The state is always hidden. */
  hidden?: readonly string[];
  passEnv?: readonly string[];
  /** A folder or a `postgres://` URL. Default: memory, which survives a runner but not the host. */
  state?: string;
  /** A session of this name goes on. Default: a random name. */
  name?: string;
  system?: string;
  /** Adds the project's `AGENTS.md`, the folder, the date and the sandbox's grants to the system prompt. */
  surroundings?: boolean;
  /** Takes snapshots of the workspace, so that what the session changes can be shown and undone. It needs `state`. */
  snapshots?: boolean;
  /** For the history of this workspace and its forks, in all sessions. The oldest gives way. Default 5 GiB. */
  maxSnapshotBytes?: number;
  /** Offers the tool `task`, which gives work to a child session. */
  subagents?: boolean;
  maxTurns?: number;
  maxToolCalls?: number;
  maxRunMs?: number;
  maxCost?: number;
  maxTotalTokens?: number;
  maxModelAttempts?: number;
}

/** What messages call each setting, for a program whose users know it by another name, such as a flag's. */
export type SettingLabels = Partial<Record<keyof HarnessSettings | "noIsolation", string>>;

const count = z.int().positive();
const rate = z.number().nonnegative();
const rates = z.object({ input: rate, output: rate, cacheRead: rate.optional(), cacheWrite: rate.optional() });
const texts = z.array(z.string()).optional();

export const endpointSchema = z.object({
  // The resolver refuses an empty name, and its message lists the names that it takes.
  model: z.string().default(""),
  baseUrl: z.string().optional(),
  apiKeyEnv: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
});

export const modelSchema = endpointSchema.extend({
  contextWindow: z.int().min(1024, "must be 1024 or more").optional(),
  maxOutputTokens: count.optional(),
  thinking: z.enum(["off", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
  images: z.boolean().optional(),
  price: rates.extend({ tiers: z.array(rates.extend({ inputTokensAbove: rate })).optional() }).optional(),
  record: z.string().optional(),
  replay: z.string().optional(),
  replayMatch: z.enum(["request", "order"]).optional(),
});

export const sandboxSchema = z.object({
  workspace: z.string("must be the path of a folder").min(1, "must be the path of a folder"),
  isolation: z.enum(["auto", "required", "off"]).optional(),
  repo: z.boolean().optional(),
  allowGitHooks: z.boolean().optional(),
  network: z.boolean().optional(),
  allowHosts: texts,
  maxMemoryBytes: count.optional(),
  maxProcesses: count.optional(),
  readable: texts,
  writable: texts,
  readOnly: texts,
  hidden: texts,
  passEnv: texts,
});

export const settingsSchema = modelSchema.extend({
  ...sandboxSchema.shape,
  state: z.string().optional(),
  name: z.string().optional(),
  system: z.string().optional(),
  surroundings: z.boolean().optional(),
  snapshots: z.boolean().optional(),
  maxSnapshotBytes: count.optional(),
  subagents: z.boolean().optional(),
  // The session checks the range of each limit.
  maxTurns: z.number().optional(),
  maxToolCalls: z.number().optional(),
  maxRunMs: z.number().optional(),
  maxCost: z.number().optional(),
  maxTotalTokens: z.number().optional(),
  maxModelAttempts: z.number().optional(),
});

/** For settings that come from outside the program. An unknown key is an error. */
export const harnessSettingsSchema: z.ZodType<HarnessSettings> = settingsSchema.extend({ model: z.string() }).strict();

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
