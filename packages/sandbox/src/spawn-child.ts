import { cleanEnvironment, DEFAULT_PATH } from "@fairlead/internals/children";
import type { WriteListener } from "@fairlead/tool-stream";
import type { Child } from "./child.ts";
import type { EnvironmentOptions } from "./environment.ts";
import { launchChild, launchWatchdog } from "./launch-child.ts";
import { requireFolder, requireProgram } from "./paths.ts";
import type { StdioEntry } from "./trace/spawner.ts";

export interface SpawnOptions extends EnvironmentOptions {
  cwd?: string;
  /** One entry a descriptor, as in `child_process`. Default: three pipes. */
  stdio?: readonly StdioEntry[];
  /**
   * Hears of each write by the child's processes just before it happens, with the host's paths. See `probeTracing`. The
   * process waits until the function has returned or its promise has settled. Reads are not stopped.
   */
  onWrite?: WriteListener | undefined;
}

/**
 * A child with no isolation, but with the clean environment and the staged stop. Its process group ends with it or with
 * the host. It has no terminal, so `ssh` cannot prompt: use `passEnv: ["SSH_AUTH_SOCK"]`.
 */
export function spawnChild(command: string, args: readonly string[] = [], options: SpawnOptions = {}): Child {
  const cwd = requireFolder(options.cwd ?? process.cwd(), "working folder");
  const env = cleanEnvironment(options);
  const program = requireProgram(command, env.PATH ?? DEFAULT_PATH, cwd);
  const watchdog = launchWatchdog();
  try {
    return launchChild({
      argv: [program, ...args],
      cwd,
      env,
      stdio: options.stdio,
      isolated: false,
      watchdog,
      tracing: options.onWrite && { onWrite: options.onWrite },
      afterExit: watchdog.close,
    });
  } catch (error) {
    void watchdog.close();
    throw error;
  }
}
