import { createHash } from "node:crypto";
import { lstatSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt } from "@fairlead/internals";
import { readSmallFile } from "@fairlead/internals/host-files";
import { findGitPlaces, worktreeEntries } from "./git-folders.ts";
import type { UserGitSettings } from "./settings.ts";

const SETTINGS_FILES = ["config", "config.worktree", "commondir"];
const WORKTREE_LINK = /\/\.git\/worktrees\/[^/]+\/commondir$/;
const MAX_HOOKS = 200;

/**
 * Follows the files in `roots` that tell the user's own git what to run. Each call of the result gives those that were
 * added, changed or removed since the call before. Hook folders and includes that are set later show as a changed config.
 */
export function trackGitFiles(
  roots: readonly string[],
  { top, hookFolders, includes }: Pick<UserGitSettings, "hookFolders" | "includes"> & { top: string },
): () => string[] {
  function take(earlier: Iterable<string> = []): Map<string, string> {
    const { gitFolders, checkouts } = findGitPlaces(roots);
    const owners = gitFolders.flatMap((folder) => [folder, ...worktreeEntries(folder)]);
    const hooks = [...owners.map((folder) => join(folder, "hooks")), ...hookFolders.map((at) => resolve(top, at))];
    const paths = [
      ...includes,
      ...checkouts.map((folder) => join(folder, ".git")),
      ...owners.flatMap((folder) => SETTINGS_FILES.map((name) => join(folder, name))),
      ...hooks.flatMap((folder) =>
        (attempt(() => readdirSync(folder)) ?? [])
          .filter((name) => !name.endsWith(".sample"))
          .slice(0, MAX_HOOKS)
          .map((name) => join(folder, name)),
      ),
    ];
    // A repository that the search no longer reaches has not been removed.
    const entries = [...new Set([...earlier, ...paths])].map((path) => [path, fingerprint(path)] as const);
    return new Map(entries.filter(([, print]) => print !== ""));
  }

  let known = take();
  return () => {
    const [before, now] = [known, take(known.keys())];
    known = now;
    const paths = new Set([...before.keys(), ...now.keys()]);
    return [...paths].filter((path) => before.get(path) !== now.get(path)).sort();
  };
}

/** Compares by content, since git rewrites a config even when nothing changes. Empty for a folder or a missing file. */
function fingerprint(path: string): string {
  const stats = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
  if (!stats || stats.isDirectory()) return "";
  const content = readSmallFile(path);
  // Every linked worktree has this file. It points to settings that are already watched.
  if (stats.isFile() && WORKTREE_LINK.test(path) && content?.toString() === "../..\n") return "";
  return `${stats.mode} ${content ? createHash("sha256").update(content).digest("hex") : stats.ctimeMs}`;
}
