// The program's own sandbox cannot start inside ours, so ours must hide the project's files that the user kept from it.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { homeFolder } from "@fairlead/internals";
import { isFile } from "./named-files.ts";
import type { UserFolder } from "./user-folder.ts";

const UNSEARCHED = /^(\.git|node_modules)$/;

/** Paths within `workspace`. Settings name it as `original`, and by a pattern as in a `.gitignore`. */
export async function findDenied(folder: UserFolder, workspace: string, original: string): Promise<string[]> {
  const { denials } = folder.layout;
  if (!denials) return [];
  const lines = (await folder.readPlaces(denials, [workspace, original])).flatMap(([, settings]) => linesOf(settings));
  if (!lines.some((line) => new RegExp(denials.when ?? "").test(line))) return [];
  const patterns = lines.flatMap((line) =>
    denials.paths.flatMap((pattern) => new RegExp(pattern).exec(line)?.[1] ?? []),
  );
  if (patterns.length === 0) return [];

  const { default: ignore } = await import("ignore");
  const [fromProject, fromRoot] = [ignore({ ignorecase: false }), ignore({ ignorecase: false })];
  for (const given of patterns) {
    const pattern = given.replace(/\/\*\*$/, "").replace(/^!/, "\\!");
    const absolute = pattern.replace(/^~(?=\/|$)/, homeFolder).replace(/^\/\//, "/");
    // All around the project is hidden anyway. One slash may stand for the project too.
    if (
      absolute.startsWith("/") &&
      !ignore()
        .add(absolute)
        .ignores(`${original.slice(1)}/`)
    )
      fromRoot.add(absolute);
    if (absolute === pattern && !(pattern.startsWith("/") && existsSync(pattern)))
      fromProject.add(pattern.replace(/^\.\//, "/"));
  }

  const denied: string[] = [];
  const folders = [""];
  for (const way of folders) {
    for (const entry of await readdir(join(workspace, way), { withFileTypes: true }).catch(() => [])) {
      const path = way + entry.name + (entry.isDirectory() ? "/" : "");
      if (fromProject.ignores(path) || fromRoot.ignores(join(original.slice(1), path))) {
        if (entry.isDirectory() || isFile(join(workspace, path))) denied.push(path);
      } else if (entry.isDirectory() && !UNSEARCHED.test(entry.name)) folders.push(path);
    }
  }
  return denied;
}

/** One for each value, after the keys that lead to it, with a tab between each two. */
function linesOf(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [String(value)];
  if (Array.isArray(value)) return value.flatMap(linesOf);
  return Object.entries(value).flatMap(([key, inner]) => linesOf(inner).map((line) => `${key}\t${line}`));
}
