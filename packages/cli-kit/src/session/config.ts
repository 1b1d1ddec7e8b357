import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { describeIssues, isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { z } from "zod";
import { UsageError } from "../program.ts";
import { type LastingFlags, lastingFlagsSchema } from "./flags.ts";
import { readJsonFile } from "./json-file.ts";

function configPath(): string {
  const base = process.env.XDG_CONFIG_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), ".config"), "fairlead", "config.json");
}

/** The user's own defaults for flags. No file of a project is ever read for them. */
export function readConfig(): LastingFlags {
  const path = configPath();
  if (!existsSync(path)) return {};
  const schema = configSchema();
  const { data, error } = schema.safeParse(readJsonFile(path, "The config") ?? {});
  if (data) return data;
  const hasUnknownKey = error.issues.some(({ code, path }) => code === "unrecognized_keys" && path.length === 0);
  const advice = hasUnknownKey ? `. The keys are ${Object.keys(schema.shape).join(", ")}` : "";
  throw new UsageError(`${path}: ${describeIssues(error)}${advice}`);
}

/** For a command that takes no grant from the config: its word on isolation, and its limits on the sandbox. */
export function configuredConfinement(): LastingFlags {
  const { isolation, sandboxMemory, sandboxProcesses } = readConfig();
  return defined({ isolation, sandboxMemory, sandboxProcesses });
}

/** What the config forbids. It holds for a task on another machine too, unlike what the config grants. */
export function configuredLimits(): LastingFlags {
  const { maxTurns, maxToolCalls, maxTime, maxCost, maxTotalTokens, sandboxMemory, sandboxProcesses, ...rest } =
    readConfig();
  const limits = { maxTurns, maxToolCalls, maxTime, maxCost, maxTotalTokens, sandboxMemory, sandboxProcesses };
  const isolation = rest.isolation === "required" ? rest.isolation : undefined;
  return defined({ ...limits, isolation, askLater: rest.ask || undefined });
}

function defined(flags: LastingFlags): LastingFlags {
  return Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== undefined));
}

/**
 * The paths to hide from a sandbox, so that no command can edit the config and widen a later sandbox. The folder is
 * hidden even before it exists, if a command could create it. The file is listed too, since it may be a link to
 * elsewhere.
 */
export function configPathsToHide({ cwd, allowWrite = [] }: LastingFlags & { cwd: string }): string[] {
  const file = configPath();
  const folder = dirname(file);
  if (realPath(cwd) === realPath(folder))
    throw new UsageError(`${folder} holds Fairlead's config, which no agent may change: work in another folder`);
  const isMakeable = [cwd, ...allowWrite].some((grant) => isWithin(futurePath(folder), realPath(grant)));
  return [...(isMakeable || existsSync(folder) ? [folder] : []), ...(existsSync(file) ? [file] : [])];
}

/** The real path that `path` has, or will have once it is made. */
function futurePath(path: string): string {
  const parent = dirname(path);
  return existsSync(path) ? realPath(path) : join(futurePath(parent), path.slice(parent.length));
}

/** Made on demand, so that a user with no config does not wait for it. */
function configSchema(): z.ZodType<LastingFlags> & { shape: object } {
  const count = z.int().positive();
  const amount = z.number().positive();
  const rate = z.number().nonnegative();
  const text = z.string().trim().min(1);
  // A relative path would grant something else in each folder.
  const path = z
    .string()
    .regex(/^(\/|~(\/|$))/, "must start with / or ~/")
    .transform((given) => resolve(given.replace(/^~/, homedir)));
  const { thinking, images, ask, trustReads, subagents, snapshots, isolation, repo, network, runner, transport } =
    lastingFlagsSchema.shape;
  return z
    .strictObject({
      model: text,
      baseUrl: text,
      apiKeyEnv: text,
      header: z.array(text),
      appendSystem: z.string(),
      contextWindow: count,
      maxOutputTokens: count,
      thinking,
      images,
      price: z.strictObject({ input: rate, output: rate, cacheRead: rate.optional(), cacheWrite: rate.optional() }),
      maxTurns: count,
      maxToolCalls: count,
      maxTime: amount,
      maxCost: amount,
      maxTotalTokens: count,
      maxAttempts: count,
      ask,
      trustReads,
      subagents,
      snapshots,
      snapshotLimit: count,
      mcpConfig: path,
      isolation,
      repo,
      allowGitHooks: z.boolean(),
      network,
      allowHost: z.array(text),
      sandboxMemory: count,
      sandboxProcesses: count,
      allowRead: z.array(path),
      allowWrite: z.array(path),
      passEnv: z.array(text),
      runner,
      transport,
    })
    .partial();
}
