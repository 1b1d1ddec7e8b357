import { dirname, resolve } from "node:path";
import { whyDatabaseIsUnsafe } from "@fairlead/internals/safe-storage";
import { makePrivateFolder, openPrivateDatabase } from "@fairlead/internals/sqlite-files";
import { duration, wholeNumber } from "./core/arguments.ts";
import { BackedStore, resolveLimits } from "./core/backed-store.ts";
import { OutboxError } from "./errors.ts";
import { sqliteBackend } from "./sqlite/backend.ts";
import { whenUnlocked } from "./sqlite/driver.ts";
import { Reserve } from "./sqlite/reserve.ts";
import { type Durability, prepareDatabase } from "./sqlite/schema.ts";
import type { Store, StoreLimits } from "./store.ts";

export interface SqliteStoreOptions extends StoreLimits {
  /** The database file. It and its folders are created, for their owner alone, if they are missing. */
  path: string;
  /** "disk", the default, syncs every commit. "process" survives a crash of the process but not of the machine. */
  durability?: Durability;
  /** How long to wait for another process's transaction. Default 30 s. */
  lockTimeoutMs?: number;
  /**
   * Room to hold back in `PATH-reserve`, so that logs can still be deleted on a full disk. It takes at most an eighth
   * of the free room, and 4 MiB is enough. Default 0.
   */
  reserveBytes?: number;
}

/** Enough for the index of the write-ahead log, which SQLite creates even to read. */
const ROOM_TO_OPEN_BYTES = 64 * 1024;

/**
 * A store in one SQLite file, which any number of processes on one machine may share.
 *
 * - It needs a writable folder, even to read. Writers hold their logs by a lock in `PATH-holders/`.
 * - It polls for other processes: a follower sees new records within 20 ms, and an idle writer learns within 100 ms
 *   that it is fenced.
 * - A commit writes at least a page for each log in it, so many logs at once are slower than one.
 * - A file can create 2^27 logs in its life, of 2^36 records each. Only this store checksums its records.
 * - `list` with a `limit` is cheap if its results are among the newest 2,000 logs. Otherwise it scans the names with
 *   that prefix.
 * - SQLite drops the commits that follow damage in its `-wal` file. So each log's head is noted in `PATH-heads`, with
 *   no sync, and `openLog` rejects with `damaged` if a log has become shorter. The log can still be read and deleted.
 *   Delete that file to accept the loss in all logs.
 */
export async function openSqliteStore(options: SqliteStoreOptions): Promise<Store> {
  const { durability = "disk" } = options;
  if (!options.path) throw new OutboxError("invalid_option", "path must name the database file");
  if (durability !== "disk" && durability !== "process")
    throw new OutboxError("invalid_option", 'durability must be "disk" or "process"');
  const path = resolve(options.path);
  const limits = resolveLimits(options);
  const lockTimeoutMs = duration("lockTimeoutMs", options.lockTimeoutMs ?? 30_000);
  const reserve = new Reserve(path, wholeNumber("reserveBytes", options.reserveBytes ?? 0));

  function open(): Store {
    const danger = whyDatabaseIsUnsafe(path);
    if (danger) throw new OutboxError("unsafe_storage", danger);
    makePrivateFolder(dirname(path));
    const db = openPrivateDatabase(path);
    try {
      prepareDatabase(db, path, durability);
      return new BackedStore(sqliteBackend(db, { path, lockTimeoutMs, durability, reserve }), limits);
    } catch (error) {
      db.close();
      throw error;
    }
  }
  const store = await reserve.spendOn(() => whenUnlocked(path, lockTimeoutMs, open), ROOM_TO_OPEN_BYTES);
  reserve.fill();
  return store;
}
