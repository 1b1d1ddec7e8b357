import type pg from "pg";
import type { Outcome, Write } from "../core/backend.ts";
import { storageError } from "../errors.ts";
import type { Database } from "./database.ts";

/**
 * The writes of many logs as one statement. A log's row moves only from the writer's previous commit to this one, so
 * the database itself refuses both a fenced writer and a repeat of a commit whose reply was lost.
 */
export async function commit(db: Database, schema: string, writes: readonly Write[]): Promise<Outcome[]> {
  const lone = writes.length === 1 && writes[0]?.trim === 0 ? writes[0] : undefined;
  const [row] = await db.query<{ applied: number[] | null }>(
    lone ? loneQuery(schema, lone) : commitQuery(schema, writes),
  );
  const applied = new Set(row?.applied);
  if (applied.size === writes.length) return writes.map(() => "committed");

  const refused = writes.filter((_, index) => !applied.has(index + 1));
  const logs = await db.query<{ writer: string; serial: string }>({
    text: `SELECT writer, serial FROM "${schema}".logs WHERE id = ANY($1)`,
    values: [refused.map(({ id }) => id)],
  });
  const serials = new Map(logs.map(({ writer, serial }) => [writer, Number(serial)]));
  return writes.map(({ name, token, serial }, index) => {
    if (applied.has(index + 1) || serials.get(token) === serial) return "committed";
    if (!serials.has(token)) return "fenced";
    return storageError("damaged", db.where, new Error(`the log "${name}" has lost commits that were acknowledged`));
  });
}

/** The same for one log, as a worker with little to do writes. With no arrays to join, Postgres plans it only once. */
function loneQuery(schema: string, { id, token, serial, base, records, cursor }: Write): pg.QueryConfig {
  const text = `
    WITH applied AS (
      UPDATE "${schema}".logs SET serial = $3, head = $4::bigint + $5::int, cursor = coalesce($6, cursor), updated_at = now()
      WHERE id = $1 AND writer = $2 AND serial = $3::bigint - 1
      RETURNING id
    ), inserted AS (
      INSERT INTO "${schema}".records
      SELECT id, $4::bigint + n, body FROM applied, unnest(string_to_array($7, E'\\n')) WITH ORDINALITY AS r (body, n)
    )
    SELECT '{1}'::int[] AS applied, ${SYNC_COMMIT} FROM applied`;
  return { name: "commit-one", text, values: [id, token, serial, base, records.length, cursor, records.join("\n")] };
}

function commitQuery(schema: string, writes: readonly Write[]): pg.QueryConfig {
  const owners: number[] = [];
  const seqs: number[] = [];
  writes.forEach(({ base, records }, index) => {
    for (let offset = 1; offset <= records.length; offset++) {
      owners.push(index + 1);
      seqs.push(base + offset);
    }
  });
  const isTrimming = writes.some(({ trim }) => trim > 0);
  const trimming = `, dropped AS (
      DELETE FROM "${schema}".records r USING applied a WHERE a.trim > 0 AND r.log_id = a.id AND r.seq <= a.trim
    )`;
  const text = `
    WITH applied AS (
      UPDATE "${schema}".logs l
      SET serial = w.serial, head = w.head, trimmed = greatest(l.trimmed, w.trim),
          cursor = coalesce(w.cursor, l.cursor), updated_at = now()
      FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[])
           WITH ORDINALITY AS w (id, writer, serial, head, trim, cursor, n)
      WHERE l.id = ANY($1) AND l.id = w.id AND l.writer = w.writer AND l.serial = w.serial - 1
      RETURNING w.n::int, l.id, w.trim
    ), inserted AS (
      INSERT INTO "${schema}".records
      SELECT a.id, r.seq, r.body
      FROM unnest($7::int[], $8::bigint[], string_to_array($9, E'\\n')) AS r (n, seq, body) JOIN applied a USING (n)
      WHERE r.seq > a.trim
    )${isTrimming ? trimming : ""}
    SELECT array_agg(n) AS applied, ${SYNC_COMMIT} FROM applied`;
  const numbers = (pick: (write: Write) => number): string => `{${writes.map(pick).join()}}`;
  const values = [
    numbers(({ id }) => id),
    writes.map(({ token }) => token),
    numbers(({ serial }) => serial),
    numbers(({ base, records }) => base + records.length),
    numbers(({ trim }) => trim),
    writes.map(({ cursor }) => cursor),
    `{${owners.join()}}`,
    `{${seqs.join()}}`,
    // One text rather than an array, which would have to be escaped and parsed.
    writes.flatMap(({ records }) => records).join("\n"),
  ];
  // A trim is planned afresh: a plan kept from when `records` was small would scan all of it.
  return { name: isTrimming ? undefined : "commit", text, values };
}

/** Makes this transaction wait for the disk even on a server that by default does not. */
export const SYNC_COMMIT = `CASE WHEN current_setting('synchronous_commit') = 'off'
  THEN set_config('synchronous_commit', 'on', true) END`;
