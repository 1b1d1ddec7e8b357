import { dirname, resolve } from "node:path";
import { duration } from "./core/arguments.ts";
import { BackedStore, resolveLimits } from "./core/backed-store.ts";
import { makePrivateFolder } from "./core/files.ts";
import { OutboxError } from "./errors.ts";
import { sqliteBackend } from "./sqlite/backend.ts";
import { openDatabase, whenUnlocked } from "./sqlite/driver.ts";
import { type Durability, prepareDatabase } from "./sqlite/schema.ts";
import type { Store, StoreLimits } from "./store.ts";

export interface SqliteStoreOptions extends StoreLimits {
  /** The database file. It and its folders are created, for their owner alone, if they are missing. */
  path: string;
  /** "disk", the default, syncs every commit. "process" survives a crash of the process but not of the machine. */
  durability?: Durability;
  /** How long to wait for another process's transaction. Default 30 s. */
  lockTimeoutMs?: number;
}

/** A store in one SQLite file, which any number of processes on one machine may share. */
export async function openSqliteStore(options: SqliteStoreOptions): Promise<Store> {
  const { durability = "disk" } = options;
  if (!options.path) throw new OutboxError("invalid_option", "path must name the database file");
  if (durability !== "disk" && durability !== "process")
    throw new OutboxError("invalid_option", 'durability must be "disk" or "process"');
  const path = resolve(options.path);
  const limits = resolveLimits(options);
  const lockTimeoutMs = duration("lockTimeoutMs", options.lockTimeoutMs ?? 30_000);

  return whenUnlocked(path, lockTimeoutMs, () => {
    makePrivateFolder(dirname(path));
    const db = openDatabase(path);
    try {
      prepareDatabase(db, path, durability);
      return new BackedStore(sqliteBackend(db, path, lockTimeoutMs), limits);
    } catch (error) {
      db.close();
      throw error;
    }
  });
}
