import { createHash } from "node:crypto";
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "@fairlead/internals";
import { readSmallFile } from "@fairlead/internals/host-files";
import { findGitPlaces, worktreeEntries } from "./git-folders.ts";
import { SETTINGS_FILES, TO_COMMON_FOLDER } from "./guard/roles.ts";

const WORKTREE_LINK = /\/\.git\/worktrees\/[^/]+\/commondir$/;
const MAX_HOOKS = 200;

export interface GitFiles {
  /** Those that were added, changed or removed since the last call. */
  changed(this: void): string[];
  /** Says that a file of settings is no more dangerous with `after` than with `before`. */
  vouch(path: string, before: Buffer | undefined, after: Buffer): void;
}

/** Follows the files in `roots` that tell the user's own git what to run. */
export function trackGitFiles(roots: readonly string[], named: readonly string[]): GitFiles {
  function take(earlier: Iterable<string> = []): Map<string, string> {
    const { gitFolders, checkouts } = findGitPlaces(roots);
    const owners = gitFolders.flatMap((folder) => [folder, ...worktreeEntries(folder)]);
    const hooks = [...owners.map((folder) => join(folder, "hooks")), ...named];
    const paths = [
      ...named,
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
  let vouched = new Set<string>();
  const isVouched = (path: string, print = ""): boolean => vouched.has(`${print.split(" ")[1]} ${path}`);
  return {
    changed() {
      const [before, now] = [known, take(known.keys())];
      const paths = [...new Set([...before.keys(), ...now.keys()])];
      const changed = paths.filter((path) => before.get(path) !== now.get(path) && !isVouched(path, now.get(path)));
      [known, vouched] = [now, new Set()];
      return changed.sort();
    },
    vouch(path, before, after) {
      const print = before?.length ? ` ${digestOf(before)}` : undefined;
      if (!print || known.get(path)?.endsWith(print) || isVouched(path, print))
        vouched.add(`${digestOf(after)} ${path}`);
    },
  };
}

function digestOf(content: Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Compares by content, since git rewrites a config even when nothing changes. Empty for a folder or a missing file. */
function fingerprint(path: string): string {
  const stats = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
  if (!stats || stats.isDirectory()) return "";
  const content = readSmallFile(path);
  // Every linked worktree has this file. It points to settings that are already watched.
  if (stats.isFile() && WORKTREE_LINK.test(path) && content?.toString() === TO_COMMON_FOLDER) return "";
  return `${stats.mode} ${content ? digestOf(content) : stats.ctimeMs}`;
}
