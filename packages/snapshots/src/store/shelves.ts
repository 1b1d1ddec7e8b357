// Files that snapshots leave out are kept as files, by a hard link where that serves. A shelf is the folder of those that
// were kept together, and lasts while a list of edits or a ledger needs it.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { attempt } from "@fairlead/internals";
import { hasCode } from "../errors.ts";
import type { Folder } from "../folder.ts";

/** A larger file is copied off the event loop. */
const MAX_SYNC_BYTES = 2 ** 20;

export function newShelf(): string {
  return `${Date.now().toString(36)}${randomBytes(5).toString("hex")}`;
}

/** A kept file's name is its shelf's, a slash and a number. */
export function shelfOf(kept: string): string {
  return kept.slice(0, kept.indexOf("/"));
}

export class Shelves {
  readonly #folder: string;

  constructor(storePath: string) {
    this.#folder = join(storePath, "kept");
  }

  pathOf(kept: string): string {
    return `${this.#folder}/${kept}`;
  }

  stat(kept: string | undefined): fs.Stats | undefined {
    const stats = kept === undefined ? undefined : fs.lstatSync(this.pathOf(kept), { throwIfNoEntry: false });
    return stats?.isFile() ? stats : undefined;
  }

  /** False if the file is on another disk, or that has no hard links. */
  link(source: string | Buffer, kept: string): boolean {
    return attempt(() => this.#onShelf(kept, (path) => (fs.linkSync(source, path), true))) ?? false;
  }

  /** Replaces what is kept under that name only once the copy is whole. Gives false if it could not be made. */
  copy(folder: Folder, name: string, kept: string): boolean | Promise<boolean> {
    const fd = attempt(() => folder.openFile(name));
    if (fd === undefined) return false;
    const [stats, draft] = [fs.fstatSync(fd), `${kept}.new`];
    const end = (isCopied: boolean): boolean => {
      fs.closeSync(fd);
      const finish = (): true => {
        fs.utimesSync(this.pathOf(draft), stats.atimeMs / 1000, stats.mtimeMs / 1000);
        fs.renameSync(this.pathOf(draft), this.pathOf(kept));
        return true;
      };
      if (isCopied && attempt(finish)) return true;
      this.remove(draft);
      return false;
    };
    const [source, mode] = [folder.reopened(fd, name), fs.constants.COPYFILE_FICLONE];
    if (!stats.isFile()) return end(false);
    if (stats.size <= MAX_SYNC_BYTES)
      return end(attempt(() => this.#onShelf(draft, (path) => (fs.copyFileSync(source, path, mode), true))) ?? false);
    attempt(() => fs.mkdirSync(this.pathOf(shelfOf(kept)), { recursive: true, mode: 0o700 }));
    return copyFile(source, this.pathOf(draft), mode).then(
      () => end(true),
      () => end(false),
    );
  }

  remove(kept: string): void {
    attempt(() => fs.unlinkSync(this.pathOf(kept)));
  }

  names(): string[] {
    return attempt(() => fs.readdirSync(this.#folder)) ?? [];
  }

  removeShelf(shelf: string): Promise<void> {
    return rm(this.pathOf(shelf), { recursive: true, force: true });
  }

  #onShelf<T>(kept: string, make: (path: string) => T): T {
    try {
      return make(this.pathOf(kept));
    } catch (error) {
      if (!hasCode(error, "ENOENT")) throw error;
      fs.mkdirSync(this.pathOf(shelfOf(kept)), { recursive: true, mode: 0o700 });
      return make(this.pathOf(kept));
    }
  }
}
