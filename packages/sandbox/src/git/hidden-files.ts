import { hash } from "node:crypto";
import { lstatSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import type { HostGit } from "@fairlead/internals/host-git";

/**
 * Git can neither add, stash nor rebase while a file that it tracks is masked. So such a file is shown as the index has
 * it, which git would tell a command anyway. Gives the stand-in of each, in `folder`.
 */
export async function trackedStandIns(
  git: HostGit,
  { top, hidden, folder }: { top: string; hidden: readonly string[]; folder: string },
): Promise<Map<string, string>> {
  const standIns = new Map<string, string>();
  for (const path of hidden) {
    const stats = isWithin(path, top) ? attempt(() => lstatSync(path)) : undefined;
    if (!stats?.isFile()) continue;
    const content = await git(["cat-file", "blob", `:0:${relative(top, path)}`], top, { encoding: "latin1" });
    if (content === undefined) continue;
    const standIn = join(folder, hash("sha256", path));
    writeFileSync(standIn, content, { encoding: "latin1", mode: stats.mode & 0o700 });
    standIns.set(path, standIn);
  }
  return standIns;
}
