import { z } from "zod";
import { SnapshotError } from "../errors.ts";
import type { Skipped, Snapshot } from "../types.ts";
import type { Database } from "./database.ts";
import { Objects } from "./objects.ts";

export const skippedSchema: z.ZodType<Skipped[]> = z.array(
  z.object({ path: z.string(), reason: z.enum(["git", "ignored", "too_large", "special", "unreadable"]) }),
);

/** The snapshots that exist, and who holds them. A snapshot's id is the hash of its top tree. */
export class Store {
  readonly db: Database;
  readonly objects: Objects;

  constructor(db: Database) {
    this.db = db;
    this.objects = new Objects(db);
  }

  /**
   * What was left out is no part of the id, so takes with one id may differ in it. The store keeps all that any of
   * them left out, and a restore spares all of that.
   */
  record({ id, skipped }: Snapshot, owner: string): void {
    const known = this.#find(id);
    const all = new Map([...(known ?? []), ...skipped].map((item) => [item.path, item]));
    if (all.size !== known?.length) {
      this.db.sql("INSERT OR REPLACE INTO snapshots VALUES (?, ?)").run(id, JSON.stringify([...all.values()]));
    }
    this.hold(owner, id);
  }

  /** Throws if there is no such snapshot. */
  snapshot(id: string): Snapshot {
    const skipped = typeof id === "string" ? this.#find(id) : undefined;
    if (!skipped) throw new SnapshotError("unknown_snapshot", `${this.db.path} has no snapshot ${JSON.stringify(id)}`);
    return { id, skipped };
  }

  leftOut(...ids: string[]): Set<string> {
    return new Set(ids.flatMap((id) => this.snapshot(id).skipped.map(({ path }) => path)));
  }

  hold(owner: string, id: string): void {
    this.db.sql("INSERT OR IGNORE INTO holds VALUES (?, ?)").run(owner, id);
  }

  release(owner: string, ids?: readonly string[]): void {
    if (!ids) this.db.sql("DELETE FROM holds WHERE owner = ?").run(owner);
    for (const id of ids ?? []) this.db.sql("DELETE FROM holds WHERE owner = ? AND id = ?").run(owner, id);
  }

  owners(): string[] {
    const rows = this.db.sql("SELECT DISTINCT owner FROM holds ORDER BY owner").all();
    return rows.map(({ owner }) => String(owner));
  }

  /** While this stays the same, no object has gone. */
  collections(): number {
    return Number(this.db.sql("SELECT count FROM collections").get()?.count);
  }

  #find(id: string): Skipped[] | undefined {
    const row = this.db.sql("SELECT skipped FROM snapshots WHERE id = ?").get(id);
    return row && skippedSchema.parse(JSON.parse(String(row.skipped)));
  }
}
