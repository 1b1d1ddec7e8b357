// Git can neither add, stash nor rebase while a file that it tracks is masked, and it would commit the loss of all in a
// masked folder. So what it tracks there is shown as the index has it, which git would tell a command anyway.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import type { HostGit } from "@fairlead/internals/host-git";
import { isFolder } from "../paths.ts";

const [LINK, SUBMODULE] = ["120000", "160000"];

type Entry = Record<"mode" | "blob" | "path", string>;

/**
 * Gives the stand-in of each hidden path that needs one, in `folder`. One that the index has left behind is rewritten in
 * place, or `git commit -a` would take back the user's commit. `known` keeps what each was made from.
 */
export async function trackedStandIns(
  git: HostGit,
  { top, hidden, folder }: { top: string; hidden: readonly string[]; folder: string },
  known: Map<string, string>,
): Promise<Map<string, string>> {
  const present = hidden.filter((path) => path !== top && isWithin(path, top) && existsSync(path));
  const names = present.map((path) => `:(literal)${relative(top, path)}`);
  const listing = names.length > 0 ? await git(["ls-files", "-sz", "--", ...names], top) : undefined;
  const staged = [...(listing ?? "").matchAll(/(\d+) (\w+) 0\t([^\0]+)/g)].map(
    ([, mode = "", blob = "", name = ""]): Entry => ({ mode, blob, path: join(top, name) }),
  );
  const standIns = new Map<string, string>();
  for (const root of listing === undefined ? [] : present) {
    const [standIn, isTree] = [join(folder, hash("sha256", root)), isFolder(root)];
    const entries = staged.filter(({ mode, path }) =>
      isTree ? isWithin(dirname(path), root) : path === root && mode !== LINK && mode !== SUBMODULE,
    );
    const version = JSON.stringify(entries);
    if (version !== (known.get(root) ?? "[]")) {
      const contents = await contentsOf(git, top, entries);
      const placed = entries.map((entry) => ({ ...entry, path: standIn + entry.path.slice(root.length) }));
      if (isFolder(standIn)) for (const name of readdirSync(standIn)) rmSync(join(standIn, name), { recursive: true });
      if (contents) write(placed, contents);
      known.set(root, version);
    }
    if (existsSync(standIn) && isFolder(standIn) === isTree) standIns.set(root, standIn);
  }
  return standIns;
}

/** Undefined if they are too large. */
async function contentsOf(git: HostGit, top: string, entries: readonly Entry[]): Promise<Buffer[] | undefined> {
  const input = Buffer.from(entries.map(({ blob }) => `${blob}\n`).join(""));
  const output = await git(["cat-file", "--batch=%(objectsize)"], top, { input, encoding: "latin1" });
  if (output === undefined) return undefined;
  let at = 0;
  return entries.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.slice(at, start));
    at = Number.isNaN(size) ? start : start + size + 1;
    return Buffer.from(output.slice(start, start + (size || 0)), "latin1");
  });
}

/** Commands can write the index. So folders come first and links last, and nothing is written through a link. */
function write(entries: readonly Entry[], contents: readonly Buffer[]): void {
  for (const { mode, path } of entries)
    attempt(() => mkdirSync(mode === SUBMODULE ? path : dirname(path), { recursive: true }));
  for (const [at, { mode, path }] of entries.entries())
    if (mode !== LINK)
      attempt(() => writeFileSync(path, contents[at] ?? "", { mode: mode === "100755" ? 0o700 : 0o600 }));
  for (const [at, { mode, path }] of entries.entries())
    if (mode === LINK) attempt(() => symlinkSync(contents[at] ?? "", path));
}
