// What a restore does to one name in one open folder.
import * as fs from "node:fs";
import { attempt } from "@fairlead/internals";
import { hasCode } from "../errors.ts";
import type { Folder } from "../folder.ts";
import type { Pace } from "../pace.ts";
import { forSystem } from "../paths.ts";
import { lookIn, readEntry, SPECIAL } from "../scan/look.ts";
import { readContents } from "../store/contents.ts";
import { hashOf, type Objects } from "../store/objects.ts";
import type { Entry } from "../store/trees.ts";

export function statIn(folder: Folder, name: string): fs.Stats | undefined {
  return fs.lstatSync(folder.at(name), { throwIfNoEntry: false });
}

/** What is there now. A file of up to `maxBytes` is known by its bytes, and a larger one by its size and time. */
export async function observe(folder: Folder, name: string, maxBytes: number, pace: Pace): Promise<Entry | undefined> {
  const { entry, stats } = lookIn(folder, name) ?? {};
  if (!entry || !stats?.isFile() || entry.size > maxBytes) return entry;
  const read = await readEntry(entry, () => folder.openFile(name), { put: hashOf, pace });
  // Reading a large file takes long enough for someone to write to it, or to replace it.
  const later = statIn(folder, name);
  return read && later?.ino === stats.ino && later.ctimeMs === stats.ctimeMs ? read : SPECIAL;
}

/** Gives a file that was linked into its place the mode and time of its entry. */
export function setAttributes(folder: Folder, name: string, { mode, mtimeMs }: Entry): void {
  const stats = statIn(folder, name);
  if (!stats?.isFile()) return;
  if (mtimeMs !== undefined && Math.abs(stats.mtimeMs - mtimeMs) > 0.002)
    fs.lutimesSync(folder.at(name), stats.atimeMs / 1000, mtimeMs / 1000);
  if ((stats.mode & 0o7777) !== mode) fs.chmodSync(folder.at(name), mode);
}

interface NewFile {
  objects: Objects;
  entry: Entry;
  /** Whose it is to be, if this process is root. */
  like: fs.Stats;
  /** For a file that the store has not read. */
  kept: { path: string | Buffer; mayLink: boolean } | undefined;
  /** Otherwise its time is now, so that a build sees the change. */
  keepsTime: boolean;
  pace: Pace;
  sync(this: void, fd: number): Promise<void>;
}

/** Creates a file or link under a name that must be free. Says whether that is a hard link. */
export async function create(folder: Folder, name: string, file: NewFile): Promise<boolean> {
  const { objects, entry, like, kept, keepsTime, pace, sync } = file;
  if (entry.kind === "link") {
    fs.symlinkSync(forSystem(entry.ref), folder.at(name));
    giveAway(folder, name, like);
    return false;
  }
  if (kept?.mayLink && attempt(() => (fs.linkSync(kept.path, folder.at(name)), true))) return true;
  const fd = fs.openSync(folder.at(name), "wx", 0o600);
  try {
    if (kept) await fs.promises.copyFile(kept.path, folder.reopened(fd, name), fs.constants.COPYFILE_FICLONE);
    for (const piece of kept ? [] : readContents(objects, entry)) {
      fs.writeFileSync(fd, piece);
      await pace();
    }
    giveAway(folder, name, like);
    fs.fchmodSync(fd, entry.mode);
    if (keepsTime && entry.mtimeMs !== undefined) fs.futimesSync(fd, Date.now() / 1000, entry.mtimeMs / 1000);
    await sync(fd);
    return false;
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
