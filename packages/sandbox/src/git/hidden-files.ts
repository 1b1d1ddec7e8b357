import { hash } from "node:crypto";
import { lstatSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import type { HostGit } from "@fairlead/internals/host-git";

/**
 * Git can neither add, stash nor rebase while a file that it tracks is masked. So such a file is shown as the index has
 * it, which git would tell a command anyway. Gives the stand-in of each, in `folder`. One that the index has left behind
 * is rewritten in place, or `git commit -a` would take back the user's commit. `blobs` keeps what each holds.
 */
export async function trackedStandIns(
  git: HostGit,
  { top, hidden, folder }: { top: string; hidden: readonly string[]; folder: string },
  blobs: Map<string, string>,
): Promise<Map<string, string>> {
  const standIns = new Map<string, string>();
  const files = hidden.filter((path) => isWithin(path, top) && attempt(() => lstatSync(path).isFile()));
  const names = files.map((path) => `:(literal)${relative(top, path)}`);
  const staged = names.length > 0 ? await git(["ls-files", "-sz", "--", ...names], top) : "";
  for (const [, mode = "", blob = "", name = ""] of (staged ?? "").matchAll(/100(\d+) (\w+) 0\t([^\0]+)/g)) {
    const path = join(top, name);
    const standIn = join(folder, hash("sha256", path));
    if (blobs.get(path) !== blob) {
      const content = await git(["cat-file", "blob", blob], top, { encoding: "latin1" });
      if (content === undefined) continue;
      writeFileSync(standIn, content, { encoding: "latin1", mode: Number.parseInt(mode, 8) & 0o700 });
      blobs.set(path, blob);
    }
    standIns.set(path, standIn);
  }
  return standIns;
}
