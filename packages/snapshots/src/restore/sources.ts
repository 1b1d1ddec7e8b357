// Finds the bytes of files that were never read into the store.
import type { OpenFolders } from "../folder.ts";
import type { Pace } from "../pace.ts";
import { nameOf, parentOf } from "../paths.ts";
import { lookAt } from "../scan/look.ts";
import { newShelf } from "../store/shelves.ts";
import type { Store } from "../store/store.ts";
import { type Edit, type Entry, entryOf, isAlike, isUnread, keyOf } from "../store/trees.ts";

/** What all the lists of a store say: the entries that lead to bytes, by path, and the kept files that were put back. */
interface History {
  stored: Map<string, Entry[]>;
  restored: Set<string | undefined>;
}

export class Sources {
  readonly #store: Store;
  readonly #made: OpenFolders | undefined;
  readonly #pace: Pace;
  readonly #shelf = newShelf();
  readonly #paths = new Set<string>();
  #count = 0;
  #history: History | undefined;
  /** By `keyOf`: entries that have a `ref`, or are kept. */
  readonly #stored = new Map<string, Entry[]>();
  /** The inodes that some step has put at a path. */
  readonly #placed = new Set<string | undefined>();
  /** By inode: the files that are about to leave their paths, as a step left them and as they will be kept. */
  readonly #leaving = new Map<string | undefined, { expected: Entry; present: Entry }>();

  /** `made` is the folder in which the steps were made, if that is another. */
  constructor(
    { store, made, pace }: { store: Store; made?: OpenFolders | undefined; pace: Pace },
    edits: readonly Edit[],
  ) {
    this.#store = store;
    this.#made = made;
    this.#pace = pace;
    for (const { path, before, after } of edits) {
      this.#paths.add(path);
      this.#placed.add(before?.inode);
      for (const entry of [before, after]) if (isStored(entry)) addTo(this.#stored, keyOf(entry), entry);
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
    const found = this.#firstSound(stored, wanted) ?? (await this.#fromMade(path, wanted));
    if (found || wanted.inode === undefined) return found;
    // A kept file that was put back by a hard link may have been changed since. Whatever did that has kept it anew.
    const history = (this.#history ??= await this.#readHistory());
    const elsewhere = this.#firstSound(history.stored.get(path) ?? [], wanted);
    if (elsewhere) return elsewhere;
    // Only its time was set.
    if (!isLost && stored.length === 0 && leaving?.expected.size === wanted.size) return moved;
    // A program that had the file open when it was removed has gone on writing to it.
    for (const { kept } of this.#placed.has(wanted.inode) ? [] : stored) {
      const stats = history.restored.has(kept) ? undefined : this.#store.shelves.stat(kept);
      if (stats && entryOf(stats).inode === wanted.inode) return { ...entryOf(stats), kept };
    }
    return undefined;
  }

  #firstSound(entries: readonly Entry[], wanted: Entry): Entry | undefined {
    const sound = entries.find((entry) => {
      const stats = entry.ref ? undefined : this.#store.shelves.stat(entry.kept);
      return (entry.ref || stats) && isAlike(wanted, { ...(stats ? entryOf(stats) : entry), mode: wanted.mode });
    });
    return sound && { ...wanted, ref: sound.ref, kept: sound.kept };
  }

  async #readHistory(): Promise<History> {
    const history: History = { stored: new Map(), restored: new Set() };
    for (const id of this.#store.listIds()) {
      for (const { path, before, after, isPlanned } of this.#store.list(id)) {
        if (isPlanned) history.restored.add(after?.kept);
        if (isStored(before) && this.#paths.has(path)) addTo(history.stored, path, before);
      }
      await this.#pace();
    }
    return history;
  }

  async #fromMade(path: string, wanted: Entry): Promise<Entry | undefined> {
    const folder = this.#made && isAlike(lookAt(this.#made, path)?.entry, wanted) && this.#made.get(parentOf(path));
    if (!folder) return undefined;
    const [{ shelves }, name, kept] = [this.#store, nameOf(path), `${this.#shelf}/${this.#count++}`];
    const isKept = shelves.link(folder.at(name), kept) || (await shelves.copy(folder, name, kept));
    return isKept ? { ...wanted, kept } : undefined;
  }
}

function isStored(entry: Entry | undefined): entry is Entry {
  return Boolean(entry?.inode && (entry.ref || entry.kept));
}

function addTo(groups: Map<string, Entry[]>, key: string, entry: Entry): void {
  if (!groups.get(key)?.push(entry)) groups.set(key, [entry]);
}
