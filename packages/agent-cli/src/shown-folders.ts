// The program sees a screened copy of the user's folders, so that nothing that the user saves meanwhile reaches it.
import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, codeOf } from "@fairlead/internals";
import { isWithinAny } from "@fairlead/internals/host-files";

/** Installed packages are not the user's own files, and need their dots. */
const PACKAGES = /^(node_modules|\.venv)$/;
/** A larger file is mounted, as packages are. */
const MAX_COPIED_BYTES = 4 * 2 ** 20;

/** The real paths of all in these folders, except within `.git` and packages. What a link leads to goes by its own name. */
export function contentsOf(folders: readonly string[]): Set<string> {
  const paths = new Set(folders);
  const toList = new Set(folders.filter((folder) => !PACKAGES.test(basename(folder))));
  for (const folder of toList)
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (PACKAGES.test(entry.name) || entry.isSymbolicLink()) continue;
      paths.add(join(folder, entry.name));
      if (entry.isDirectory() && entry.name !== ".git") toList.add(join(folder, entry.name));
    }
  return paths;
}

export interface View {
  /** The copy to show at each path. */
  copies: Map<string, string>;
  /** What is shown as it is, within those or beside them. */
  readable: string[];
}

interface Screened {
  /** The real paths that may be shown. Any other is left empty, since a mount may need its place. */
  shown: ReadonlySet<string>;
  /** The text that takes the place of each of these. */
  texts: ReadonlyMap<string, string>;
}

/** Copies the roots to a new folder within `parent`. */
export function copyScreened(roots: readonly string[], { shown, texts }: Screened, parent: string): View {
  const copies = new Map<string, string>();
  const folder = mkdtempSync(join(parent, "shown-"));
  const mounted = new Set<string>();

  /** `names` are the paths at which the program sees it. */
  function copy(path: string, names: readonly string[]): void {
    const [stats, text, target] = [lstatSync(path), texts.get(path), folder + path];
    if (stats.isSymbolicLink()) return symlinkSync(readlinkSync(path), target);
    const isLarge = stats.isFile() && stats.size > MAX_COPIED_BYTES && shown.has(path) && text === undefined;
    const isMounted = isLarge || PACKAGES.test(basename(path));
    if (isMounted) for (const name of names) mounted.add(name);
    const isCopied = shown.has(path) && !isMounted;
    if (stats.isDirectory()) {
      mkdirSync(target, { recursive: true });
      for (const member of isCopied ? readdirSync(path) : []) {
        const itsNames = names.map((name) => join(name, member));
        ifReadable(() => copy(join(path, member), itsNames));
      }
    } else if (isCopied && text === undefined && stats.isFile()) copyFileSync(path, target, constants.COPYFILE_FICLONE);
    else writeFileSync(target, (isCopied && text) || "");
  }

  const copied: string[] = [];
  for (const root of roots)
    ifReadable(() => {
      const real = realpathSync(root);
      if (!shown.has(real)) return;
      const names = [...new Set([real, root])];
      mkdirSync(dirname(folder + real), { recursive: true });
      if (!isWithinAny(real, copied)) copy(real, names);
      copied.push(real);
      if (!mounted.has(real)) for (const name of names) copies.set(name, folder + real);
    });
  return { copies, readable: [...mounted] };
}

/** Leaves out what is gone or someone else's, and what an earlier root has brought. */
function ifReadable(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!/^E(NOENT|ACCES|EXIST)$/.test(String(codeOf(error)))) throw error;
  }
}
