import { openDatabase } from "../sqlite/driver.ts";

/**
 * A lock that the kernel releases when its holder dies, so there is no stale one to detect. Node has no `flock`, so
 * this is SQLite's lock on an empty file. Throws SQLite's busy error while someone else holds it.
 */
export function lockFile(path: string): () => void {
  const db = openDatabase(path);
  try {
    db.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
  } catch (error) {
    db.close();
    throw error;
  }
  return () => db.close();
}
