import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { messageOf } from "@fairlead/internals";
import { invalid } from "../errors.ts";
import { type CommandRunnerOptions, commandRunner } from "./command-runner.ts";
import type { Runner } from "./runner.ts";

export type ModuleRunnerOptions = Pick<CommandRunnerOptions, "sandbox" | "isolation" | "readable" | "env" | "passEnv">;

/**
 * Runs a module of yours, whose default export is an `AgentFactory`, with Node in a sandbox. By default it has no
 * network, and may read only the module and the installed packages, since a project's folder may hold a `.env`.
 * So name the other files that it imports in `readable`.
 */
export function moduleRunner(module: string | URL, options: ModuleRunnerOptions = {}): Runner {
  if (process.versions.bun || process.versions.deno) throw invalid("moduleRunner needs a host that runs on Node");
  let path: string;
  try {
    path = realpathSync(String(module).startsWith("file:") ? fileURLToPath(module) : module);
  } catch (error) {
    throw invalid(`moduleRunner takes the path or file URL of a module: ${messageOf(error)}`);
  }
  const require = createRequire(import.meta.url);
  const main = require.resolve("#serve-module");
  const node = process.execPath;
  // Some builds of Node load libraries from beside their own `bin` folder.
  const needed = [node, join(node, "../../lib"), path, dirname(main), ...[path, main].flatMap(packagesAbove)];
  return commandRunner({
    ...(!options.sandbox && { isolation: "required" }),
    ...options,
    command: node,
    args: [main, pathToFileURL(path).href],
    readable: [
      ...new Set(needed.filter((one) => existsSync(one))),
      ...(options.readable ?? []).map((one) => resolve(one)),
    ],
  });
}

/** What Node looks at to resolve the imports of this file. */
function packagesAbove(path: string): string[] {
  const folder = dirname(path);
  if (folder === path) return [];
  return [join(folder, "package.json"), join(folder, "node_modules"), ...packagesAbove(folder)];
}
