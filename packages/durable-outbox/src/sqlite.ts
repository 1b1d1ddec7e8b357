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
  /** Room to hold back in a file beside the database, so that logs can still be deleted on a full disk. Default 0. */
  reserveBytes?: number;
}

/** Enough for the index of the write-ahead log, which SQLite creates even to read. */
const ROOM_TO_OPEN_BYTES = 64 * 1024;

/** A store in one SQLite file, which any number of processes on one machine may share. */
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
