// The SQLite store on the checkout's disk, with 200-byte records and every commit synced. Contenders take turns, and
// the medians of their times per record are compared. The floor is bare `node:sqlite` with the same keys and syncs, which
// a slow disk slows as much as the store. It is handed its batches ready made, and checks and fences nothing.
// Replays read from a warm page cache and parse every record.
import { fdatasyncSync, mkdtempSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { race, report, scratchDir } from "@fairlead/bench";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { publish, rates, smallRecord } from "./workload.ts";

const dir = scratchDir();
const ROUNDS = { rounds: 15, warmups: 3 };
const PUBLISHERS = 64;
const APPENDS = 6400;
const REPLAYED = 20_000;

/** Gives milliseconds for each record. `append` commits 64 records at a time, spread over `logs` ranges of keys. */
function bareSqlite(): { append(logs: number): number; replay(): number } {
  const db = new DatabaseSync(join(mkdtempSync(join(dir, "bare-")), "bare.db"));
  db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  db.exec("CREATE TABLE records (key INTEGER PRIMARY KEY, body TEXT)");
  const insert = db.prepare("INSERT INTO records VALUES (?, ?)");
  const select = db.prepare("SELECT body FROM records WHERE key > ? ORDER BY key LIMIT 500");
  let seq = 0;
  return {
    append(logs) {
      const start = performance.now();
      for (let commit = 0; commit < APPENDS / PUBLISHERS; commit++) {
        db.exec("BEGIN IMMEDIATE");
        for (let n = 0; n < PUBLISHERS; n++) insert.run((n % logs) * 2 ** 36 + ++seq, JSON.stringify(smallRecord(n)));
        db.exec("COMMIT");
      }
      return (performance.now() - start) / APPENDS;
    },
    replay() {
      const start = performance.now();
      let count = 0;
      while (count < REPLAYED)
        for (const { body } of select.all(count)) {
          JSON.parse(String(body));
          count++;
        }
      return (performance.now() - start) / count;
    },
  };
}

const [bareOneLog, bareOwnLogs] = [bareSqlite(), bareSqlite()];
await appends();
await replay();

async function appends(): Promise<void> {
  const store = await openSqliteStore({ path: join(dir, "appends.db") });
  const log = await store.openLog("shared");
  const append = (record: object): Promise<number> => log.append(record);
  const logs = await Promise.all(Array.from({ length: PUBLISHERS }, (_, n) => store.openLog(`own-${n}`)));
  const toOneLog = logs.map(() => append);
  const toOwnLogs = logs.map((own) => (record: object) => own.append(record));
  const many = await race(
    {
      oneLog: () => publish(toOneLog, APPENDS),
      ownLogs: () => publish(toOwnLogs, APPENDS),
      bareOneLog: () => bareOneLog.append(1),
      bareOwnLogs: () => bareOwnLogs.append(PUBLISHERS),
    },
    ROUNDS,
  );
  report({
    work: "Synced appends, 64 publishers on one log, against bare SQLite",
    value: many.bareOneLog / many.oneLog,
    atLeast: 0.5,
    detail: rates({ store: many.oneLog, bare: many.bareOneLog }),
  });
  report({
    work: "The same on a log each, against bare SQLite",
    value: many.bareOwnLogs / many.ownLogs,
    atLeast: 0.5,
    detail: rates({ store: many.ownLogs, bare: many.bareOwnLogs }),
  });

  const fd = openSync(join(dir, "bare"), "a");
  const bare = async (record: object): Promise<void> => {
    writeSync(fd, `${JSON.stringify(record)}\n`);
    fdatasyncSync(fd);
  };
  const lone = await race({ store: () => publish([append], 300), bare: () => publish([bare], 300) }, ROUNDS);
  report({
    work: "Synced appends, one publisher, against write and fdatasync",
    value: lone.bare / lone.store,
    atLeast: 0.35,
    detail: rates(lone),
  });
  await store.close();
}

async function replay(): Promise<void> {
  const path = join(dir, "replay.db");
  const store = await openSqliteStore({ path });
  const log = await store.openLog("long");
  const batch = Array.from({ length: 10_000 }, (_, n) => smallRecord(n));
  while (log.head < 100_000) await log.appendAll(batch);
  const read = async (): Promise<number> => {
    const start = performance.now();
    let count = 0;
    for await (const { seq } of store.read("long", { limit: REPLAYED })) count = seq;
    return (performance.now() - start) / count;
  };
  const times = await race({ store: read, bare: bareOneLog.replay }, ROUNDS);
  report({
    work: "Replay, against bare SQLite",
    value: times.bare / times.store,
    atLeast: 0.5,
    detail: rates(times),
  });
  await store.close();
}
