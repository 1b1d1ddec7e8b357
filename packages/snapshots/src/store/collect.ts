import { existsSync } from "node:fs";
import type { Pace } from "../pace.ts";
import { forSystem } from "../paths.ts";
import { ledgerFiles } from "../writes/ledger.ts";
import { piecesOf } from "./contents.ts";
import { removeReserve } from "./disk.ts";
import { piecesOfList, readList } from "./lists.ts";
import { shelfOf } from "./shelves.ts";
import type { Store } from "./store.ts";
import { type Entry, entriesBeyondBase, readTree } from "./trees.ts";

/** An unfinished restore needs its backup and whatever it takes files from. */
const UNOWNED = `id NOT IN (SELECT id FROM holds) AND id NOT IN (SELECT value FROM restores, json_each(intent, '$.needs'))`;
/** In this order a tree mostly comes after the base of its delta, and need not be read whole. */
const OLDEST_FIRST = "SELECT id FROM snapshots LEFT JOIN objects ON hash = unhex(id) ORDER BY objects.rowid";

/**
 * Removes the snapshots and lists with no owner, and all that only they used, in one transaction. Gives the number of
 * those snapshots. `hasGarbage` says that a failed snapshot may have left objects behind.
 */
export async function collect(store: Store, pace: Pace, { hasGarbage = false } = {}): Promise<number> {
  const { db, shelves } = store;
  const live = new LiveObjects(store, pace);
  // Listed in this order, since a ledger is made before its shelf.
  const stale = new Set(shelves.names());
  for (const { shelf } of ledgerFiles(db.path)) live.shelves.add(shelf);

  const removed = await db.transaction(async () => {
    const [count = 0, lists] = ["snapshots", "lists"].map(
      (table) => db.sql(`DELETE FROM ${table} WHERE ${UNOWNED}`).run().changes,
    );
    if (!count && !lists && !hasGarbage) return undefined;
    for (const { id } of db.sql(OLDEST_FIRST).all()) await live.addTree(String(id));
    for (const id of store.listIds()) await live.addList(id);
    const page = db.sql("SELECT lower(hex(hash)) AS hex FROM objects WHERE hash > unhex(?) ORDER BY hash LIMIT 1000");
    for (let rows = page.all(""); rows.length > 0; rows = page.all(String(rows.at(-1)?.hex))) {
      for (const { hex } of rows) {
        if (!live.hashes.has(String(hex))) db.sql("DELETE FROM objects WHERE hash = unhex(?)").run(String(hex));
        await pace();
      }
    }
    for (const { location } of db.sql("SELECT location FROM stamps").all()) {
      if (live.hashes.size > 0 && existsSync(forSystem(String(location)))) continue;
      db.sql("DELETE FROM stamps WHERE location = ?").run(String(location));
    }
    db.sql("DELETE FROM kept WHERE shelf NOT IN (SELECT value FROM json_each(?))").run(
      JSON.stringify([...live.shelves]),
    );
    db.exec("UPDATE collections SET count = count + 1");
    return Number(count);
  });
  await db.giveBackRoom(pace);
  // The next run makes it again.
  if (store.owners().length === 0 && live.shelves.size === 0) removeReserve(db.path);
  if (removed === undefined) return 0;
  for (const shelf of stale) if (!live.shelves.has(shelf)) await shelves.removeShelf(shelf);
  return removed;
}

/**
 * Ends the oldest holds of the owners whose names start with `prefix`, until the store has at most `targetBytes`. Gives
 * the owners that lost any.
 */
export async function evict(
  store: Store,
  {
    prefix,
    spared,
    targetBytes,
    pace,
  }: { prefix: string; spared: ReadonlySet<string>; targetBytes: number; pace: Pace },
): Promise<string[]> {
  const holds = store.db
    .sql("SELECT owner, id FROM holds WHERE substr(owner, 1, length(?1)) = ?1 ORDER BY at")
    .all(prefix)
    .filter(({ id }) => !spared.has(String(id)));
  const [losers, batch] = [new Set<string>(), Math.ceil(holds.length / 8)];
  while (holds.length > 0 && store.usedBytes() > targetBytes) {
    await store.db.transaction(() => {
      for (const { owner, id } of holds.splice(0, batch)) {
        store.release(String(owner), [String(id)]);
        losers.add(String(owner));
      }
    });
    await collect(store, pace);
  }
  return [...losers];
}

class LiveObjects {
  readonly hashes = new Set<string>();
  readonly shelves = new Set<string>();
  /** A tree that is only the base of a delta does not keep what it names. */
  readonly #entered = new Set<string>();
  readonly #store: Store;
  readonly #pace: Pace;

  constructor(store: Store, pace: Pace) {
    this.#store = store;
    this.#pace = pace;
  }

  async addTree(hash: string): Promise<void> {
    if (this.#entered.has(hash)) return;
    this.#entered.add(hash);
    this.#add(hash);
    await this.#pace();
    const { objects } = this.#store;
    const isBaseLive = this.#entered.has(objects.baseOf(hash) ?? "");
    for (const entry of isBaseLive ? entriesBeyondBase(objects, hash) : readTree(objects, hash).values()) {
      if (entry.kind === "folder") await this.addTree(entry.ref);
      else this.#addFile(entry);
    }
  }

  async addList(id: string): Promise<void> {
    const { objects } = this.#store;
    for (const hash of [id, ...piecesOfList(objects, id)]) this.#add(hash);
    for (const { before, after } of readList(objects, id)) {
      for (const entry of [before, after]) if (entry) this.#addFile(entry);
      await this.#pace();
    }
  }

  #addFile(entry: Entry): void {
    if (entry.kept) this.shelves.add(shelfOf(entry.kept));
    if (entry.kind !== "file" || entry.ref === "" || this.hashes.has(entry.ref)) return;
    for (const piece of piecesOf(this.#store.objects, entry)) this.#add(piece);
    this.hashes.add(entry.ref);
  }

  #add(hash: string): void {
    for (let at: string | undefined = hash; at && !this.hashes.has(at); at = this.#store.objects.baseOf(at))
      this.hashes.add(at);
  }
}
