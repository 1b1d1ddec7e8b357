import { join, resolve } from "node:path";
import { describeIssues, homeFolder } from "@fairlead/internals";
import { z } from "zod";

/**
 * What a user may put under `config` in the plugin's row of a dsh patch. An unknown setting is an error. A path may
 * start with `~/`.
 */
export interface PluginConfig {
  /** Makes Python the only tool that the model is offered. dsh's other tools are then reached from cells. */
  only?: boolean;
  /** The interpreter. Default `python3`. */
  python?: string;
  /** Requirements that uv installs into a cached environment. */
  packages?: string[];
  /** Lets cells use the network. Default false, unless dsh's own mode is `danger-full-access`. */
  network?: boolean;
  /** Further paths that cells may read. */
  readable?: string[];
  /**
   * `required` refuses cells if bubblewrap does not work. `auto` then runs them with all of your rights, whatever dsh's
   * mode is, and `off` always does so. Default `required`, unless dsh's own mode is `danger-full-access` and `network`
   * is not set to false.
   */
  isolation?: "auto" | "required" | "off";
  /** For each cell, with its waits for tools, sub-agents and your approval. Default 10 minutes. */
  timeoutMs?: number;
  /**
   * The folder that figures are saved in. Default `figures` in dsh's home. The model gets each path. A model that takes
   * images also sees the figures, and the images of up to eight tool calls in a cell.
   */
  figures?: string;
}

const path = z.string().min(1).transform(expandHome);

const configSchema: z.ZodType<PluginConfig> = z
  .strictObject({
    only: z.boolean(),
    python: path,
    packages: z.array(z.string()),
    network: z.boolean(),
    readable: z.array(path),
    isolation: z.enum(["auto", "required", "off"]),
    timeoutMs: z.int().positive(),
    figures: path,
  })
  .partial()
  .refine(({ network, isolation = "required" }) => network !== false || isolation === "required", {
    path: ["network"],
    error: "false needs `isolation: required`, since nothing else keeps a cell off the network",
  });

export function readConfig(given: unknown): PluginConfig {
  const { data, error } = configSchema.safeParse(given ?? {});
  if (error) throw new TypeError(`The config of @fairlead/dsh-plugin is wrong: ${describeIssues(error)}`);
  return data;
}

/** The folder that holds dsh's keys and sessions. */
export function dshHome(): string {
  const given = process.env.DSH_HOME;
  return resolve(expandHome(given?.trim() ? given : "~/.dsh"));
}

/** dsh reads `~` in its own settings, so users write it in these too. */
function expandHome(given: string): string {
  return given === "~" || given.startsWith("~/") ? join(homeFolder(), given.slice(1)) : given;
}
