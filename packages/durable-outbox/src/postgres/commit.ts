import type { Outcome, Write } from "../core/backend.ts";
import { storageError } from "../errors.ts";
import type { Database } from "./database.ts";

/** Makes this transaction wait for the disk even on a server that by default does not. */
export const SYNC_COMMIT = `CASE WHEN current_setting('synchronous_commit') = 'off'
  THEN set_config('synchronous_commit', 'on', true) END`;

/**
 * Commits the writes of many logs as one statement. A log's row moves only from the writer's previous commit to this
 * one, so the database itself refuses both a fenced writer and a repeat of a commit whose reply was lost.
 */
export function committer(db: Database, schema: string): (writes: readonly Write[]) => Promise<Outcome[]> {
  const sql = statements(schema);

  /** The positions, from 1, of the writes that were applied. */
  async function apply(writes: readonly Write[]): Promise<number[]> {
    const [first] = writes;
    if (first && writes.length === 1 && first.trim === 0 && first.records.length > 0) {
      const { id, token, serial, base, records, cursor } = first;
      const values = [id, token, serial, base + records.length, cursor, records.join("\n")];
      const statement = records.length === 1 ? sql.oneRecord : sql.oneLog;
      if (records.length > 1) values.push(base);
      return (await db.change({ ...statement, values })) > 0 ? [1] : [];
    }
    const statement = writes.some(({ trim }) => trim > 0) ? sql.trimming : sql.manyLogs;
    const [row] = await db.query<{ applied: number[] | null }>({ ...statement, values: columnsOf(writes) });
    return row?.applied ?? [];
  }

  return async (writes) => {
    const applied = await apply(writes);
    return applied.length === writes.length
      ? writes.map(() => "committed")
      : explain(db, schema, writes, new Set(applied));
  };
}

/** Tells a write that had landed on an earlier try from one that was fenced. */
async function explain(
  db: Database,
  schema: string,
  writes: readonly Write[],
  applied: Set<number>,
): Promise<Outcome[]> {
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

interface Statement {
  /** With a name, Postgres keeps its plan. */
  name?: string;
  text: string;
}

/** A worker with little to do commits one log at a time, and often one record. Without arrays, that costs the server far less. */
function statements(schema: string): Record<"oneRecord" | "oneLog" | "manyLogs" | "trimming", Statement> {
  const [logs, records] = [`"${schema}".logs`, `"${schema}".records`];
  const oneLog = (rows: string): string => `
    WITH applied AS (
      UPDATE ${logs} SET serial = $3, head = $4, cursor = coalesce($5, cursor), updated_at = now()
      WHERE id = $1 AND writer = $2 AND serial = $3::bigint - 1
      RETURNING id, head, ${SYNC_COMMIT}
    )
    INSERT INTO ${records} ${rows}`;
  const manyLogs = (more: string): string => `
    WITH applied AS (
      UPDATE ${logs} l
      SET serial = w.serial, head = w.head, trimmed = greatest(l.trimmed, w.trim),
          cursor = coalesce(w.cursor, l.cursor), updated_at = now()
      FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[])
           WITH ORDINALITY AS w (id, writer, serial, head, trim, cursor, n)
      WHERE l.id = ANY($1) AND l.id = w.id AND l.writer = w.writer AND l.serial = w.serial - 1
      RETURNING w.n::int, l.id, w.trim
    ), inserted AS (
      INSERT INTO ${records}
      SELECT a.id, r.seq, r.body
      FROM unnest($7::int[], $8::bigint[], string_to_array($9, E'\\n')) AS r (n, seq, body) JOIN applied a USING (n)
      WHERE r.seq > a.trim
    )${more}
    SELECT array_agg(n) AS applied, ${SYNC_COMMIT} FROM applied`;
  return {
    oneRecord: { name: "commit-record", text: oneLog("SELECT id, head, $6 FROM applied") },
    oneLog: {
      name: "commit-log",
      text: oneLog(`SELECT id, $7::bigint + n, body
                    FROM applied, unnest(string_to_array($6, E'\\n')) WITH ORDINALITY AS r (body, n)`),
    },
    manyLogs: { name: "commit", text: manyLogs("") },
    // Planned afresh each time: a plan kept from when `records` was small would scan all of it.
    trimming: {
      text: manyLogs(`, dropped AS (
        DELETE FROM ${records} r USING applied a WHERE a.trim > 0 AND r.log_id = a.id AND r.seq <= a.trim
      )`),
    },
  };
}

/** The parameters of the statement for many logs. */
function columnsOf(writes: readonly Write[]): unknown[] {
  const owners: number[] = [];
  const seqs: number[] = [];
  writes.forEach(({ base, records }, index) => {
    for (let offset = 1; offset <= records.length; offset++) {
      owners.push(index + 1);
      seqs.push(base + offset);
    }
  });
  const numbers = (pick: (write: Write) => number): string => `{${writes.map(pick).join()}}`;
  return [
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
}
