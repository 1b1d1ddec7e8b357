import { existsSync } from "node:fs";
import { join } from "node:path";
import { userCodeCache } from "./code-cache.ts";
import { CACHE_VARIABLE, movingFrames } from "./descriptors.ts";
import { findNode } from "./find-node.ts";
import { HEAP_FLAGS } from "./heap-flags.ts";

export interface LiveRunnerCommand {
  command: string;
  args: string[];
  readable: string[];
  env: Record<string, string>;
  isolation: "auto" | "required" | "off";
  shared: boolean;
}

/**
 * The command that starts this runner in a sandbox, for `commandRunner`. It moves the frames itself, which spares the
 * runner a second start of Node. The first call after an install compiles the runner, which takes under a second.
 */
export function liveRunnerCommand(): LiveRunnerCommand {
  // In a bundle this is the bundle's folder, or undefined if the bundle is CommonJS.
  const folder = import.meta.dirname as string | undefined;
  if (folder === undefined || !existsSync(join(folder, "runner.cjs"))) {
    throw new Error("The runner's files cannot be bundled: mark @fairlead/live-runner as external in your bundler");
  }
  const node = findNode();
  const cache = userCodeCache(folder, node);
  // Some builds of Node load libraries from beside their own `bin` folder.
  const libraries = [join(node, "../../lib")].filter((path) => existsSync(path));
  return {
    command: "/bin/sh",
    args: movingFrames([node, ...HEAP_FLAGS, join(folder, "bin.cjs")]),
    readable: [folder, node, ...libraries, ...(cache ? [cache] : [])],
    env: cache ? { [CACHE_VARIABLE]: cache } : {},
    isolation: "required",
    shared: true,
  };
}
