import { cleanEnvironment } from "@fairlead/internals/children";
import type { Reach } from "./network/allowlist.ts";
import type { Credential } from "./network/credentials.ts";
import type { SandboxOptions } from "./options.ts";
import { proxyIn, toolchainVariables } from "./toolchains/apply.ts";
import type { User } from "./toolchains/user.ts";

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
  /** No host is granted, though the user may be asked for one. */
  isOffline: boolean;
  proxyVariables: Record<string, string> | undefined;
  /** Undefined without a workspace. */
  user: User | undefined;
  writable: readonly string[];
  credentials: readonly Credential[];
  trust: { variables: Record<string, string>; javaOptions: string } | undefined;
}

/** The environment of a sandbox's children. */
export function sandboxVariables(
  options: SandboxOptions,
  { isolatedHome, scratch, reach, isOffline, proxyVariables, user, writable, credentials, trust }: Surroundings,
): Record<string, string> {
  const defaults: Record<string, string> = isolatedHome
    ? { HOME: isolatedHome, TMPDIR: "/tmp", ...proxyVariables }
    : { TMPDIR: scratch.tmp, ...(options.workspace === undefined && { HOME: scratch.home }) };
  const clean = (): Record<string, string> => cleanEnvironment(options, { network: reach === "open", defaults });
  if (user) {
    const places = Object.entries(process.env).filter(([name]) => PLACES_OF_SETTINGS.includes(name));
    Object.assign(
      defaults,
      UNATTENDED,
      isolatedHome ? GC_KEEPS_WORKTREES : Object.fromEntries(places),
      toolchainVariables(user, {
        writable: isolatedHome ? writable : undefined,
        isOffline,
        proxy: proxyIn(clean()),
      }),
    );
  }
  const env = { ...clean(), ...trust?.variables };
  if (trust && user) env.JAVA_TOOL_OPTIONS = `${env.JAVA_TOOL_OPTIONS ?? ""} ${trust.javaOptions}`.trim();
  for (const { name, standIn } of credentials) env[name] = standIn;
  return env;
}
