// Finds the bytes of files that were never read into the store.
import type { OpenFolders } from "../folder.ts";
import { nameOf, parentOf } from "../paths.ts";
import { lookAt } from "../scan/look.ts";
import { newShelf, type Shelves } from "../store/shelves.ts";
import { type Edit, type Entry, entryOf, isAlike, isUnread, keyOf } from "../store/trees.ts";

export class Sources {
  readonly #shelves: Shelves;
  readonly #made: OpenFolders | undefined;
  readonly #shelf = newShelf();
  #count = 0;
  /** By `keyOf`: entries that have a `ref`, or are kept. */
  readonly #stored = new Map<string, Entry[]>();
  /** The inodes that some step has put at a path. */
  readonly #placed = new Set<string | undefined>();
  /** By inode: the files that are about to leave their paths, as a step left them and as they will be kept. */
  readonly #leaving = new Map<string | undefined, { expected: Entry; present: Entry }>();

  /** `made` is the folder in which the steps were made, if that is another. */
  constructor(shelves: Shelves, steps: readonly (readonly Edit[])[], made: OpenFolders | undefined) {
    this.#shelves = shelves;
    this.#made = made;
    for (const { before, after } of steps.flat()) {
      this.#placed.add(before?.inode);
      for (const entry of [before, after]) {
        if (!entry?.inode || !(entry.ref || entry.kept)) continue;
        this.#stored.set(keyOf(entry), [...(this.#stored.get(keyOf(entry)) ?? []), entry]);
      }
    }
  }

  offer(expected: Entry | undefined, present: Entry | undefined): void {
    if (expected?.inode && present && isUnread(present) && isAlike(expected, present))
      this.#leaving.set(expected.inode, { expected, present });
  }

  /** The entry with a `ref` or a `kept` that leads to its bytes. */
  async find(path: string, wanted: Entry, isLost: boolean): Promise<Entry | undefined> {
    const leaving = this.#leaving.get(wanted.inode);
    const moved = leaving && { ...wanted, inode: leaving.present.inode, kept: leaving.present.kept };
    if (leaving && keyOf(leaving.expected) === keyOf(wanted)) return moved;
    const stored = this.#stored.get(keyOf(wanted)) ?? [];
    for (const { ref, kept } of stored) {
      const stats = this.#shelves.stat(kept);
      if (ref || (stats && isAlike(wanted, { ...entryOf(stats), mode: wanted.mode }))) return { ...wanted, ref, kept };
    }
    // Only its time was set.
    if (!isLost && leaving?.expected.size === wanted.size) return moved;
    // A program that had the file open when it was removed has gone on writing to it.
    for (const { kept } of this.#placed.has(wanted.inode) ? [] : stored) {
      const stats = this.#shelves.stat(kept);
      if (stats && entryOf(stats).inode === wanted.inode) return { ...entryOf(stats), kept };
    }
    return this.#fromMade(path, wanted);
  }

  async #fromMade(path: string, wanted: Entry): Promise<Entry | undefined> {
    const folder = this.#made && isAlike(lookAt(this.#made, path)?.entry, wanted) && this.#made.get(parentOf(path));
    if (!folder) return undefined;
    const [name, kept] = [nameOf(path), `${this.#shelf}/${this.#count++}`];
    const isKept = this.#shelves.link(folder.at(name), kept) || (await this.#shelves.copy(folder, name, kept));
    return isKept ? { ...wanted, kept } : undefined;
  }
}
