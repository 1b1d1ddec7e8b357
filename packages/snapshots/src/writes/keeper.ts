// Keeps what a write is about to destroy, unless the store has it already.
import type { OpenFolders } from "../folder.ts";
import { nameOf, parentOf } from "../paths.ts";
import { roomBytes } from "../store/disk.ts";
import type { Store } from "../store/store.ts";
import type { Entry } from "../store/trees.ts";
import type { Ledger, Piece } from "./ledger.ts";

/** These are copied even to a disk that is nearly full. */
const SMALL_BYTES = 2 ** 20;

/** `spare` leaves a file's bytes in the workspace, as a move does. `unlink` takes its name, and `write` its bytes. */
export type Harm = "spare" | "unlink" | "write";

export class Keeper {
  /** What may still be copied. A hard link takes no new room, and is always made. */
  budgetBytes = 0;
  readonly #store: Store;
  readonly #folders: OpenFolders;
  /** By inode: pieces whose old file is only linked, or not kept at all, since it is still in the workspace. */
  readonly #exposed = new Map<string | undefined, Piece>();
  /** The size of each copy, by its name. */
  readonly #copies = new Map<string, number>();

  constructor(store: Store, folders: OpenFolders) {
    this.#store = store;
    this.#folders = folders;
  }

  /** For a new piece. It gives a promise only for a large copy. */
  keep(ledger: Ledger, piece: Piece, harm: Harm): Promise<void> | undefined {
    const { path, before } = piece;
    if (before?.kind !== "file" || before.ref) return undefined;
    const [folder, kept] = [this.#folders.get(parentOf(path)), `${ledger.shelf}/${piece.id}`];
    if (harm !== "write" && folder && this.#store.shelves.link(folder.at(nameOf(path)), kept)) before.kept = kept;
    else if (harm !== "spare") return this.#copy(ledger, piece, path);
    this.#exposed.set(before.inode, piece);
    return undefined;
  }

  /** For any file that is about to be written, since an earlier piece may rely on it under another name. */
  protect(ledger: Ledger, path: string, { inode }: Entry, harm: Harm): Promise<void> | undefined {
    const piece = this.#exposed.get(inode);
    if (!piece || harm === "spare" || (harm === "unlink" && piece.before?.kept)) return undefined;
    this.#exposed.delete(inode);
    return this.#copy(ledger, piece, path);
  }

  /** Most copies are not needed, as when a database was opened for writing and only read. Their room can be used again. */
  settle(kept: readonly string[], needed: ReadonlySet<string | undefined>): void {
    for (const name of kept) {
      if (!needed.has(name)) this.budgetBytes += this.#copies.get(name) ?? 0;
      this.#copies.delete(name);
    }
  }

  forgetPieces(): void {
    this.#exposed.clear();
  }

  #copy(ledger: Ledger, piece: Piece, path: string): Promise<void> | undefined {
    const { shelves, db } = this.#store;
    const [folder, kept, before] = [
      this.#folders.get(parentOf(path)),
      `${ledger.shelf}/${piece.id}`,
      piece.before as Entry,
    ];
    const fits = before.size <= this.budgetBytes && (before.size <= SMALL_BYTES || before.size <= roomBytes(db.path));
    const note = (isCopied: boolean): undefined => {
      if (isCopied) {
        this.budgetBytes -= before.size;
        this.#copies.set(kept, before.size);
      } else shelves.remove(kept);
      before.kept = isCopied ? kept : undefined;
      piece.isLost = !isCopied || undefined;
      ledger.save(piece);
    };
    const copied = fits && folder !== undefined && shelves.copy(folder, nameOf(path), kept);
    return copied instanceof Promise ? copied.then(note) : note(copied);
  }
}
