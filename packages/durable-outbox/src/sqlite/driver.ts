import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { loadSqlite } from "@fairlead/internals";
import { fileError, makePrivateFile } from "../core/files.ts";
import { type OutboxError, type StorageProblem, storageError } from "../errors.ts";

const SQLITE_PROBLEMS: Record<number, StorageProblem> = {
  3: "read_only", // PERM
  5: "locked", // BUSY
  6: "locked", // LOCKED
  8: "read_only", // READONLY
  11: "damaged", // CORRUPT
  13: "disk_full", // FULL
  15: "locked", // PROTOCOL: lost a race for the write-ahead log's locks
  26: "damaged", // NOTADB
  4874: "disk_full", // IOERR_SHMSIZE: the write-ahead log's index could not grow
};

/** Opens the file, and creates it for its owner alone if it is missing. SQLite's side files inherit that mode. */
export function openDatabase(path: string): DatabaseSync {
  makePrivateFile(path);
  return new (loadSqlite().DatabaseSync)(path);
}

function sqliteError(where: string, cause: unknown): OutboxError {
  const { errcode } = cause as { errcode?: unknown };
  if (typeof errcode !== "number") return fileError(where, cause);
  return storageError(SQLITE_PROBLEMS[errcode] ?? SQLITE_PROBLEMS[errcode & 0xff] ?? "storage_failed", where, cause);
}

/** Tries again while another process holds the lock. SQLite's own waiting would block the event loop. */
export async function whenUnlocked<T>(where: string, timeoutMs: number, attempt: () => T): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (let tries = 1; ; tries++) {
    try {
      return attempt();
    } catch (cause) {
      const error = sqliteError(where, cause);
      if (error.code !== "locked" || performance.now() >= deadline) throw error;
    }
    await sleep(1 + Math.random() * Math.min(tries / 8, 8));
  }
}
