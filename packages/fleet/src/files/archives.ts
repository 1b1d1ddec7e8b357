// Snapshots in Postgres. The folder as it was submitted is one archive, which all tasks with those files share. Each later
// snapshot of a task is an archive of what is new, so importing them in order gives a store that has them all.
import { randomUUID } from "node:crypto";
import type { Snapshots } from "@fairlead/snapshots";
import type { Database, Sql } from "../database.ts";
import { FleetError } from "../errors.ts";
import { ARCHIVES, PIECES } from "../schema.ts";
import type { TaskRow } from "../task.ts";

const PIECE_BYTES = 2 ** 20;

export interface Piece {
  position: number;
  bytes: Buffer;
  isLast: boolean;
}

/** Throws what `tooLarge` gives as soon as the archive passes `maxBytes`. */
export async function* cutIntoPieces(
  archive: AsyncIterable<Uint8Array>,
  maxBytes: number,
  tooLarge: () => FleetError,
): AsyncGenerator<Piece> {
  const held: Uint8Array[] = [];
  let [position, heldBytes, total] = [0, 0, 0];
  for await (const chunk of archive) {
    if ((total += chunk.length) > maxBytes) throw tooLarge();
    if (heldBytes >= PIECE_BYTES) {
      yield { position: position++, bytes: Buffer.concat(held.splice(0)), isLast: false };
      heldBytes = 0;
    }
    held.push(chunk);
    heldBytes += chunk.length;
  }
  yield { position, bytes: Buffer.concat(held), isLast: true };
}

export async function putPiece(sql: Sql, archive: string, { position, bytes }: Piece): Promise<void> {
  await sql.rows(`INSERT INTO ${PIECES} VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, archive, position, bytes);
}

/** Stores a submitted folder unless it is there, and keeps it from being removed until the transaction ends. */
export async function storeBase(sql: Sql, snapshot: string, pieces: () => AsyncIterable<Piece>): Promise<void> {
  const id = randomUUID();
  const [row] = await sql.rows<{ id: string }>(
    `INSERT INTO ${ARCHIVES} (id, snapshot) VALUES ($1, $2)
     ON CONFLICT (snapshot) WHERE task IS NULL DO UPDATE SET snapshot = excluded.snapshot RETURNING id`,
    id,
    snapshot,
  );
  if (row?.id === id) for await (const piece of pieces()) await putPiece(sql, id, piece);
}

/**
 * Imports all that a task has stored. Gives the snapshots' ids, and the size of the task's own archives.
 * Each piece is a transaction of its own, so that a large folder does not keep a connection from the leases.
 */
export async function importArchives(
  db: Database,
  { id, name, base }: TaskRow,
  snapshots: Snapshots,
  signal?: AbortSignal,
): Promise<{ ids: Set<string>; ownBytes: number }> {
  const archives = await db.query<{ id: string; isOwn: boolean; pieces: number }>(
    `SELECT id, task IS NOT NULL AS "isOwn", (SELECT count(*)::int FROM ${PIECES} WHERE archive = a.id) AS pieces
     FROM ${ARCHIVES} a WHERE (task = $1 AND snapshot IS NOT NULL) OR (task IS NULL AND snapshot = $2) ORDER BY 2, seq`,
    [id, base],
    signal,
  );
  const found = { ids: new Set<string>(), ownBytes: 0 };
  async function* read(archive: (typeof archives)[number]): AsyncGenerator<Uint8Array> {
    for (let position = 0; position < archive.pieces; position++) {
      const select = `SELECT bytes FROM ${PIECES} WHERE archive = $1 AND position = $2`;
      const [piece] = await db.query<{ bytes: Buffer }>(select, [archive.id, position], signal);
      if (!piece) throw new FleetError("not_found", `The files of "${name}" have been removed`);
      if (archive.isOwn) found.ownBytes += piece.bytes.length;
      yield piece.bytes;
    }
  }
  for (const archive of archives) found.ids.add((await snapshots.import(read(archive), { signal })).id);
  return found;
}

export function inMiB(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toFixed(2))} MiB`;
}
