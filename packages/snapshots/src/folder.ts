import { closeSync, constants, existsSync, fstatSync, lstatSync, openSync, realpathSync } from "node:fs";
import { isWithin } from "@fairlead/internals";
import { hasCode, SnapshotError } from "./errors.ts";
import { forSystem, fromText, nameOf, parentOf } from "./paths.ts";

const FLAGS = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/**
 * An open folder that was reached through no link. Node has no `openat`, but Linux's `/proc/self/fd` does the same:
 * a name in it stays in this folder even if a link is put in the folder's place meanwhile.
 */
export class Folder implements Disposable {
  readonly fd: number;
  /** The absolute path by which it was reached. */
  readonly location: string;
  readonly #hasProc: boolean;

  private constructor(fd: number, location: string, hasProc: boolean) {
    this.fd = fd;
    this.location = location;
    this.#hasProc = hasProc;
  }

  /** `root` had no link in it when it was given, and must still have none. */
  static open(root: string): Folder {
    if (!existsSync(root)) throw new SnapshotError("no_workspace", `${root} does not exist`);
    if (realpathSync.native(root) !== root) throw new SnapshotError("no_workspace", `${root} now leads through a link`);
    const fd = openSync(root, FLAGS);
    return new Folder(fd, fromText(root), existsSync(`/proc/self/fd/${fd}/.`));
  }

  at(name: string): string | Buffer {
    return forSystem(`${this.#hasProc ? `/proc/self/fd/${this.fd}` : this.location}/${name}`);
  }

  child(name: string): Folder {
    return new Folder(openSync(this.at(name), FLAGS), `${this.location}/${name}`, this.#hasProc);
  }

  /** Opens a folder further down, or gives undefined if something on the way is missing or is no folder. */
  descend(path: string): Folder | undefined {
    let folder: Folder | undefined;
    try {
      for (const name of path === "" ? ["."] : path.split("/")) {
        // An exception costs far more than this.
        if (!folder && !lstatSync(this.at(name), { throwIfNoEntry: false })) return undefined;
        using parent = folder;
        folder = (parent ?? this).child(name);
      }
      return folder;
    } catch (error) {
      if (hasCode(error, "ENOENT", "ENOTDIR", "ELOOP")) return undefined;
      throw error;
    }
  }

  /** Runs `work` in a folder further down, if there is one. */
  async within<T>(path: string, work: (folder: Folder) => T | Promise<T>): Promise<T | undefined> {
    using folder = this.descend(path);
    return folder && (await work(folder));
  }

  /** Does not wait on a pipe that has taken the file's place. */
  openFile(name: string): number {
    return openSync(this.at(name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  }

  /** A path for a file that `openFile` has opened, which on Linux stays that file. */
  reopened(fd: number, name: string): string | Buffer {
    return this.#hasProc ? `/proc/self/fd/${fd}` : this.at(name);
  }

  /** Differs for a new folder at the same path. */
  identity(): string {
    const { ino, birthtimeMs } = fstatSync(this.fd);
    return `${ino}:${birthtimeMs}`;
  }

  [Symbol.dispose](): void {
    closeSync(this.fd);
  }
}

const MAX_OPEN_FOLDERS = 64;

/** Keeps a few folders of a tree open, for work on many paths in a row. A folder that it gives is valid until its next call. */
export class OpenFolders implements Disposable {
  readonly #root: string;
  readonly #open = new Map<string, Folder>();

  constructor(root: string) {
    this.#root = root;
  }

  get(path: string): Folder | undefined {
    const known = this.#open.get(path);
    if (known) return known;
    if (this.#open.size > MAX_OPEN_FOLDERS) this.close();
    const folder = path === "" ? Folder.open(this.#root) : this.get(parentOf(path))?.descend(nameOf(path));
    if (folder) this.#open.set(path, folder);
    return folder;
  }

  /** Undefined if its folder is gone. */
  openFile(path: string): number | undefined {
    return this.get(parentOf(path))?.openFile(nameOf(path));
  }

  /** Call it when a folder may have moved or gone. By default, any may have. */
  close(top?: string): void {
    for (const [path, folder] of this.#open) {
      if (top !== undefined && !isWithin(path, top)) continue;
      folder[Symbol.dispose]();
      this.#open.delete(path);
    }
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
