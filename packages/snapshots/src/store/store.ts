import { z } from "zod";
import { SnapshotError } from "../errors.ts";
import type { Skipped, Snapshot, Step } from "../types.ts";
import type { Database } from "./database.ts";
import { putList, readList } from "./lists.ts";
import { Objects } from "./objects.ts";
import { Shelves, shelfOf } from "./shelves.ts";
import { type Edit, EMPTY_TREE, encodeTree, isUnread, overlay } from "./trees.ts";

/** A hold's time is renewed at most this often, so that most snapshots of an unchanged folder write nothing. */
const RENEW_MS = 60_000;
const GONE = "It has given way to newer history, or was made on another machine";

export const skippedSchema: z.ZodType<Skipped[]> = z.array(
  z.object({ path: z.string(), reason: z.enum(["git", "ignored", "too_large", "special", "unreadable"]) }),
);

/** The snapshots and lists of edits that exist, and who holds them. A snapshot's id is the hash of its top tree. */
export class Store {
  readonly db: Database;
  readonly objects: Objects;
  readonly shelves: Shelves;
  /** The list that was stored last, which is nearly always the next to be read. */
  #newest: WeakRef<{ id: string; edits: readonly Edit[] }> | undefined;

  constructor(db: Database) {
    this.db = db;
    this.objects = new Objects(db);
    this.shelves = new Shelves(db.path);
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

  /** Stores edits, sorted by path, as a step. Its snapshots are `base` with and without them, and so differ in no other path. */
  recordStep(edits: readonly Edit[], base: string | undefined, owner: string): Step {
    const { objects } = this;
    const { id, skipped } = base === undefined ? { id: EMPTY_TREE, skipped: [] } : this.snapshot(base);
    if (base === undefined) objects.put("tree", encodeTree(new Map()));
    const shown = edits.filter(({ top, before, after }) => top === undefined && !isUnread(before) && !isUnread(after));
    const to = overlay(objects, id, shown, "after");
    const step = { from: overlay(objects, to, shown, "before"), to, edits: putList(objects, edits) };
    for (const id of [step.from, to]) this.record({ id, skipped }, owner);
    const isNew = this.db.sql("INSERT OR IGNORE INTO lists VALUES (?)").run(step.edits).changes > 0;
    this.hold(owner, step.edits);
    const bytes = new Map<string, number>();
    for (const { before } of isNew ? edits : [])
      if (before?.kept) bytes.set(shelfOf(before.kept), (bytes.get(shelfOf(before.kept)) ?? 0) + before.size);
    for (const row of bytes)
      this.db
        .sql("INSERT INTO kept VALUES (?, ?) ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes")
        .run(...row);
    this.#newest = new WeakRef({ id: step.edits, edits });
    return step;
  }

  /** Throws if there is no such list. */
  list(id: string): readonly Edit[] {
    if (!this.hasList(id))
      throw new SnapshotError("unknown_snapshot", `${this.db.path} has no record of these changes. ${GONE}`);
    const newest = this.#newest?.deref();
    return newest?.id === id ? newest.edits : readList(this.objects, id);
  }

  listIds(): string[] {
    return this.db
      .sql("SELECT id FROM lists")
      .all()
      .map(({ id }) => String(id));
  }

  hasList(id: string): boolean {
    return this.db.sql("SELECT 1 FROM lists WHERE id = ?").get(id) !== undefined;
  }

  hasSnapshot(id: string): boolean {
    return this.db.sql("SELECT 1 FROM snapshots WHERE id = ?").get(id) !== undefined;
  }

  /** The database and the kept files together. */
  usedBytes(): number {
    return this.db.usedBytes() + Number(this.db.sql("SELECT total(bytes) AS bytes FROM kept").get()?.bytes);
  }

  leftOut(...ids: string[]): Set<string> {
    return new Set(ids.flatMap((id) => this.snapshot(id).skipped.map(({ path }) => path)));
  }

  hold(owner: string, id: string): void {
    const renew = `ON CONFLICT DO UPDATE SET at = excluded.at WHERE at < excluded.at - ${RENEW_MS}`;
    this.db.sql(`INSERT INTO holds VALUES (?, ?, ?) ${renew}`).run(owner, id, Date.now());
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
