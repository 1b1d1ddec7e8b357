// What the stores that live in SQLite files have in common.
import { closeSync, fsyncSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { loadSqlite } from "./sqlite.ts";
import { codeOf } from "./thrown.ts";

type Problem = "locked" | "damaged" | "disk_full";

const PROBLEMS: Record<number, Problem> = {
  5: "locked", // BUSY
  6: "locked", // LOCKED
  11: "damaged", // CORRUPT
  13: "disk_full", // FULL
  15: "locked", // PROTOCOL: lost a race for the write-ahead log's locks
  26: "damaged", // NOTADB
  4874: "disk_full", // IOERR_SHMSIZE: the write-ahead log's index could not grow
};

export function sqliteProblem(thrown: unknown): Problem | undefined {
  const errcode = Number((thrown as { errcode?: unknown } | null | undefined)?.errcode);
  return PROBLEMS[errcode] ?? PROBLEMS[errcode & 0xff];
}

/** Tries again while another process holds the lock. SQLite's own waiting would block the event loop. */
export async function retryWhileLocked<T>(work: () => T, timeoutMs: number, signal?: AbortSignal): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (let tries = 1; ; tries++) {
    signal?.throwIfAborted();
    try {
      return work();
    } catch (error) {
      if (sqliteProblem(error) !== "locked" || performance.now() >= deadline) throw error;
    }
    await sleep(1 + Math.random() * Math.min(tries / 8, 8));
  }
}

/** Opens the file, and creates it for its owner alone if it is missing. SQLite's side files inherit that mode. */
export function openPrivateDatabase(path: string): DatabaseSync {
  try {
    // Never opens a file that exists: closing it would drop every lock that this process holds on it.
    closeSync(openSync(path, "wx", 0o600));
    syncFolder(dirname(path));
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
  const db = new (loadSqlite().DatabaseSync)(path);
  // A deleted row would otherwise stay readable in its page. This reads nothing, and costs no further write.
  db.exec("PRAGMA secure_delete = FAST");
  return db;
}

/** Its `user_version`. "empty" if it has nothing yet, and "foreign" if it is another program's. */
export function formatOf(db: DatabaseSync, applicationId: number): number | "empty" | "foreign" {
  const query = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) AS tables
                 FROM pragma_application_id, pragma_user_version`;
  const { application_id: application, user_version: format, tables } = db.prepare(query).get() ?? {};
  if (application === 0 && tables === 0) return "empty";
  return application === applicationId ? Number(format) : "foreign";
}

/** Takes an absolute path. */
export function makePrivateFolder(path: string): void {
  const topmost = mkdirSync(path, { recursive: true, mode: 0o700 });
  if (topmost === undefined) return;
  for (let made = path; made.length >= topmost.length; made = dirname(made)) syncFolder(dirname(made));
}

/** A new or renamed entry survives a power cut only once its folder is synced. */
export function syncFolder(path: string): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
