import { cleanEnvironment } from "@fairlead/internals/children";
import type { Reach } from "./network/allowlist.ts";
import { OFFLINE_VARIABLES } from "./network/private-network.ts";
import { registryVariables } from "./network/registries.ts";
import type { SandboxOptions } from "./options.ts";

/** Nobody is there to use an editor, so `true` stands in for one and accepts the text unchanged. */
const UNATTENDED = { GIT_EDITOR: "true", EDITOR: "true" };
/** Stops `git gc` from pruning worktrees in a repository that lies too deep for the sandbox to find and protect. */
const GC_KEEPS_WORKTREES = {
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: "gc.worktreePruneExpire",
  GIT_CONFIG_VALUE_0: "never",
};
/** Without isolation, programs read the user's own settings, wherever those are kept. */
const PLACES_OF_SETTINGS = ["XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"];

export interface Surroundings {
  /** `HOME` under isolation, and undefined without. */
  isolatedHome: string | undefined;
  scratch: { home: string; tmp: string };
  reach: Reach;
  proxyVariables: Record<string, string> | undefined;
}

/** The environment of a sandbox's children. */
export function sandboxVariables(
  options: SandboxOptions,
  { isolatedHome, scratch, reach, proxyVariables }: Surroundings,
): Record<string, string> {
  const defaults: Record<string, string> = isolatedHome
    ? { HOME: isolatedHome, TMPDIR: "/tmp", ...proxyVariables }
    : { TMPDIR: scratch.tmp, ...(options.workspace === undefined && { HOME: scratch.home }) };
  if (options.workspace !== undefined) {
    const places = Object.entries(process.env).filter(([name]) => PLACES_OF_SETTINGS.includes(name));
    Object.assign(
      defaults,
      UNATTENDED,
      isolatedHome ? GC_KEEPS_WORKTREES : Object.fromEntries(places),
      reach === "off" ? OFFLINE_VARIABLES : registryVariables(),
    );
  }
  return cleanEnvironment(options, { network: reach === "open", defaults });
}
