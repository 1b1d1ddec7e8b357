import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, loadSqlite } from "@fairlead/internals";
import { fileError, makePrivateFile } from "../core/files.ts";
import { OutboxError, type StorageProblem, storageError } from "../errors.ts";

const READONLY = 8;
const CANTOPEN = 14;
const SQLITE_PROBLEMS: Record<number, StorageProblem> = {
  3: "read_only", // PERM
  5: "locked", // BUSY
  6: "locked", // LOCKED
  [READONLY]: "read_only",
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

export function sqliteError(where: string, cause: unknown): OutboxError {
  const { errcode } = cause as { errcode?: unknown };
  if (typeof errcode !== "number") return fileError(where, cause);
  const isAboutAccess = [READONLY, CANTOPEN].includes(errcode & 0xff);
  const folderError = isAboutAccess ? readOnlyFolder(where, cause) : undefined;
  return (
    folderError ??
    storageError(SQLITE_PROBLEMS[errcode] ?? SQLITE_PROBLEMS[errcode & 0xff] ?? "storage_failed", where, cause)
  );
}

/** SQLite's own message does not say that the folder is the cause. */
function readOnlyFolder(where: string, cause: unknown): OutboxError | undefined {
  try {
    accessSync(dirname(where), constants.W_OK);
    return undefined;
  } catch (error) {
    const code = String(codeOf(error));
    if (!["EROFS", "EACCES", "EPERM"].includes(code)) return undefined;
    const problem = `is in a read-only folder (${code}), and SQLite writes files beside it even to read it`;
    const fix = "make the folder writable, or use a copy of it";
    return new OutboxError("read_only", `The store at ${where} ${problem}; ${fix}`, { cause });
  }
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
