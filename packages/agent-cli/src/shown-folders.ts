// What lies in the user's folders that the program sees, and how to keep a part of that from it while the user works on.
import { readdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";

/** Installed packages are not the user's own files, and need their dots. */
const PACKAGES = /^(node_modules|\.venv)$/;
/** Each is a mount, and bubblewrap takes only so many. */
const MAX_GRANTS = 500;

/** The real paths of all in these folders, except within `.git` and packages. What a link leads to goes by its own name. */
export function contentsOf(folders: readonly string[]): Set<string> {
  const paths = new Set(folders);
  const toList = new Set(folders);
  for (const folder of toList)
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (PACKAGES.test(entry.name) || entry.isSymbolicLink()) continue;
      paths.add(join(folder, entry.name));
      if (entry.isDirectory() && entry.name !== ".git") toList.add(join(folder, entry.name));
    }
  return paths;
}

export interface View {
  readable: string[];
  /** Files for the sandbox's own home, by their paths from there. */
  copies: Map<string, string>;
}

interface Screens {
  hidden: readonly string[];
  /** The text that takes the place of each real path. */
  covers: ReadonlyMap<string, string>;
}

/**
 * A file's mask falls off when an editor or git puts a new file in its place. So no folder on the way to a screened file
 * is granted, but only its other members. A root that has too many, or needs a copy outside the home, relies on masks.
 */
export function viewOf(roots: readonly string[], { hidden, covers }: Screens, writable: readonly string[]): View {
  const ways = new Set<string>();
  for (const path of [...hidden, ...covers.keys()])
    for (let way = dirname(path); !ways.has(way); way = dirname(way)) ways.add(way);
  const [home, realRoots] = [
    attempt(() => realpathSync(homedir())) ?? homedir(),
    roots.map((root) => realpathSync(root)),
  ];
  const view: View = { readable: [], copies: new Map() };
  for (const root of roots) {
    const [readable, copies] = [[] as string[], new Map<string, string>()];
    const add = (path: string, above: readonly string[]): void => {
      const real = attempt(() => realpathSync.native(path));
      // A grant follows a link, which inside the sandbox might have led nowhere.
      if (!real || !isWithinAny(real, realRoots) || isWithinAny(real, [...writable, ...hidden])) return;
      const cover = covers.get(real);
      if (cover !== undefined) copies.set(path, cover).set(real, cover);
      else if (!ways.has(real)) readable.push(path);
      else if (!above.includes(real))
        for (const entry of attempt(() => readdirSync(path, { withFileTypes: true })) ?? []) {
          const member = join(path, entry.name);
          if (!entry.isSymbolicLink() || !isSteerable(member, writable)) add(member, [...above, real]);
        }
    };
    add(root, []);
    const fits = view.readable.length + readable.length <= MAX_GRANTS;
    if (fits && [...copies.keys()].every((path) => isWithin(path, home))) {
      view.readable.push(...readable);
      for (const [path, text] of copies) view.copies.set(relative(home, path), text);
    } else if (!covers.has(realpathSync(root))) view.readable.push(root);
  }
  return view;
}
