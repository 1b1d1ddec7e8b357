import { execFile } from "node:child_process";
import { hostProgram } from "../host-files.ts";

const TIMEOUT_MS = 5000;
const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;
const PLACES_OF_SETTINGS = /^(HOME|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+))$/;

/** What `git config ARGS` prints in a folder, or undefined if it fails. */
export type GitConfig = (args: readonly string[], cwd: string) => Promise<string | undefined>;

/** `config` is the only git command that the host runs, since no setting of a repository makes it start a program. */
export function hostGitConfig(writable: readonly string[], signal: AbortSignal | undefined): GitConfig {
  const git = hostProgram("git", writable);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => PLACES_OF_SETTINGS.test(name)));
  return (args, cwd) =>
    new Promise((resolve) => {
      if (!git) return resolve(undefined);
      const limits = { timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES, killSignal: "SIGKILL", signal } as const;
      execFile(git, ["--no-pager", "config", ...args], { cwd, env, ...limits }, (error, stdout) =>
        resolve(error ? undefined : stdout),
      );
    });
}
