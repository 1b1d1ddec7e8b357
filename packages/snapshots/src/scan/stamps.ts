// A stamp says that a file still has the contents that were read. Stamps are saved, so that a new process need not
// read every file again. They are only a cache: a row that cannot be used is as good as none.
import type { Stats } from "node:fs";
import { z } from "zod";
import type { Database } from "../store/database.ts";
import { pack, unpack } from "../store/objects.ts";
import type { Entry } from "../store/trees.ts";

export interface StampedFile extends Entry {
  kind: "file";
  ino: number;
  mtimeMs: number;
  ctimeMs: number;
  /** It has another hard link, through which it can change with no event. */
  isShared: boolean;
}

const rowsSchema = z.array(
  z.tuple([z.string(), z.string(), z.number(), z.number(), z.number(), z.number(), z.number()]),
);

/** `stats` must be from `now` or just after, and from before the file was read. */
export function stamp(stats: Stats, now: number, { size, ref }: { size: number; ref: string }): StampedFile {
  // A second write within one tick of the file system's clock leaves the times as they are, so such a stamp must
  // match nothing. Whole seconds are the mark of a coarse clock.
  const isSettled = now - stats.ctimeMs > (stats.ctimeMs % 1000 === 0 ? 3000 : 50);
  const { ino, mtimeMs, mode, nlink } = stats;
  const ctimeMs = isSettled ? stats.ctimeMs : -1;
  return { kind: "file", mode: mode & 0o7777, size, ref, ino, mtimeMs, ctimeMs, isShared: nlink > 1 };
}

export function matches(file: StampedFile, stats: Stats): boolean {
  return (
    file.ctimeMs === stats.ctimeMs &&
    file.mtimeMs === stats.mtimeMs &&
    file.ino === stats.ino &&
    file.size === stats.size &&
    file.mode === (stats.mode & 0o7777)
  );
}

export function saveStamps(db: Database, location: string, files: [string, StampedFile][]): void {
  const rows = files.map(([name, file]) => [
    name,
    file.ref,
    file.mode,
    file.size,
    file.ino,
    file.mtimeMs,
    file.ctimeMs,
  ]);
  db.sql("INSERT OR REPLACE INTO stamps VALUES (?, ?)").run(location, pack(Buffer.from(JSON.stringify(rows))));
}

export function loadStamps(db: Database, location: string): Map<string, StampedFile> {
  const packed = db.sql("SELECT packed FROM stamps WHERE location = ?").get(location)?.packed;
  const files = new Map<string, StampedFile>();
  if (!(packed instanceof Uint8Array)) return files;
  try {
    for (const [name, ref, mode, size, ino, mtimeMs, ctimeMs] of rowsSchema.parse(JSON.parse(String(unpack(packed))))) {
      files.set(name, { kind: "file", mode, size, ref, ino, mtimeMs, ctimeMs, isShared: false });
    }
  } catch {
    // The files are read again.
  }
  return files;
}

export function dropStamps(db: Database): void {
  db.exec("DELETE FROM stamps");
}
