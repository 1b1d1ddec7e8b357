import { join } from "node:path";
import { userCodeCache } from "./code-cache.ts";
import { CACHE_VARIABLE, movingFrames } from "./descriptors.ts";
import { HEAP_FLAGS } from "./heap-flags.ts";

export interface LiveRunnerCommand {
  command: string;
  args: string[];
  readable: string[];
  env: Record<string, string>;
  isolation: "auto" | "required" | "off";
}

/**
 * The command that starts this runner in a sandbox, for `commandRunner`. It moves the frames itself, which spares the
 * runner a second start of Node. The first call after an install compiles the runner, which takes under a second.
 */
export function liveRunnerCommand(): LiveRunnerCommand {
  const folder = import.meta.dirname;
  const cache = userCodeCache(folder);
  return {
    command: "/bin/sh",
    args: movingFrames([process.execPath, ...HEAP_FLAGS, join(folder, "bin.cjs")]),
    // Some builds of Node load libraries from beside their own `bin` folder.
    readable: [folder, process.execPath, join(process.execPath, "../../lib"), ...(cache ? [cache] : [])],
    env: cache ? { [CACHE_VARIABLE]: cache } : {},
    isolation: "auto",
  };
}
