import { join } from "node:path";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { whyDatabaseIsUnsafe } from "@fairlead/internals/safe-storage";
import { formatOf, makePrivateFolder, openPrivateDatabase, retryWhileLocked } from "@fairlead/internals/sqlite-files";
import { SnapshotError, toSnapshotError } from "../errors.ts";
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
    makePrivateFolder(path);
    useReserveIfFull(path);
    this.#lock = openPrivateDatabase(join(path, "snapshots.lock"));
    try {
      this.#data = openPrivateDatabase(join(path, "snapshots.db"));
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

  #whenFree(signal: AbortSignal | undefined, work: () => void): Promise<void> {
    return retryWhileLocked(work, this.#lockTimeoutMs, signal).catch((cause: unknown) => {
      signal?.throwIfAborted();
      throw toSnapshotError(cause, `lock ${this.path} within ${this.#lockTimeoutMs} ms`);
    });
  }

  #format(): number | "empty" {
    const format = formatOf(this.#data, APPLICATION_ID);
    if (format === "foreign")
      throw new SnapshotError("damaged", `${this.path} holds another program's database; choose another path`);
    if (format !== "empty" && format > FORMAT)
      throw new SnapshotError("newer_format", `${this.path} has format ${format}; this release reads ${FORMAT}`);
    return format;
  }
}
