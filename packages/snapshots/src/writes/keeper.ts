// Keeps what a write is about to destroy, unless the store has it already.
import type { OpenFolders } from "../folder.ts";
import { nameOf, parentOf } from "../paths.ts";
import { roomBytes } from "../store/disk.ts";
import type { Store } from "../store/store.ts";
import type { Entry } from "../store/trees.ts";
import type { Ledger, Stint } from "./ledger.ts";

/** These are copied even to a disk that is nearly full. */
const SMALL_BYTES = 2 ** 20;

/** `spare` leaves a file's bytes in the workspace, as a move does. `unlink` takes its name, and `write` its bytes. */
export type Harm = "spare" | "unlink" | "write";

export class Keeper {
  /** What may still be copied. A hard link takes no new room, and is always made. */
  budgetBytes = 0;
  readonly #store: Store;
  readonly #folders: OpenFolders;
  /** By inode: stints whose old file is only linked, or not kept at all, since it is still in the workspace. */
  readonly #exposed = new Map<string | undefined, Stint>();
  /** The size of each copy, by its name. */
  readonly #copies = new Map<string, number>();

  constructor(store: Store, folders: OpenFolders) {
    this.#store = store;
    this.#folders = folders;
  }

  /** For a new stint. It gives a promise only for a large copy. */
  keep(ledger: Ledger, stint: Stint, harm: Harm): Promise<void> | undefined {
    const { path, before } = stint;
    if (before?.kind !== "file" || before.ref) return undefined;
    const [folder, kept] = [this.#folders.get(parentOf(path)), `${ledger.shelf}/${stint.id}`];
    if (harm !== "write" && folder && this.#store.shelves.link(folder.at(nameOf(path)), kept)) before.kept = kept;
    else if (harm !== "spare") return this.#copy(ledger, stint, path);
    this.#exposed.set(before.inode, stint);
    return undefined;
  }

  /** For any file that is about to be written, since an earlier stint may rely on it under another name. */
  protect(ledger: Ledger, path: string, { inode }: Entry, harm: Harm): Promise<void> | undefined {
    const stint = this.#exposed.get(inode);
    if (!stint || harm === "spare" || (harm === "unlink" && stint.before?.kept)) return undefined;
    this.#exposed.delete(inode);
    return this.#copy(ledger, stint, path);
  }

  /** Most copies are not needed, as when a database was opened for writing and only read. Their room can be used again. */
  settle(kept: readonly string[], needed: ReadonlySet<string | undefined>): void {
    for (const name of kept) {
      if (!needed.has(name)) this.budgetBytes += this.#copies.get(name) ?? 0;
      this.#copies.delete(name);
    }
  }

  forgetStints(): void {
    this.#exposed.clear();
  }

  #copy(ledger: Ledger, stint: Stint, path: string): Promise<void> | undefined {
    const { shelves, db } = this.#store;
    const [folder, kept, before] = [
      this.#folders.get(parentOf(path)),
      `${ledger.shelf}/${stint.id}`,
      stint.before as Entry,
    ];
    const fits = before.size <= this.budgetBytes && (before.size <= SMALL_BYTES || before.size <= roomBytes(db.path));
    const note = (isCopied: boolean): undefined => {
      if (isCopied) {
        this.budgetBytes -= before.size;
        this.#copies.set(kept, before.size);
      } else shelves.remove(kept);
      before.kept = isCopied ? kept : undefined;
      stint.isLost = !isCopied || undefined;
      ledger.save(stint);
    };
    const copied = fits && folder !== undefined && shelves.copy(folder, nameOf(path), kept);
    return copied instanceof Promise ? copied.then(note) : note(copied);
  }
}
