import { rmSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { describeError, UsageError } from "@fairlead/cli-kit";
import { z } from "zod";

const answeredShape = z.object({ row: z.int(), fingerprint: z.string(), line: z.string() });
/** `line` holds the answer as a JSON object, whatever the format of the output. */
export type Answered = z.output<typeof answeredShape>;

export interface Journal {
  get(row: number): Answered | undefined;
  last(): Answered | undefined;
  put(answered: Answered): void;
  clear(): void;
  /** Keeps all that `work` puts, or none of it. */
  atomically(work: () => Promise<void>): Promise<void>;
  close(options: { remove: boolean }): void;
}

/** Answers by row, on disk. While it is open no other run can open it, and the lock ends with the process. */
export function openJournal(path: string): Journal {
  const db = openLocked(path);
  const select = db.prepare("SELECT * FROM answers WHERE row = ?");
  const insert = db.prepare("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)");
  return {
    get: (row) => answeredShape.optional().parse(select.get(row)),
    last: () => answeredShape.optional().parse(db.prepare("SELECT * FROM answers ORDER BY row DESC LIMIT 1").get()),
    put: ({ row, fingerprint, line }) => void insert.run(row, fingerprint, line),
    clear: () => db.exec("DELETE FROM answers"),
    async atomically(work) {
      // After a failure, closing rolls it back.
      db.exec("BEGIN");
      await work();
      db.exec("COMMIT");
    },
    close({ remove }) {
      db.close();
      if (remove) rmSync(path, { force: true });
    },
  };
}

function openLocked(path: string): DatabaseSync {
  try {
    const db = new DatabaseSync(path);
    db.exec(`
      PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
      BEGIN EXCLUSIVE;
      CREATE TABLE IF NOT EXISTS answers (row INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL, line TEXT NOT NULL);
      COMMIT`);
    return db;
  } catch (cause) {
    const problem = describeError(cause);
    const message = problem.includes("locked")
      ? "Another run is writing the same --out"
      : `${path} cannot be written: ${problem}`;
    throw new UsageError(message, { cause });
  }
}
