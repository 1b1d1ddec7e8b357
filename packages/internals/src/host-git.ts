import { execFile } from "node:child_process";
import { hostProgram } from "./host-files.ts";

const TIMEOUT_MS = 5000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const PLACES_OF_SETTINGS = /^(HOME|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+))$/;

/** These start no program that a repository names, once it may neither ask a file monitor nor fetch. */
type Query = "cat-file" | "config" | "ls-files" | "check-attr" | "rev-list" | "rev-parse" | "symbolic-ref";

/** What git prints in a folder, or undefined if it fails or is missing. */
export type HostGit = (
  args: readonly [Query, ...string[]],
  cwd: string,
  options?: { input?: Buffer; encoding?: BufferEncoding },
) => Promise<string | undefined>;

/** The user's own git, for questions about a repository that commands can write. No git in `writable` is run. */
export function hostGit(writable: readonly string[], signal?: AbortSignal): HostGit {
  const git = hostProgram("git", writable);
  const own = Object.entries(process.env).filter(([name]) => PLACES_OF_SETTINGS.test(name));
  const env = { ...Object.fromEntries(own), GIT_ALLOW_PROTOCOL: "none" };
  return (args, cwd, { input, encoding = "utf8" } = {}) =>
    new Promise((resolve) => {
      if (!git) return resolve(undefined);
      const limits = { timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES, killSignal: "SIGKILL", signal } as const;
      const options = { cwd, env, encoding, ...limits };
      const { stdin } = execFile(git, ["--no-pager", "-c", "core.fsmonitor=", ...args], options, (error, stdout) =>
        resolve(error ? undefined : stdout),
      );
      stdin?.on("error", () => {}).end(input);
    });
}
