// The SQLite store on the checkout's disk, with 200-byte records and every commit synced. Contenders take turns, and
// the medians of their times per record are compared. The floor is bare `node:sqlite` with the same keys and syncs, which
// a slow disk slows as much as the store. It is handed its batches ready made, and checks and fences nothing.
// "Files" writes a file for each record and renames it and a head file into place, with no sync. Its cost swings with
// the disk, so no target rests on it. Replays read from a warm page cache and parse every record.
// Memory is taken in a fresh process whose young generation is capped, since V8 otherwise grows it by tens of MiB.
import { execFileSync } from "node:child_process";
import { fdatasyncSync, mkdtempSync, openSync, readFileSync, renameSync, writeFileSync, writeSync } from "node:fs";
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

function fileOutbox(): { append(record: object): Promise<void>; replay(): number } {
  const folder = mkdtempSync(join(dir, "files-"));
  let head = 0;
  const replace = (name: string, text: string): void => {
    writeFileSync(`${folder}/.${name}`, text);
    renameSync(`${folder}/.${name}`, `${folder}/${name}`);
  };
  return {
    async append(record) {
      replace(`${++head}.json`, `${JSON.stringify(record)}\n`);
      replace("head", `${head}\n`);
    },
    replay() {
      const start = performance.now();
      for (let seq = 1; seq <= head; seq++) JSON.parse(readFileSync(`${folder}/${seq}.json`, "utf8"));
      return (performance.now() - start) / head;
    },
  };
}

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
const files = fileOutbox();
await appends();
await replay();
await listing();

async function appends(): Promise<void> {
  const store = await openSqliteStore({ path: join(dir, "appends.db") });
  const log = await store.openLog("shared");
  const append = (record: object): Promise<number> => log.append(record);
  const logs = await Promise.all(Array.from({ length: PUBLISHERS }, (_, n) => store.openLog(`own-${n}`)));
  const toOneLog = logs.map(() => append);
  const toOwnLogs = logs.map((own) => (record: object) => own.append(record));
  const many = await race(
    {
      files: () => publish([files.append], 640),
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
    detail: rates({ store: many.oneLog, bare: many.bareOneLog, files: many.files }),
  });
  report({
    work: "The same on a log each, against bare SQLite",
    value: many.bareOwnLogs / many.ownLogs,
    atLeast: 0.5,
    detail: rates({ store: many.ownLogs, bare: many.bareOwnLogs }),
  });
  report({
    work: "A log each, against one log",
    value: many.oneLog / many.ownLogs,
    atLeast: 0.5,
    detail: `bare SQLite: ${(many.bareOneLog / many.bareOwnLogs).toFixed(2)}×`,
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
  while (log.head < 1_000_000) await log.appendAll(batch);
  const read = async (): Promise<number> => {
    const start = performance.now();
    let count = 0;
    for await (const { seq } of store.read("long", { limit: REPLAYED })) count = seq;
    return (performance.now() - start) / count;
  };
  const times = await race({ store: read, bare: bareOneLog.replay, files: files.replay }, ROUNDS);
  report({
    work: "Replay, against bare SQLite",
    value: times.bare / times.store,
    atLeast: 0.5,
    detail: rates(times),
  });
  await store.close();

  const peakMiB = (limit: number): number => {
    const script = `
      import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
      const store = await openSqliteStore({ path: process.argv[1] });
      let peak = 0;
      for await (const { seq } of store.read("long", { limit: ${limit} })) {
        if (seq % 1000 === 0) peak = Math.max(peak, process.memoryUsage.rss());
      }
      console.log(peak / 2 ** 20);`;
    const options = { cwd: import.meta.dirname, encoding: "utf8" } as const;
    return Number(
      execFileSync(process.execPath, ["--max-semi-space-size=4", "--input-type=module", "-e", script, path], options),
    );
  };
  const [tenth, all] = [peakMiB(100_000), peakMiB(1_000_000)];
  report({
    work: "Peak resident memory replaying 1,000,000 records, against 100,000",
    value: all / tenth,
    atMost: 1.25,
    detail: `${all.toFixed(0)} MiB, ${tenth.toFixed(0)} MiB`,
  });
}

async function listing(): Promise<void> {
  const listerOf = async (count: number): Promise<() => Promise<void>> => {
    const store = await openSqliteStore({ path: join(dir, `list-${count}.db`), durability: "process" });
    for (let n = 0; n < count; n++) await (await store.openLog(`runs/${n}`)).close();
    process.once("beforeExit", () => void store.close());
    return async () => {
      for (let n = 0; n < 100; n++) await store.list({ prefix: "runs/", limit: 20 });
    };
  };
  const times = await race({ "1,000 logs": await listerOf(1000), "100,000 logs": await listerOf(100_000) });
  report({
    work: "Listing the newest 20 of 100,000 logs, against of 1,000 (100 times)",
    value: times["100,000 logs"] / times["1,000 logs"],
    atMost: 2,
    detail: times,
  });
}
