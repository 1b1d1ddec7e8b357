import { join } from "node:path";
import { attempt } from "@fairlead/internals";
import { isSteerable } from "@fairlead/internals/host-files";
import { canonical } from "../paths.ts";
import { worktreeEntries } from "./git-folders.ts";
import { pointedFolder, worktreeOf } from "./repository.ts";

/**
 * The `.git` of each linked worktree of these repositories. Git deletes the head and index of a worktree whose `.git`
 * it cannot see, so the jail puts an empty folder in the place of each that is out of sight. Git then neither prunes
 * the worktree nor agrees to remove, move or repair it. A command can invent an entry, so its worktree must point back.
 */
export function worktreePointers(gitFolders: readonly string[], writable: readonly string[]): string[] {
  return gitFolders.flatMap(worktreeEntries).flatMap((entry) => {
    const checkout = worktreeOf(entry);
    const isGenuine =
      checkout && !isSteerable(checkout, writable) && pointedFolder(checkout) === attempt(() => canonical(entry));
    return isGenuine ? [join(checkout, ".git")] : [];
  });
}
