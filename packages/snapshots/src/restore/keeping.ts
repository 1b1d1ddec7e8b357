// Keeps the files that a restore is about to remove or replace, and that the store has not read.
import { linkSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { attempt } from "@fairlead/internals";
import { SnapshotError } from "../errors.ts";
import { type Folder, OpenFolders } from "../folder.ts";
import type { Pace } from "../pace.ts";
import { nameOf, parentOf, toText } from "../paths.ts";
import { lookAt } from "../scan/look.ts";
import { roomBytes } from "../store/disk.ts";
import { type Shelves, shelfOf } from "../store/shelves.ts";
import type { Store } from "../store/store.ts";
import { type Edit, isAlike } from "../store/trees.ts";
import type { Intent } from "./intent.ts";

/**
 * Where the store is on another disk, a file is also linked into a folder of the workspace for as long as the restore
 * lasts. So one that is only moved needs no copy, whatever its size.
 */
export class Keeping {
  readonly #root: Folder;
  readonly #store: Store;
  readonly #shelves: Shelves;
  readonly #intent: Intent;
  readonly #name: string;
  readonly #ownShelves: Set<string>;

  constructor(root: Folder, store: Store, intent: Intent) {
    this.#root = root;
    this.#store = store;
    this.#shelves = store.shelves;
    this.#intent = intent;
    this.#name = `.hold${intent.prefix}`;
    this.#ownShelves = new Set(intent.edits.flatMap(({ before }) => (before?.kept ? shelfOf(before.kept) : [])));
  }

  /** Gives what is not kept, for lack of room. That is only ever something that the steps themselves made. */
  async keep(edits: readonly Edit[], capBytes: number, pace: Pace): Promise<string[]> {
    const moved = new Set(edits.map(({ after }) => after?.kept));
    const dropped = new Set<string>();
    let room = this.#intent.isTight ? 0 : Math.min(capBytes, roomBytes(this.#store.db.path));
    using folders = new OpenFolders(toText(this.#root.location));
    for (const { path, before, top, isForced } of edits) {
      if (!before?.kept || this.#shelves.stat(before.kept)) continue;
      await pace();
      const [name, kept, size] = [nameOf(path), before.kept, before.size];
      const folder = isAlike(lookAt(folders, path)?.entry, before) && folders.get(parentOf(path));
      const [isMoved, fits] = [moved.has(kept), size <= room];
      if (!folder) continue;
      if (!isMoved && fits) room -= size;
      if (!(isMoved || isForced || fits)) dropped.add(top ?? path);
      else if (this.#shelves.link(folder.at(name), kept)) continue;
      else if ((this.#hold(folder.at(name), kept) && isMoved) || (await this.#shelves.copy(folder, name, kept)))
        continue;
      else if (isMoved || isForced)
        throw new SnapshotError("disk_full", `${toText(path)} cannot be kept, so it is not replaced`);
      else dropped.add(top ?? path);
    }
    return [...dropped];
  }

  /** `mayLink` is false for a file that has another name too, which must not change when the restored one does. */
  locate(kept: string): { path: string | Buffer; mayLink: boolean } {
    const held = this.#heldAt(kept);
    if (lstatSync(held, { throwIfNoEntry: false })?.isFile()) return { path: held, mayLink: true };
    const mayLink = this.#ownShelves.has(shelfOf(kept)) || this.#shelves.stat(kept)?.nlink === 1;
    return { path: this.#shelves.pathOf(kept), mayLink };
  }

  release(): void {
    rmSync(this.#root.at(this.#name), { recursive: true, force: true });
  }

  #hold(source: string | Buffer, kept: string): boolean {
    attempt(() => mkdirSync(this.#root.at(this.#name), { recursive: true, mode: 0o700 }));
    attempt(() => linkSync(source, this.#heldAt(kept)));
    return lstatSync(this.#heldAt(kept), { throwIfNoEntry: false }) !== undefined;
  }

  #heldAt(kept: string): string | Buffer {
    return this.#root.at(`${this.#name}/${kept.replace("/", "-")}`);
  }
}
