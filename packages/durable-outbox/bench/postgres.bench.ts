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
const STORES = 16;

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
let plainLogs = 0;
function insertersOn(connections: pg.Pool, count: number): ((record: object) => Promise<unknown>)[] {
  return Array.from({ length: count }, () => {
    const id = plainLogs++;
    let seq = 0;
    const text = "INSERT INTO plain VALUES ($1, $2, $3)";
    return (record) => connections.query({ name: "insert", text, values: [id, ++seq, JSON.stringify(record)] });
  });
}
const inserters = insertersOn(pool, SESSIONS);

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

// As a fleet has it: each store commits alone, so only the server can put their flushes together.
const stores = await Promise.all(Array.from({ length: STORES }, () => openPostgresStore({ url: server.url })));
const ownLogs = await Promise.all(stores.map((each, n) => each.openLog(`worker-${n}`)));
const widePool = new pg.Pool({ connectionString: server.url, max: STORES });
const spread = await race(
  {
    store: () =>
      publish(
        ownLogs.map((log) => (record: object) => log.append(record)),
        4800,
      ),
    inserts: () => publish(insertersOn(widePool, STORES), 4800),
  },
  { rounds: 9, warmups: 2 },
);
report({
  work: `Postgres appends from ${STORES} stores, one at a time each, against an INSERT each`,
  value: spread.inserts / spread.store,
  atLeast: 0.7,
  detail: rates(spread),
});

await Promise.all([store, ...stores].map((each) => each.close()));
await Promise.all([pool.end(), widePool.end()]);
await server.close();
