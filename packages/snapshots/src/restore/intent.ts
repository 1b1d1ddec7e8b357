import { z } from "zod";
import type { Database } from "../store/database.ts";
import { entrySchema } from "../store/lists.ts";

const intentSchema = z.object({
  /** The folder being changed, and what tells it from a later one at the same path. */
  root: z.string(),
  identity: z.string(),
  /** Snapshots and lists that collection must spare. */
  needs: z.array(z.string()),
  /** The folder was given as `into`. */
  isCopy: z.boolean().optional(),
  /** Starts the name of each temporary file. */
  prefix: z.string(),
  edits: z.array(
    z.object({
      path: z.string(),
      before: entrySchema.optional(),
      after: entrySchema.optional(),
      top: z.string().optional(),
    }),
  ),
  /** The disk is too full for old and new files at once, so the old ones go first. */
  isTight: z.boolean().optional(),
  /** Folders that their owner may not write to, and their modes. They are writable while the restore lasts. */
  readOnly: z.array(z.tuple([z.string(), z.int()])),
});

/** All that another process needs to finish a restore. It is durable before the first file changes. */
export type Intent = z.infer<typeof intentSchema>;

export function saveIntent(db: Database, workspace: string, intent: Intent): void {
  db.sql("INSERT OR REPLACE INTO restores VALUES (?, ?)").run(workspace, JSON.stringify(intent));
}

export function loadIntent(db: Database, workspace: string): Intent | undefined {
  const row = db.sql("SELECT intent FROM restores WHERE workspace = ?").get(workspace);
  return row && intentSchema.parse(JSON.parse(String(row.intent)));
}

export function clearIntent(db: Database, workspace: string): void {
  db.sql("DELETE FROM restores WHERE workspace = ?").run(workspace);
}
