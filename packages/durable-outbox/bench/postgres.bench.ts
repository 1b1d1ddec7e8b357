// 64 sessions, each awaiting one 200-byte append after another to its own log, on a real local server that syncs every
// commit and shares this machine's cores. The peer sends one prepared autocommit INSERT for each record, to a table
// with the same key, over a pool of the same size. They take turns, and medians are compared.
import { race, report } from "@fairlead/bench";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import pg from "pg";
import { publish, rates } from "./workload.ts";

const SESSIONS = 64;
const CONNECTIONS = 4;

if (!hasPostgres()) {
  console.log("| Postgres appends | skipped | | PostgreSQL is not installed |");
  process.exit(0);
}

const server = await startPostgres();
const store = await openPostgresStore({ url: server.url, maxConnections: CONNECTIONS });
const pool = new pg.Pool({ connectionString: server.url, max: CONNECTIONS });
await pool.query("CREATE TABLE plain (log_id bigint, seq bigint, body text NOT NULL, PRIMARY KEY (log_id, seq))");

const logs = await Promise.all(Array.from({ length: SESSIONS }, (_, n) => store.openLog(`session-${n}`)));
const appenders = logs.map((log) => (record: object) => log.append(record));
const inserters = logs.map((_, id) => {
  let seq = 0;
  const text = "INSERT INTO plain VALUES ($1, $2, $3)";
  return (record: object) => pool.query({ name: "insert", text, values: [id, ++seq, JSON.stringify(record)] });
});

const times = await race(
  { store: () => publish(appenders, 6400), inserts: () => publish(inserters, 3200) },
  { rounds: 9, warmups: 2 },
);
report({
  work: `Postgres appends from ${SESSIONS} sessions, against an INSERT each, on ${CONNECTIONS} connections`,
  value: times.inserts / times.store,
  atLeast: 3,
  detail: rates(times),
});

await Promise.all([store.close(), pool.end()]);
await server.close();
