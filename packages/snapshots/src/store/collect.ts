import { existsSync } from "node:fs";
import type { Pace } from "../pace.ts";
import { forSystem } from "../paths.ts";
import { piecesOf } from "./contents.ts";
import type { Store } from "./store.ts";
import { readTree } from "./trees.ts";

/** An unfinished restore needs its backup and the snapshots that it takes files from. */
const UNOWNED = `DELETE FROM snapshots WHERE id NOT IN (SELECT id FROM holds)
                   AND id NOT IN (SELECT value FROM restores, json_each(intent, '$.needs'))`;

/** Removes the snapshots with no owner and all that only they used, in one transaction. Gives their number. */
export async function collect({ db, objects }: Store, pace: Pace): Promise<number> {
  const live = new Set<string>();

  async function mark(tree: string): Promise<void> {
    if (live.has(tree)) return;
    live.add(tree);
    await pace();
    for (const entry of readTree(objects, tree).values()) {
      if (entry.kind === "folder") await mark(entry.ref);
      if (entry.kind !== "file" || live.has(entry.ref)) continue;
      for (const piece of piecesOf(objects, entry)) {
        for (let at: string | undefined = piece; at && !live.has(at); at = objects.baseOf(at)) live.add(at);
      }
      live.add(entry.ref);
    }
  }

  const removed = await db.transaction(async () => {
    const count = Number(db.sql(UNOWNED).run().changes);
    if (count === 0) return 0;
    for (const { id } of db.sql("SELECT id FROM snapshots").all()) await mark(String(id));
    const page = db.sql("SELECT lower(hex(hash)) AS hex FROM objects WHERE hash > unhex(?) ORDER BY hash LIMIT 1000");
    for (let rows = page.all(""); rows.length > 0; rows = page.all(String(rows.at(-1)?.hex))) {
      for (const { hex } of rows) {
        if (!live.has(String(hex))) db.sql("DELETE FROM objects WHERE hash = unhex(?)").run(String(hex));
        await pace();
      }
    }
    for (const { location } of db.sql("SELECT location FROM stamps").all()) {
      if (live.size > 0 && existsSync(forSystem(String(location)))) continue;
      db.sql("DELETE FROM stamps WHERE location = ?").run(String(location));
    }
    db.exec("UPDATE collections SET count = count + 1; PRAGMA incremental_vacuum");
    return count;
  });
  db.shrink();
  return removed;
}
