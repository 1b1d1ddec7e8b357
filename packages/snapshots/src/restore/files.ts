// What a restore does to one name in one open folder.
import * as fs from "node:fs";
import { hasCode } from "../errors.ts";
import type { Folder } from "../folder.ts";
import type { Pace } from "../pace.ts";
import { forSystem } from "../paths.ts";
import { digestFile, readContents } from "../store/contents.ts";
import { hashOf, type Objects } from "../store/objects.ts";
import type { Entry } from "../store/trees.ts";

/** Equal to no entry of any snapshot. */
const SOMETHING_ELSE: Entry = { kind: "file", mode: -1, size: 0, ref: "" };

export function statIn(folder: Folder, name: string): fs.Stats | undefined {
  return fs.lstatSync(folder.at(name), { throwIfNoEntry: false });
}

/** What is there now, by its bytes and not by its times. A file over `maxBytes` is not read. */
export async function observe(folder: Folder, name: string, maxBytes: number, pace: Pace): Promise<Entry | undefined> {
  const stats = statIn(folder, name);
  if (!stats) return undefined;
  const mode = stats.mode & 0o7777;
  if (stats.isDirectory()) return { kind: "folder", mode, size: 0, ref: "" };
  if (stats.isSymbolicLink())
    return { kind: "link", mode: 0, size: 0, ref: fs.readlinkSync(folder.at(name), "latin1") };
  if (!stats.isFile() || stats.size > maxBytes) return SOMETHING_ELSE;
  let fd: number | undefined;
  try {
    fd = folder.openFile(name);
    const contents = await digestFile(fd, { put: hashOf, maxBytes, pace });
    // Reading a large file takes long enough for someone to write to it, or to replace it.
    const later = statIn(folder, name);
    const isStill = later?.ino === stats.ino && later.ctimeMs === stats.ctimeMs;
    return contents && isStill ? { kind: "file", mode, ...contents } : SOMETHING_ELSE;
  } catch (error) {
    if (hasCode(error, "EACCES", "ENOENT", "ELOOP")) return SOMETHING_ELSE;
    throw error;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

interface NewFile {
  objects: Objects;
  entry: Entry;
  /** Whose it is to be, if this process is root. */
  like: fs.Stats;
  pace: Pace;
  sync(this: void, fd: number): Promise<void>;
}

/** Creates a file or link under a name that must be free. */
export async function create(folder: Folder, name: string, file: NewFile): Promise<void> {
  const { objects, entry, like, pace, sync } = file;
  if (entry.kind === "link") {
    fs.symlinkSync(forSystem(entry.ref), folder.at(name));
    return giveAway(folder, name, like);
  }
  const fd = fs.openSync(folder.at(name), "wx", 0o600);
  try {
    for (const piece of readContents(objects, entry)) {
      fs.writeFileSync(fd, piece);
      await pace();
    }
    giveAway(folder, name, like);
    fs.fchmodSync(fd, entry.mode);
    await sync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Otherwise a restore by root would leave a user with files that they cannot change. */
export function giveAway(folder: Folder, name: string, { uid, gid }: fs.Stats): void {
  if (process.geteuid?.() !== 0 || (uid === 0 && gid === 0)) return;
  try {
    fs.lchownSync(folder.at(name), uid, gid);
  } catch (error) {
    if (!hasCode(error, "EPERM", "EINVAL")) throw error;
  }
}
