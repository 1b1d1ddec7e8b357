import { type Backend, type LogRow, PAGE_BYTES, poll } from "../core/backend.ts";
import { Watched } from "../core/watched.ts";
import { Announcer } from "./announcer.ts";
import { committer, SYNC_COMMIT } from "./commit.ts";
import type { Database } from "./database.ts";
import { endIfSilent, isHeldSql, newHolder, takeHolderLock } from "./holders.ts";
import { Listener } from "./listener.ts";
import { Relay } from "./relay.ts";

/** Catches records that were never announced, and a takeover whose notification overtook this process's own claim. */
const RECHECK_MS = 5000;

/** `schema` must be a plain identifier. Every statement is sent whole, so a frozen client holds no lock. */
export function postgresBackend(db: Database, schema: string, leaseMs: number): Backend {
  const [logs, records] = [`"${schema}".logs`, `"${schema}".records`];
  const isHeld = (): string => isHeldSql(leaseMs, db.brokenAt);
  // As float8, which `pg` reads as a number.
  const columns = (): string => `name, id::float8, head::float8, trimmed::float8, cursor, ${isHeld()} AS "isHeld",
    floor(extract(epoch FROM created_at) * 1000)::float8 AS "createdAt",
    floor(extract(epoch FROM updated_at) * 1000)::float8 AS "updatedAt"`;
  // A repeated claim must not reset the count of commits made since.
  const setWriter = "SET writer = $2, serial = CASE WHEN l.writer = $2 THEN l.serial ELSE 0 END";

  const commit = committer(db, schema);
  const channels = { writers: `${schema}_writers`, records: `${schema}_records` };
  const announcer = new Announcer(db, channels.records);
  const relay = new Relay(db, channels);

  const holder = newHolder();
  const checkEveryMs = Math.min(leaseMs / 3, RECHECK_MS);
  let onWriterChange: ((name?: string) => void) | undefined;
  // The connection that hears of takeovers is also the store's sign of life.
  const lifeline = new Listener(db, {
    channel: channels.writers,
    setUp: takeHolderLock(holder, leaseMs),
    checkEveryMs,
    onChange(name) {
      if (name === undefined) relay.callRoll();
      if (name === undefined || !relay.hear("writers", name)) onWriterChange?.(name);
    },
  });

  function watchWriters(onChange: (name?: string) => void): () => void {
    onWriterChange = onChange;
    // A takeover may have been announced before the claim's own reply came.
    const check = setImmediate(onChange);
    return () => {
      clearImmediate(check);
      onWriterChange = undefined;
    };
  }

  let onRecords: ((name?: string) => void) | undefined;
  /** Followers and subscribers share one connection, while there are any. */
  const listeners = new Watched<object>(() => {
    const listener = new Listener(db, {
      channel: channels.records,
      // The server keeps all notifications for a listener that has frozen.
      setUp: endIfSilent(leaseMs),
      checkEveryMs,
      onChange(name) {
        if (name === undefined) relay.want();
        if (name === undefined || !relay.hear("records", name)) onRecords?.(name);
      },
    });
    listener.connect().catch(() => {});
    return () => listener.close();
  });

  function watchRecords(onChange: (name?: string) => void): () => void {
    onRecords = onChange;
    listeners.add("", onChange);
    return () => {
      listeners.delete("", onChange);
      onRecords = undefined;
    };
  }

  const first = async <Row extends object>(text: () => string, ...values: unknown[]): Promise<Row | undefined> =>
    (await db.query<Row>(() => ({ text: text(), values })))[0];

  let asked: { names: string[]; rows: Promise<Map<string, LogRow>> } | undefined;
  /** The calls of one tick share a query. */
  async function stat(name: string): Promise<LogRow | undefined> {
    const names = asked?.names ?? [];
    names.push(name);
    asked ??= {
      names,
      rows: Promise.resolve().then(async () => {
        asked = undefined;
        const text = (): string => `SELECT ${columns()} FROM ${logs} l WHERE name = ANY($1)`;
        const rows = await db.query<LogRow>(() => ({ text: text(), values: [names] }));
        return new Map(rows.map((row) => [row.name, row]));
      }),
    };
    return (await asked.rows).get(name);
  }

  return {
    holder,
    async claim(name, token, { create, takeOver }) {
      await db.rideOut(() => lifeline.connect());
      const claim = (): string => {
        const mayClaim = takeOver ? "true" : `(l.writer = $2 OR NOT ${isHeld()})`;
        const claimed = `RETURNING ${columns()}, pg_notify('${channels.writers}', name), ${SYNC_COMMIT}`;
        return create
          ? `INSERT INTO ${logs} AS l (name, writer) VALUES ($1, $2)
             ON CONFLICT (name) DO UPDATE ${setWriter} WHERE ${mayClaim} ${claimed}`
          : `UPDATE ${logs} l ${setWriter} WHERE name = $1 AND ${mayClaim} ${claimed}`;
      };
      const row = await first<LogRow>(claim, name, token);
      return row ?? (!takeOver && (create || (await stat(name))) ? "held" : undefined);
    },
    async release(claims) {
      // Synced, since this store outlives a crash of the server, and would then hold the logs again.
      await db.queryOnce({
        text: `UPDATE ${logs} SET writer = '' WHERE name = ANY($1) AND writer = ANY($2) RETURNING ${SYNC_COMMIT}`,
        values: [claims.map(({ name }) => name), claims.map(({ token }) => token)],
      });
    },
    async commit(writes) {
      // What was published under a log's name goes out before the records that were appended after it.
      const unsent = relay.flush(writes.map(({ name }) => name));
      if (unsent) await unsent;
      const outcomes = await commit(writes);
      for (const { name } of writes) announcer.add(name);
      return outcomes;
    },
    async writers(names) {
      const text = `SELECT name, writer FROM ${logs} WHERE name = ANY($1)`;
      const rows = await db.queryOnce<{ name: string; writer: string }>({ text, values: [names] });
      return new Map(rows.map(({ name, writer }) => [name, writer]));
    },
    async page(name, after, limit) {
      const row = await first<LogRow & { bodies: string | null }>(
        () => `SELECT l.id::float8, head::float8, trimmed::float8, (
           SELECT string_agg(body, E'\\n' ORDER BY seq) FROM (
             SELECT seq, body, row_number() OVER w AS n, sum(octet_length(body)) OVER w - octet_length(body) AS before
             FROM ${records} WHERE log_id = l.id AND seq > start AND seq <= start + $3 WINDOW w AS (ORDER BY seq)
           ) r WHERE seq = start + n AND before < ${PAGE_BYTES}
         ) AS bodies
         FROM ${logs} l, greatest($2::bigint, trimmed) AS start WHERE name = $1`,
        name,
        after,
        limit,
      );
      return row && { id: row.id, head: row.head, trimmed: row.trimmed, records: row.bodies?.split("\n") ?? [] };
    },
    stat,
    list: ({ prefix, before, limit }) =>
      db.query<LogRow>(() => ({
        text: `SELECT ${columns()} FROM ${logs} l WHERE name LIKE $1 AND l.id < $2 ORDER BY l.id DESC LIMIT $3`,
        values: [`${prefix.replace(/[\\%_]/g, "\\$&")}%`, before, limit],
      })),
    async delete(name) {
      // By id, so that a repeat cannot remove a new log of the same name.
      const id = (await stat(name))?.id;
      if (id === undefined) return false;
      // The second statement sees the records of a commit that the first had to wait for.
      await db.query({
        text: `DELETE FROM ${logs} WHERE id = ${id} RETURNING pg_notify('${schema}_writers', name),
                 pg_notify('${schema}_records', name), ${SYNC_COMMIT};
               DELETE FROM ${records} WHERE log_id = ${id}`,
      });
      return true;
    },
    watch(topic, onChange) {
      const stopListening = topic === "writers" ? watchWriters(onChange) : watchRecords(onChange);
      const stopPolling = poll(RECHECK_MS, onChange);
      return () => {
        stopListening();
        stopPolling();
      };
    },
    relay: {
      isWanted: (topic) => relay.isWanted(topic),
      publish: (topic, text) => relay.publish(topic, text),
      want: (topic) => relay.want([topic]),
      listen(subscribers) {
        relay.subscribers = subscribers;
        listeners.add("", subscribers);
        const stopRepeating = poll(RECHECK_MS, () => relay.want());
        return () => {
          stopRepeating();
          listeners.delete("", subscribers);
          relay.subscribers = undefined;
        };
      },
    },
    async close() {
      lifeline.close();
      await Promise.all([announcer.close(), relay.close()]);
      await db.close();
    },
  };
}
