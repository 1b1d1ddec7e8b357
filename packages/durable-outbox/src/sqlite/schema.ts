import type { DatabaseSync } from "node:sqlite";
import { formatOf } from "@fairlead/internals/sqlite-files";
import { newerFormat, OutboxError } from "../errors.ts";

const FORMAT = 1;
/** "FLOB" */
const APPLICATION_ID = 0x464c4f42;

/** A record's key is its log's id above its number, so a log's records lie together and need no index. */
export const SEQ_BITS = 36;

const SCHEMA = `
  CREATE TABLE logs (
    id INTEGER PRIMARY KEY AUTOINCREMENT CHECK (id < ${2 ** (63 - SEQ_BITS)}),
    name TEXT NOT NULL UNIQUE,
    writer TEXT NOT NULL,
    head INTEGER NOT NULL DEFAULT 0 CHECK (head < ${2 ** SEQ_BITS}),
    trimmed INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    cursor TEXT
  ) STRICT;
  CREATE TABLE records (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, body TEXT NOT NULL) STRICT;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT};`;

export type Durability = "disk" | "process";

export const SYNCS: Record<Durability, string> = {
  disk: "PRAGMA synchronous = FULL",
  process: "PRAGMA synchronous = NORMAL",
};

/** Safe to repeat, and to run in several processes at once. A file that is refused is not written to. */
export function prepareDatabase(db: DatabaseSync, path: string, durability: Durability): void {
  const isNew = isEmpty(db, path);
  // Takes effect only before the first write.
  if (isNew) db.exec("PRAGMA auto_vacuum = INCREMENTAL");
  db.exec(`
    PRAGMA journal_mode = WAL;
    ${SYNCS[durability]};
    PRAGMA fullfsync = ON;
    PRAGMA journal_size_limit = ${8 * 2 ** 20};`);
  if (!isNew) return;
  transaction(db, "BEGIN IMMEDIATE", () => {
    if (isEmpty(db, path)) db.exec(SCHEMA);
  });
}

export function transaction<T>(db: DatabaseSync, begin: "BEGIN" | "BEGIN IMMEDIATE", work: () => T): T {
  db.exec(begin);
  try {
    const result = work();
    db.exec("COMMIT");
    return result;
  } catch (error) {
    if (db.isTransaction) db.exec("ROLLBACK");
    throw error;
  }
}

/** Throws unless the database is empty or a store that this release can use. */
function isEmpty(db: DatabaseSync, path: string): boolean {
  const format = formatOf(db, APPLICATION_ID);
  if (format === "empty") return true;
  if (format === "foreign") {
    throw new OutboxError("damaged", `${path} is another program's database, not a store; choose another path`);
  }
  if (format > FORMAT) throw newerFormat(path, format, FORMAT);
  return false;
}
