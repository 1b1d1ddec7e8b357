import { randomBytes } from "node:crypto";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "@fairlead/internals";

const MOST_LEFT_FREE_BYTES = 256 * 2 ** 20;

export function freeBytes(path: string): number {
  const { bavail, blocks, bsize } = statfsSync(path);
  return blocks === 0 ? Number.POSITIVE_INFINITY : bavail * bsize;
}

/** What may still be stored on a disk. A part of it is left for the journal, for other programs and for undoing. */
export function roomBytes(path: string): number {
  const { bavail, blocks, bsize } = statfsSync(path);
  return blocks === 0
    ? Number.POSITIVE_INFINITY
    : bavail * bsize - Math.min(MOST_LEFT_FREE_BYTES, (blocks * bsize) / 8);
}

const RESERVE_BYTES = 2 * 2 ** 20;

/** Sets some room aside, so that the changes of a command that fills the disk can still be recorded and undone. */
export function makeReserve(storePath: string): void {
  const path = join(storePath, "reserve");
  if (existsSync(path) || roomBytes(storePath) < RESERVE_BYTES) return;
  // Random bytes, since some file systems store zeros in no room.
  attempt(() => writeFileSync(path, randomBytes(RESERVE_BYTES), { flag: "wx", mode: 0o600 }));
}

export function useReserveIfFull(storePath: string): void {
  if (freeBytes(storePath) < RESERVE_BYTES / 2) removeReserve(storePath);
}

export function removeReserve(storePath: string): void {
  rmSync(join(storePath, "reserve"), { force: true });
}
