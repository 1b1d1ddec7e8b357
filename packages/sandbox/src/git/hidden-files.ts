// What shows in place of a hidden path that git tracks.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import type { HostGit } from "@fairlead/internals/host-git";
import { isFolder } from "../paths.ts";

/**
 * Gives the stand-in of each that needs one, in `folder`. Git would commit the loss of all in an empty folder, so that
 * one has files that cannot be read. It can neither add, stash nor rebase while a file is masked, so that one shows as the
 * index has it, which git would tell a command anyway. It is rewritten in place if the index has moved on, or
 * `git commit -a` would take back the user's commit. `blobs` keeps what each holds.
 */
export async function trackedStandIns(
  git: HostGit,
  { top, hidden, folder }: { top: string; hidden: readonly string[]; folder: string },
  blobs: Map<string, string>,
): Promise<Map<string, string>> {
  const present = hidden.filter((path) => path !== top && isWithin(path, top) && existsSync(path));
  const names = present.map((path) => `:(literal)${relative(top, path)}`);
  const listing = names.length > 0 ? await git(["ls-files", "-sz", "--", ...names], top) : undefined;
  const staged = [...(listing ?? "").matchAll(/(\d+) (\w+) 0\t([^\0]+)/g)].map(
    ([, mode = "", blob = "", name = ""]) => ({ mode, blob, path: join(top, name) }),
  );
  const standIns = new Map<string, string>();
  for (const root of present.filter((root) => isFolder(root))) {
    const standIn = join(folder, `${hash("sha256", root)}.d`);
    for (const { path } of staged.filter(({ path }) => isWithin(dirname(path), root))) {
      const blank = standIn + path.slice(root.length);
      standIns.set(root, standIn);
      if (existsSync(blank)) continue;
      attempt(() => mkdirSync(dirname(blank), { recursive: true }));
      attempt(() => writeFileSync(blank, "", { mode: 0 }));
    }
  }
  for (const { mode, blob, path } of staged) {
    if (!mode.startsWith("100") || !present.includes(path) || isFolder(path)) continue;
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
