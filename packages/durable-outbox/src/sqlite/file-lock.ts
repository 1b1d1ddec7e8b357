import { existsSync } from "node:fs";
import { loadSqlite } from "@fairlead/internals";
import { openPrivateDatabase, sqliteProblem } from "@fairlead/internals/sqlite-files";

/**
 * A lock that the kernel releases when its holder dies, so there is no stale one to detect. Node has no `flock`, so
 * this is SQLite's lock on an empty file. Throws SQLite's busy error while someone else holds it.
 */
export function lockFile(path: string, mode: "IMMEDIATE" | "EXCLUSIVE" = "IMMEDIATE"): () => void {
  const db = openPrivateDatabase(path);
  try {
    db.exec(`PRAGMA journal_mode = MEMORY; BEGIN ${mode}`);
  } catch (error) {
    db.close();
    throw error;
  }
  return () => db.close();
}

/** Whether anyone, in this process too, has an `EXCLUSIVE` lock. It only reads, so two who ask cannot see each other. */
export function isLocked(path: string): boolean {
  try {
    using db = new (loadSqlite().DatabaseSync)(path, { readOnly: true });
    db.exec("PRAGMA schema_version");
    return false;
  } catch (error) {
    if (sqliteProblem(error) === "locked") return true;
    if (existsSync(path)) throw error;
    return false;
  }
}
