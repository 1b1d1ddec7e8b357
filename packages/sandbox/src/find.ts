import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import { attempt } from "@fairlead/internals";
import { DEFAULT_PATH } from "@fairlead/internals/children";

const ENV = { PATH: `${DEFAULT_PATH}:/run/current-system/sw/bin`, LC_ALL: "C" };
/** What the host may not read, commands may not either. */
const HARMLESS = /^$|: (Permission denied|No such file or directory)$/;

/**
 * Runs a shell script that walks folders with `find`, which is several times as fast as a walk from here. It gives what
 * the script prints. The script gets `args` from `$1` on.
 */
export async function runFind(script: string, args: string[], cwd: string, signal: AbortSignal): Promise<Buffer> {
  signal.throwIfAborted();
  const shell = spawn("/bin/sh", ["-c", script, "sh", ...args], { cwd, env: ENV, detached: true });
  const stop = (): void => void attempt(() => shell.pid && process.kill(-shell.pid, "SIGKILL"));
  signal.addEventListener("abort", stop);
  try {
    const [list, complaints] = await Promise.all([buffer(shell.stdout), text(shell.stderr), once(shell, "close")]);
    // The status is also 1 after a harmless complaint.
    const fault = complaints.split("\n").find((line) => !HARMLESS.test(line));
    if (fault || (shell.exitCode ?? 2) > 1) throw new Error(fault ?? "the search was stopped");
    return list;
  } finally {
    signal.removeEventListener("abort", stop);
  }
}
