import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { describeIssues } from "@fairlead/internals";
import { z } from "zod";

/** What a user may put under `config` in the plugin's row of a dsh patch. */
export interface PluginConfig {
  /** Makes Python the only tool that the model is offered. dsh's other tools are then reached from cells. */
  only?: boolean;
  /** The interpreter. Default `python3`. */
  python?: string;
  /** Requirements that uv installs into a cached environment. */
  packages?: string[];
  /** Lets cells use the network. */
  network?: boolean;
  /** Further paths that cells may read. */
  readable?: string[];
  /** Default `required`, unless dsh's own mode is `danger-full-access`. */
  isolation?: "auto" | "required" | "off";
  /** For each cell. Default 10 minutes. */
  timeoutMs?: number;
  /** The folder that figures are saved in. Default `figures` in dsh's home. */
  figures?: string;
}

const configSchema: z.ZodType<PluginConfig> = z
  .strictObject({
    only: z.boolean(),
    python: z.string().min(1),
    packages: z.array(z.string()),
    network: z.boolean(),
    readable: z.array(z.string()),
    isolation: z.enum(["auto", "required", "off"]),
    timeoutMs: z.int().positive(),
    figures: z.string().min(1),
  })
  .partial();

export function readConfig(given: unknown): PluginConfig {
  const { data, error } = configSchema.safeParse(given ?? {});
  if (error) throw new TypeError(`The config of @fairlead/dsh-plugin is wrong: ${describeIssues(error)}`);
  return data;
}

/** It holds dsh's keys and sessions. */
export function dshHome(): string {
  return resolve(process.env.DSH_HOME || join(homedir(), ".dsh"));
}
