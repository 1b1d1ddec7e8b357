import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { tempDir, until } from "@fairlead/testkit";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openDirectoryStore } from "../src/directory.ts";
import type { Store } from "../src/index.ts";
import { openPostgresStore } from "../src/postgres.ts";
import { openSqliteStore } from "../src/sqlite.ts";
import { numbers, runScript, source } from "./support/helpers.ts";

const OPENERS = { sqlite: "openSqliteStore", directory: "openDirectoryStore", postgres: "openPostgresStore" };
const countHeld = async (store: Store) => (await store.list()).filter(({ isHeld }) => isHeld).length;

/** Another process, which holds the logs "1" to "COUNT". */
async function startHolder(kind: keyof typeof OPENERS, options: object, count = 1) {
  const holder = runScript(`
    import { ${OPENERS[kind]} as open } from ${source(kind)};
    const store = await open(${JSON.stringify(options)});
    globalThis.logs = await Promise.all(Array.from({ length: ${count} }, (_, index) => store.openLog(String(index + 1))));
    console.log("holding");
    setInterval(() => store, 1000);`);
  await until(() => holder.lines.length > 0);
  return holder;
}

describe.each([
  ["sqlite", openSqliteStore, "-holders", 2000],
  ["directory", openDirectoryStore, "/.holders", 5],
] as const)("%s", (kind, open, suffix, count) => {
  test("a process holds its logs while frozen, and none once killed, and its one file is cleared away", async () => {
    const path = join(tempDir(), "store");
    const holder = await startHolder(kind, { path, durability: "process" }, count);
    const store = await open({ path });
    expect([await countHeld(store), readdirSync(path + suffix).length]).toEqual([count, 1]);
    if (kind === "sqlite") holder.child.kill("SIGSTOP");
    await expect(store.openLog("1", { takeOver: false })).rejects.toMatchObject({ code: "held" });
    await holder.kill();
    expect(await countHeld(store)).toBe(0);
    await store.openLog("1", { takeOver: false });
    await store.close();
    expect(readdirSync(path + suffix)).toEqual([]);
  });

  test("a holder is seen through a link to the store, and is not undone by a look from its own process", async () => {
    const [path, link] = [join(tempDir(), "store"), join(tempDir(), "link")];
    await using store = await open({ path });
    await store.openLog("a");
    symlinkSync(path, link);
    await using other = await open({ path: link });
    expect(await countHeld(other)).toBe(1);
    const { lines } = await runScript(`
      import { ${OPENERS[kind]} as open } from ${source(kind)};
      console.log((await (await open(${JSON.stringify({ path })})).stat("a")).isHeld);`).exited;
    expect(lines).toEqual(["true"]);
  });
});

describe.skipIf(!hasPostgres())("postgres", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  test("a killed process holds nothing, long before its lease is over", async () => {
    const storage = { url: server.url, schema: "killed", leaseMs: 3_600_000 };
    const holder = await startHolder("postgres", storage, 300);
    await using store = await openPostgresStore(storage);
    expect(await countHeld(store)).toBe(300);
    await holder.kill();
    await until(async () => (await countHeld(store)) === 0);
  });

  test("a silent process loses its logs with its lease, and on waking has those that nobody took", async () => {
    const storage = { url: server.url, schema: "silent" };
    const holder = await startHolder("postgres", { ...storage, leaseMs: 1000 }, 2);
    await using store = await openPostgresStore(storage);
    holder.child.kill("SIGSTOP");
    await until(async () => (await countHeld(store)) === 0);
    await (await store.openLog("1", { takeOver: false })).close();
    holder.child.kill("SIGCONT");
    await until(async () => (await store.stat("2"))?.isHeld);
    expect((await store.stat("1"))?.isHeld).toBe(false);
  });

  test("a restart of the server frees no log before the lease is over", async () => {
    const storage = { url: server.url, schema: "restarted" };
    const holder = await startHolder("postgres", storage);
    holder.child.kill("SIGSTOP");
    await server.restart("immediate");
    await using patient = await openPostgresStore({ ...storage, leaseMs: 3_600_000 });
    await expect(patient.openLog("1", { takeOver: false })).rejects.toMatchObject({ code: "held" });
    await using hasty = await openPostgresStore({ ...storage, leaseMs: 1000 });
    await until(async () => (await countHeld(hasty)) === 0);
    await holder.kill();
  });

  test("nor does a failover, which ends every connection of a server that has long been running", async () => {
    const storage = { url: await server.createDatabase() };
    const holder = await startHolder("postgres", storage);
    await using store = await openPostgresStore({ ...storage, leaseMs: 3_600_000 });
    await store.stat("1");
    holder.child.kill("SIGSTOP");
    const admin = new pg.Client(storage.url);
    await admin.connect();
    await admin
      .query(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
              WHERE datname = current_database() AND pid <> pg_backend_pid()`)
      .finally(() => admin.end());
    await expect(store.openLog("1", { takeOver: false })).rejects.toMatchObject({ code: "held" });
    await holder.kill();
  });

  test("after an outage a store holds its open logs again, and not one that it closed meanwhile", async () => {
    await using store = await openPostgresStore({ url: server.url, schema: "outage" });
    const [closed] = await Promise.all(numbers(2).map((n) => store.openLog(String(n))));
    await server.stop("immediate");
    await closed!.close();
    await server.start();
    await until(async () => (await store.stat("2"))?.isHeld && !(await store.stat("1"))?.isHeld);
    expect(await countHeld(store)).toBe(1);
  });
});
