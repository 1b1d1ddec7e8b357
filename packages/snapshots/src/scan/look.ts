// Looks at single paths of the workspace as they are now.
import * as fs from "node:fs";
import { attempt } from "@fairlead/internals";
import { hasCode } from "../errors.ts";
import type { Folder, OpenFolders } from "../folder.ts";
import type { Pace } from "../pace.ts";
import { below, nameOf, parentOf } from "../paths.ts";
import { digestFile } from "../store/contents.ts";
import type { Kind } from "../store/objects.ts";
import { type Entry, entryOf, isSameFile } from "../store/trees.ts";

/** A socket, pipe or device, or what cannot be reached. It is equal to nothing. */
export const SPECIAL: Entry = Object.freeze({ kind: "file", mode: -1, size: 0, ref: "" });

export interface Found {
  entry: Entry;
  stats?: fs.Stats;
}

/** It reads no file. */
export function lookIn(folder: Folder, name: string): Found | undefined {
  const stats = fs.lstatSync(folder.at(name), { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isSymbolicLink())
    return { entry: stats.isFile() || stats.isDirectory() ? entryOf(stats) : SPECIAL, stats };
  return { entry: { kind: "link", mode: 0, size: 0, ref: fs.readlinkSync(folder.at(name), "latin1") }, stats };
}

export function lookAt(folders: OpenFolders, path: string): Found | undefined {
  try {
    const folder = folders.get(parentOf(path));
    return folder && lookIn(folder, nameOf(path));
  } catch (error) {
    if (hasCode(error, "ENOENT", "EINVAL", "ENAMETOOLONG")) return undefined;
    if (hasCode(error, "EACCES", "EPERM")) return { entry: SPECIAL };
    throw error;
  }
}

/** The paths in a folder, or none if it is no folder or cannot be read. */
export function pathsIn(folders: OpenFolders, path: string): string[] {
  const names = attempt(() => fs.readdirSync(folders.get(path)?.at(".") ?? "", "latin1"));
  return names?.map((name) => below(path, name)) ?? [];
}

/** A path and all below it, each folder before what is in it. */
export function* lookBelow(folders: OpenFolders, path: string): Generator<[string, Found]> {
  const found = lookAt(folders, path);
  if (!found) return;
  yield [path, found];
  if (found.entry.kind === "folder") for (const inner of pathsIn(folders, path)) yield* lookBelow(folders, inner);
}

export interface Reading {
  put(this: void, kind: Kind, bytes: Uint8Array): string;
  pace: Pace;
  /** The file may be written meanwhile. It is taken as it is read. */
  isLive?: boolean;
}

/** Gives the entry with its `ref`. Undefined if the file that `open` gives is not, or is no longer, the one described. */
export async function readEntry(
  entry: Entry,
  open: () => number | undefined,
  reading: Reading,
): Promise<Entry | undefined> {
  const fd = attempt(open);
  if (fd === undefined) return undefined;
  try {
    const isStill = (): boolean => {
      const now = entryOf(fs.fstatSync(fd));
      return reading.isLive ? now.inode === entry.inode : isSameFile(entry, now);
    };
    const maxBytes = reading.isLive ? 2 * entry.size + 2 ** 20 : entry.size;
    const contents = isStill() ? await digestFile(fd, { ...reading, maxBytes }) : undefined;
    return contents && isStill() ? { ...entry, ...contents, kept: undefined } : undefined;
  } finally {
    fs.closeSync(fd);
  }
}
