import { realpathSync } from "node:fs";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { crc32 } from "node:zlib";
import { attempt, codeOf } from "@fairlead/internals";
import {
  type Backend,
  type Claim,
  type Outcome,
  PAGE_BYTES,
  poll,
  type StoredRow,
  type Write,
} from "../core/backend.ts";
import type { ListOptions } from "../store.ts";
import { whenUnlocked } from "./driver.ts";
import { Heads } from "./heads.ts";
import { Holders } from "./holders.ts";
import type { Reserve } from "./reserve.ts";
import { type Durability, SEQ_BITS, SYNCS, transaction } from "./schema.ts";

const POLL_MS = { records: 20, writers: 100 };
/** How many of the newest logs `list` looks through before it turns to the index of names. */
const RECENT_LOGS = 2000;
/** How many pages one step frees, when the disk has no room to free them all at once. */
const SHRINK_STEP_PAGES = 16;

const ROW = "name, id, writer, head, trimmed, cursor, created_at AS createdAt, updated_at AS updatedAt";
/** Takes a log's id and a record's number. */
const KEY = `((? << ${SEQ_BITS}) | ?)`;
const IN_RANGE = `key > ${KEY} AND key <= ${KEY}`;
// No UTF-8 text holds the byte FF, so this bound lies just above every name with the prefix.
const HAS_PREFIX = "name >= :prefix AND name < :prefix || x'ff'";

const SQL = {
  create: "INSERT INTO logs (name, writer, created_at, updated_at) VALUES (:name, :token, :now, :now)",
  claim: "UPDATE logs SET writer = :token WHERE name = :name",
  release: "UPDATE logs SET writer = '' WHERE name = ? AND writer = ?",
  advance: `UPDATE logs SET head = ?, trimmed = max(trimmed, ?), cursor = coalesce(?, cursor), updated_at = ?
            WHERE id = ? AND writer = ?`,
  insert: `INSERT INTO records VALUES (${KEY}, ?, ?)`,
  trim: `DELETE FROM records WHERE ${IN_RANGE}`,
  records: `SELECT checksum, body FROM records WHERE ${IN_RANGE} ORDER BY key`,
  size: `SELECT total(octet_length(body)) AS bytes FROM records WHERE ${IN_RANGE}`,
  writer: "SELECT writer FROM logs WHERE name = ?",
  stat: `SELECT ${ROW} FROM logs WHERE name = ?`,
  listRecent: `SELECT ${ROW} FROM logs NOT INDEXED
               WHERE id < :before AND id >= min(:before, (SELECT max(id) FROM logs)) - :limit - ${RECENT_LOGS}
                 AND ${HAS_PREFIX}
               ORDER BY id DESC LIMIT :limit`,
  listByName: `SELECT ${ROW} FROM logs
               WHERE id IN (SELECT id FROM logs WHERE ${HAS_PREFIX} AND +id < :before ORDER BY +id DESC LIMIT :limit)
               ORDER BY id DESC`,
  remove: "DELETE FROM logs WHERE id = ?",
  freePages: "PRAGMA freelist_count",
  version: "PRAGMA data_version",
};

interface Settings {
  path: string;
  lockTimeoutMs: number;
  durability: Durability;
  reserve: Reserve;
}

