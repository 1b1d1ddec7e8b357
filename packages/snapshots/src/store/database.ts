import { closeSync, fsyncSync, mkdirSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { loadSqlite } from "@fairlead/internals";
import { whyDatabaseIsUnsafe } from "@fairlead/internals/safe-storage";
import { hasCode, SnapshotError, toSnapshotError } from "../errors.ts";
import type { Pace } from "../pace.ts";
import { freeBytes, useReserveIfFull } from "./disk.ts";

const FORMAT = 2;
/** "FLSN" */
const APPLICATION_ID = 0x464c534e;
const PAGE_BYTES = 4096;
const MOST_FREED_BYTES = 64 * 2 ** 20;

const SCHEMA = `
  CREATE TABLE objects (hash BLOB NOT NULL UNIQUE, base BLOB, packed BLOB NOT NULL) STRICT;
  CREATE TABLE snapshots (id TEXT PRIMARY KEY, skipped TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE holds (owner TEXT, id TEXT, PRIMARY KEY (owner, id)) STRICT, WITHOUT ROWID;
  CREATE TABLE stamps (location TEXT PRIMARY KEY, packed BLOB NOT NULL) STRICT;
  CREATE TABLE restores (workspace TEXT PRIMARY KEY, intent TEXT NOT NULL) STRICT;
  CREATE TABLE collections (count INTEGER NOT NULL) STRICT;
  INSERT INTO collections VALUES (0);
  PRAGMA application_id = ${APPLICATION_ID};`;

/** Format 2 added lists of edits, the files that they keep, the times of holds, and trees that are stored as deltas. */
const TO_FORMAT_2 = `
  CREATE TABLE lists (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
  CREATE TABLE kept (shelf TEXT PRIMARY KEY, bytes INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  ALTER TABLE holds ADD COLUMN at INTEGER NOT NULL DEFAULT 0;
  PRAGMA user_version = 2;`;

/**
 * The store's two files. One holds the data. The other is an empty database that serves as the writers' lock: the
 * system frees it when a process dies, and it can be held over the several commits of a restore.
 */
export class Database {
  readonly path: string;
  readonly #data: DatabaseSync;
  readonly #lock: DatabaseSync;
  readonly #lockTimeoutMs: number;
  readonly #statements = new Map<string, StatementSync>();

  constructor(path: string, lockTimeoutMs: number) {
    this.path = path;
    this.#lockTimeoutMs = lockTimeoutMs;
    const danger = whyDatabaseIsUnsafe(path);
    if (danger) throw new SnapshotError("unsafe_storage", danger);
    const firstMade = mkdirSync(path, { recursive: true, mode: 0o700 });
    for (let made = path; firstMade && made.length >= firstMade.length; made = dirname(made)) syncFolder(dirname(made));
    useReserveIfFull(path);
    this.#lock = openPrivate(join(path, "snapshots.lock"));
    try {
      this.#data = openPrivate(join(path, "snapshots.db"));
    } catch (error) {
      this.#lock.close();
      throw error;
    }
  }

  /** Creates or upgrades the tables. A store that is refused is not written to. */
  async prepare(signal: AbortSignal | undefined): Promise<void> {
    // A reader meets a lock only while another process recovers or removes the write-ahead log.
    this.exec("PRAGMA busy_timeout = 10000");
    const isCurrent = this.#format() === FORMAT;
    this.exec(`PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
               PRAGMA wal_autocheckpoint = 160; PRAGMA journal_size_limit = ${2 ** 20}`);
    if (isCurrent) return;
    await this.locked(signal, async () => {
      if (this.#format() === 1) await this.transaction(() => this.exec(TO_FORMAT_2));
      if (this.#format() === FORMAT) return;
      this.exec("PRAGMA auto_vacuum = INCREMENTAL");
      await this.#whenFree(signal, () => this.exec("PRAGMA journal_mode = WAL"));
      await this.transaction(() => this.exec(SCHEMA + TO_FORMAT_2));
      syncFolder(this.path);
    });
  }

  sql(text: string): StatementSync {
    let statement = this.#statements.get(text);
    if (!statement) this.#statements.set(text, (statement = this.#data.prepare(text)));
    return statement;
  }

  exec(text: string): void {
    this.#data.exec(text);
  }

  /** Every write happens in here. Calls on one `Database` must not overlap. */
  async locked<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    await this.#whenFree(signal, () => this.#lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE"));
    try {
      useReserveIfFull(this.path);
      return await work();
    } finally {
      this.#lock.exec("ROLLBACK");
    }
  }

  async transaction<T>(work: () => T | Promise<T>): Promise<T> {
    this.exec("BEGIN IMMEDIATE");
    try {
      const result = await work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.#data.isTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  /** In a transaction: commits what it has so far, so that the write-ahead log stays small. */
  commitPart(): void {
    this.exec("COMMIT");
    this.shrink();
    this.exec("BEGIN IMMEDIATE");
  }

  usedBytes(): number {
    const query = `SELECT (page_count - freelist_count) * page_size AS bytes
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
    return Number(this.sql(query).get()?.bytes);
  }

  /** Empties the write-ahead log into the main file, unless a reader or a full disk is in the way. */
  shrink(): void {
    try {
      this.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch {
      // What is committed is safe in the log, and a later checkpoint moves it.
    }
  }

  /** Each freed page passes through the write-ahead log, so this goes in steps for which the disk has room. */
  async giveBackRoom(pace: Pace): Promise<void> {
    this.shrink();
    while (this.sql("PRAGMA freelist_count").get()?.freelist_count) {
      const pages = Math.ceil(Math.min(MOST_FREED_BYTES, freeBytes(this.path) / 4) / PAGE_BYTES);
      this.exec(`PRAGMA incremental_vacuum(${Math.max(1, pages)})`);
      this.shrink();
      await pace();
    }
  }

  close(): void {
    this.#data.close();
    this.#lock.close();
  }

  /** SQLite's own waiting would block the event loop. */
  async #whenFree(signal: AbortSignal | undefined, attempt: () => void): Promise<void> {
    const deadline = performance.now() + this.#lockTimeoutMs;
    for (let tries = 1; ; tries++) {
      signal?.throwIfAborted();
      try {
        return attempt();
      } catch (cause) {
        const error = toSnapshotError(cause, `lock ${this.path} within ${this.#lockTimeoutMs} ms`);
        if (error.code !== "locked" || performance.now() >= deadline) throw error;
      }
      await sleep(1 + Math.random() * Math.min(tries, 20));
    }
  }

  /** 0 for an empty database. */
  #format(): number {
    const query = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) AS tables
                   FROM pragma_application_id, pragma_user_version`;
    const { application_id: application, user_version: format, tables } = this.sql(query).get() ?? {};
    if (application === 0 && tables === 0) return 0;
    if (application !== APPLICATION_ID) {
      throw new SnapshotError("damaged", `${this.path} holds another program's database; choose another path`);
    }
    if (Number(format) > FORMAT) {
      throw new SnapshotError(
        "newer_format",
        `${this.path} has format ${Number(format)}; this release reads ${FORMAT}`,
      );
    }
    return Number(format);
  }
}

function openPrivate(path: string): DatabaseSync {
  try {
    // Closing a file drops all of this process's locks on it, so one that exists is not opened here.
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
  }
  return new (loadSqlite().DatabaseSync)(path);
}

function syncFolder(path: string): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
