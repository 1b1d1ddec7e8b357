import { type Child, launchChild, type StdioEntry } from "./child.ts";
import { cleanEnvironment, DEFAULT_PATH, type EnvironmentOptions } from "./environment.ts";
import { requireFolder, requireProgram } from "./paths.ts";
import { startWatchdog } from "./watchdog.ts";

export interface SpawnOptions extends EnvironmentOptions {
  cwd?: string;
  /** One entry a descriptor, as in `child_process`. Default: three pipes. */
  stdio?: readonly StdioEntry[];
}

/** A child with no isolation, but with the clean environment and the staged stop. Its process group ends with it or with the host. */
export function spawnChild(command: string, args: readonly string[] = [], options: SpawnOptions = {}): Child {
  const cwd = requireFolder(options.cwd ?? process.cwd(), "working folder");
  const env = cleanEnvironment(options);
  const program = requireProgram(command, env.PATH ?? DEFAULT_PATH, cwd);
  const watchdog = startWatchdog();
  try {
    return launchChild({
      argv: [program, ...args],
      cwd,
      env,
      stdio: options.stdio,
      isolated: false,
      watchdog,
      afterExit: watchdog.close,
    });
  } catch (error) {
    void watchdog.close();
    throw error;
  }
}