export function sqliteBackend(db: DatabaseSync, { path, lockTimeoutMs, durability, reserve }: Settings): Backend {
  const heads = new Heads(path);
  const holders = new Holders(`${realpathSync(path)}-holders`);
  const prepared = Object.entries(SQL).map(([name, text]) => [name, db.prepare(text)]);
  const sql = Object.fromEntries(prepared) as Record<keyof typeof SQL, StatementSync>;
  sql.records.setReturnArrays(true);

  const unlocked = <T>(work: () => T): Promise<T> => whenUnlocked(path, lockTimeoutMs, work);
  const reading = <T>(work: () => T): Promise<T> => unlocked(() => transaction(db, "BEGIN", work));
  const writing = <T>(work: () => T): Promise<T> => unlocked(() => transaction(db, "BEGIN IMMEDIATE", work));
  const stat = (name: string): StoredRow | undefined => sql.stat.get(name) as StoredRow | undefined;

  function apply({ id, token, base, records, cursor, trim }: Write): Outcome {
    if (sql.advance.run(base + records.length, trim, cursor, Date.now(), id, token).changes === 0) return "fenced";
    let seq = base;
    for (const text of records) sql.insert.run(id, ++seq, checksum(text, seq), text);
    if (trim > 0) sql.trim.run(id, 0, id, trim);
    return "committed";
  }

  function commit(writes: readonly Write[]): Outcome[] {
    const outcomes = transaction(db, "BEGIN IMMEDIATE", () => writes.map(apply));
    // A commit that is not synced may rightly be lost in a power cut.
    if (durability !== "disk") return outcomes;
    writes.forEach(({ id, createdAt, base, records }, index) => {
      if (outcomes[index] === "committed") heads.note({ id, createdAt, head: base + records.length });
    });
    return outcomes;
  }

  /** It is not synced: a power cut lets every log go. */
  function release(claims: readonly Claim[]): void {
    db.exec(SYNCS.process);
    try {
      transaction(db, "BEGIN IMMEDIATE", () => claims.forEach(({ name, token }) => sql.release.run(name, token)));
    } finally {
      db.exec(SYNCS[durability]);
    }
  }

  function remove(name: string): boolean {
    const row = stat(name);
    if (!row) return false;
    sql.trim.run(row.id, 0, row.id, row.head);
    sql.remove.run(row.id);
    return true;
  }

  /** Gives free pages back to the disk. The files shrink now, or at a later checkpoint if another process is in the way. */
  async function shrink(): Promise<void> {
    const free = (pages: number): Promise<void> =>
      unlocked(() => db.exec(`PRAGMA incremental_vacuum(${pages}); PRAGMA wal_checkpoint(TRUNCATE)`));
    const pages = Number(sql.freePages.get()?.freelist_count);
    // A checkpoint takes several syncs, so a small log that freed no page does not get one.
    if (pages === 0) return;
    try {
      await free(pages);
    } catch (error) {
      if (codeOf(error) !== "disk_full") throw error;
      // Pages are moved by way of the write-ahead log. Each small step makes the room for the next.
      for (let left = pages; left > 0; left -= SHRINK_STEP_PAGES) await reserve.spendOn(() => free(SHRINK_STEP_PAGES));
    }
  }

  function readRecords({ id, head, trimmed }: StoredRow, after: number, limit: number): string[] {
    const start = Math.min(Math.max(after, trimmed), head);
    // Measuring first and fetching all at once is about twice as fast as iterating up to the size.
    let count = Math.min(limit, head - start);
    while (count > 1 && Number(sql.size.get(id, start, id, start + count)?.bytes) > PAGE_BYTES) count >>= 1;
    const records: string[] = [];
    for (const row of sql.records.all(id, start, id, start + count)) {
      const text = row[1];
      if (typeof text !== "string" || row[0] !== checksum(text, start + records.length + 1)) break;
      records.push(text);
    }
    return records;
  }

  function list({ prefix, before, limit }: Required<ListOptions>): StoredRow[] {
    const recent = limit <= RECENT_LOGS ? sql.listRecent.all({ prefix, before, limit }) : [];
    return (recent.length === limit ? recent : sql.listByName.all({ prefix, before, limit })) as unknown as StoredRow[];
  }

  return {
    holder: holders.own,
    claim: (name, token, { create, takeOver }) =>
      writing(() => {
        if (!takeOver && holders.describeOne(stat(name))?.isHeld) return "held";
        holders.join();
        if (sql.claim.run({ name, token }).changes === 0 && create) sql.create.run({ name, token, now: Date.now() });
        const row = stat(name);
        if (row) heads.check(row);
        return holders.describeOne(row);
      }),
    release: (claims) => unlocked(() => release(claims)),
    commit: (writes) => unlocked(() => commit(writes)),
    writers: (names) => reading(() => new Map(names.map((name) => [name, String(sql.writer.get(name)?.writer)]))),
    page: (name, after, limit) =>
      reading(() => {
        const row = stat(name);
        return row && { ...row, records: readRecords(row, after, limit) };
      }),
    stat: (name) => unlocked(() => holders.describeOne(stat(name))),
    list: (options) => reading(() => holders.describe(list(options))),
    async delete(name) {
      if (!(await reserve.spendOn(() => writing(() => remove(name))))) return false;
      // The log is gone either way, and its pages are used again.
      await shrink().catch(() => {});
      reserve.fill();
      return true;
    },
    watch(topic, onChange) {
      let seen: unknown;
      return poll(POLL_MS[topic], () => {
        // A failure counts as a change: whoever looks next meets the error and can report it.
        const version = attempt(() => sql.version.get()?.data_version) ?? Number.NaN;
        if (version !== seen) onChange();
        seen = version;
      });
    },
    close() {
      holders.close();
      heads.close();
      db.close();
    },
  };
}

/** SQLite checks its structure but not its content. Seeding with the record's number also exposes a missing row. */
function checksum(text: string, seq: number): number {
  return crc32(text, seq >>> 0) | 0;
}
