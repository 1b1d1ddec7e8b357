// A write in place changes a file under all its names. Only a walk of the workspace can find the others.
import type { OpenFolders } from "../folder.ts";
import { type Found, lookAt, lookBelow, pathsIn } from "../scan/look.ts";

export class HardLinks {
  readonly #folders: OpenFolders;
  /** By inode, as of the last walk. */
  #files = new Map<string | undefined, { count: number; paths: string[] }>();

  constructor(folders: OpenFolders) {
    this.#folders = folders;
  }

  /** Yields between the paths of a walk, which it makes only if the last one is out of date for this file. */
  *otherNames(path: string, found: Found | undefined): Generator<undefined, string[]> {
    if (!found?.stats?.isFile() || found.stats.nlink < 2) return [];
    const { inode } = found.entry;
    const known = this.#files.get(inode);
    const isStill = (name: string): boolean => lookAt(this.#folders, name)?.entry.inode === inode;
    if (known?.count !== found.stats.nlink || !known.paths.includes(path) || !known.paths.every(isStill))
      yield* this.#walk();
    return this.#files.get(inode)?.paths.filter((name) => name !== path) ?? [];
  }

  *#walk(): Generator<undefined> {
    this.#files = new Map();
    for (const top of pathsIn(this.#folders, "")) {
      for (const [path, { entry, stats }] of lookBelow(this.#folders, top)) {
        if (stats?.isFile() && stats.nlink > 1 && !this.#files.get(entry.inode)?.paths.push(path))
          this.#files.set(entry.inode, { count: stats.nlink, paths: [path] });
        yield;
      }
    }
  }
}
