import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { TLSSocket } from "node:tls";
import { inspect, promisify } from "node:util";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { storeContract } from "../src/contract.ts";
import { abortOf } from "../src/contract/support.ts";
import type { Log } from "../src/index.ts";
import { openPostgresStore } from "../src/postgres.ts";
import { numbers, records, runScript, source } from "./support/helpers.ts";

describe.skipIf(!hasPostgres())("postgres", () => {
  let server: Postgres;
  let schemas = 0;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.close());

  const newStorage = () => ({ url: server.url, schema: `s${++schemas}` });

  async function sql(text: string) {
    const client = new pg.Client(server.url);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }

  test("a server that is read-only for a while, as in a failover, is waited for", async () => {
    const url = await server.createDatabase();
    const name = new URL(url).pathname.slice(1);
    await using store = await openPostgresStore({ url });
    await using hasty = await openPostgresStore({ url, retryForMs: 500 });
    await using log = await store.openLog("a");
    await sql(`ALTER DATABASE ${name} SET default_transaction_read_only = on`);
    await sql(`SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '${name}'`);
    const appended = log.append("kept");
    await until(() => hasty.openLog("b").catch((error: Error) => error.message.includes("is read-only")));
    await sql(`ALTER DATABASE ${name} RESET default_transaction_read_only`);
    expect(await appended).toBe(1);
  });

  test.skipIf(!hasProgram("openssl"))(
    "TLS is used where there is any, and sslrootcert=system trusts only the system's roots",
    async () => {
      const [cert, key] = ["cert", "key"].map((name) => join(tempDir(), name)) as [string, string];
      const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
      const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
      execFileSync("openssl", ["req", "-x509", ...newKey, ...subject, "-out", cert], { stdio: "ignore" });
      const { port } = new URL(server.url);
      // Says yes to the request for TLS, and passes on what it decrypts.
      const front = createServer((near) =>
        near.once("data", () => {
          near.write("S");
          const secure = new TLSSocket(near, { isServer: true, cert: readFileSync(cert), key: readFileSync(key) });
          pipeline(secure, connect(Number(port), "127.0.0.1"), secure, () => {});
        }),
      );
      await once(front.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void front.close());
      const address = `localhost:${(front.address() as { port: number }).port}`;
      const url = `${server.url.replace(`127.0.0.1:${port}`, address)}?sslmode=verify-full&sslrootcert=system`;
      // The front takes nothing but TLS, and the server behind it has none.
      for (const place of [url.replace(/\?.*/, ""), server.url])
        for (const query of ["", "?sslmode=prefer"]) await (await openPostgresStore({ url: place + query })).close();
      await expect(openPostgresStore({ url: `${server.url}?sslmode=verify-full` })).rejects.toThrow(/not support SSL/);
      await expect(openPostgresStore({ url })).rejects.toThrow(/self.signed certificate/);
      const script = `const { openPostgresStore } = await import(process.argv[1]);
      await (await openPostgresStore({ url: process.argv[2] })).close(); console.log("opened")`;
      const args = ["--input-type=module", "-e", script, join(import.meta.dirname, "../dist/postgres.js"), url];
      const { stdout } = await promisify(execFile)(process.execPath, args, { env: { SSL_CERT_FILE: cert } });
      expect(stdout).toBe("opened\n");
    },
  );

  /** A proxy to the server that can lose the reply to a query, by a reset or by silence. */
  async function lossyProxy() {
    const sockets = new Set<Socket>();
    const proxy = { url: "", loseReplyTo: "", isSilent: false, lost: 0 };
    const listener = createServer((near) => {
      const far = connect(Number(new URL(server.url).port), "127.0.0.1");
      let isLosing = false;
      for (const socket of [near, far]) {
        sockets.add(socket);
        socket.on("error", () => {}).on("close", () => [near, far].map((each) => each.destroy()));
      }
      near.on("data", (bytes) => {
        if (proxy.loseReplyTo && bytes.includes(proxy.loseReplyTo)) [isLosing, proxy.loseReplyTo] = [true, ""];
        far.write(bytes);
      });
      far.on("data", (bytes) => {
        if (!isLosing) return near.write(bytes);
        // "Ready for query": the transaction has committed.
        if (!bytes.includes("Z\0\0\0\x05I")) return;
        proxy.lost++;
        if (!proxy.isSilent) near.destroy();
      });
    }).listen(0, "127.0.0.1");
    await once(listener, "listening");
    onTestFinished(() => {
      listener.close();
      for (const socket of sockets) socket.destroy();
    });
    proxy.url = server.url.replace(/:\d+\//, `:${(listener.address() as { port: number }).port}/`);
    return proxy;
  }

  for (const { name, run } of storeContract) {
    test(name, () => {
      const storage = newStorage();
      return run(() => openPostgresStore(storage));
    });
  }

  test.each([false, true])("a commit whose reply was lost lands once (silently: %s)", async (isSilent) => {
    const proxy = await lossyProxy();
    const queryTimeoutMs = isSilent ? 2000 : undefined;
    await using store = await openPostgresStore({ ...newStorage(), url: proxy.url, queryTimeoutMs });
    const log = await store.openLog("a");
    Object.assign(proxy, { loseReplyTo: "unlucky", isSilent });
    expect([await log.append("unlucky"), await log.append("next"), proxy.lost]).toEqual([1, 2, 1]);
    expect(await records(store, "a")).toEqual(["unlucky", "next"]);
  });

  /** One for each statement that commits. Each finds two logs that hold one record, and writes the word "unlucky". */
  const COMMITS: [string, (a: Log, b: Log) => Promise<unknown>, { records: unknown[]; cursor?: unknown }][] = [
    ["one record", (a) => a.appendAll(["unlucky"], { cursor: 7 }), { records: [1, "unlucky"], cursor: 7 }],
    ["several records", (a) => a.appendAll(["unlucky", "a\nb", ""]), { records: [1, "unlucky", "a\nb", ""] }],
    ["only a cursor", (a) => a.appendAll([], { cursor: "unlucky" }), { records: [1], cursor: "unlucky" }],
    ["two logs", (a, b) => Promise.all([a.append("unlucky"), b.append(2)]), { records: [1, "unlucky"] }],
    ["a trim", (a) => Promise.all([a.append("unlucky"), a.trim(1)]), { records: ["unlucky"] }],
  ];

  describe.each(COMMITS)("a commit of %s", (_name, commit, expected) => {
    async function twoLogs(storage: ReturnType<typeof newStorage>) {
      const store = await openPostgresStore(storage);
      onTestFinished(() => store.close());
      const logs = [await store.openLog("a"), await store.openLog("b")] as const;
      for (const log of logs) await log.append(1);
      const stored = async () => ({ records: await records(store, "a"), cursor: (await store.stat("a"))?.cursor });
      return { logs, stored };
    }

    test("lands once if its reply is lost", async () => {
      const proxy = await lossyProxy();
      const { logs, stored } = await twoLogs({ ...newStorage(), url: proxy.url });
      proxy.loseReplyTo = "unlucky";
      await commit(...logs);
      await logs[0].append("next");
      expect([proxy.lost, await stored()]).toEqual([1, { ...expected, records: [...expected.records, "next"] }]);
    });

    test("is refused once the log has another writer, even if nobody said so", async () => {
      holdPolls();
      const storage = newStorage();
      const { logs, stored } = await twoLogs(storage);
      await sql(`UPDATE ${storage.schema}.logs SET writer = 'another' WHERE name = 'a'`);
      await expect(commit(...logs)).rejects.toMatchObject({ code: "fenced" });
      expect(await stored()).toEqual({ records: [1] });
    });

    test("waits for the disk where synchronous_commit is off", async () => {
      const { url, schema } = newStorage();
      const { logs, stored } = await twoLogs({ url: `${url}?options=-c%20synchronous_commit%3Doff`, schema });
      // A deferred trigger sees the setting as it is when the transaction commits.
      await sql(`SET search_path = ${schema};
        CREATE TABLE seen (by_default text, at_commit text);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          INSERT INTO ${schema}.seen SELECT reset_val, setting FROM pg_settings WHERE name = 'synchronous_commit';
          RETURN NULL;
        END $$;
        CREATE CONSTRAINT TRIGGER note AFTER UPDATE ON logs INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()`);
      await commit(...logs);
      expect(await sql(`SELECT DISTINCT * FROM ${schema}.seen`)).toEqual([{ by_default: "off", at_commit: "on" }]);
      expect(await stored()).toEqual(expected);
    });
  });

  test("writers and followers ride out a crash of the server", async () => {
    const storage = newStorage();
    await using store = await openPostgresStore(storage);
    await using other = await openPostgresStore(storage);
    const followed = records(other, "a", { follow: true, limit: 300 });
    const [log, idle] = [await store.openLog("a"), await other.openLog("b")];
    let restarted;
    for (const n of numbers(300)) {
      if (n === 20) restarted = server.restart("immediate");
      if (n === 290) await restarted;
      expect(await log.append(n)).toBe(n);
    }
    expect(await followed).toEqual(numbers(300));
    await store.openLog("b");
    await expect(abortOf(idle.signal)).rejects.toMatchObject({ code: "fenced" });
  });

  /** The store then polls only when the test lets time pass. */
  function holdPolls() {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
  }

  /** Resolves once a follower of the log "a" has read its first record, and is being notified. It reads three. */
  async function followOn(storage: ReturnType<typeof newStorage>) {
    const store = await openPostgresStore(storage);
    onTestFinished(() => store.close());
    const seen: unknown[] = [];
    const followed = (async () => {
      for await (const { record } of store.read("a", { follow: true, limit: 3 })) seen.push(record);
      return seen;
    })();
    const listening = `SELECT FROM pg_stat_activity WHERE query = 'LISTEN "${storage.schema}_records"' AND state = 'idle'`;
    while ((await sql(listening)).length === 0 || seen.length === 0);
    return { followed };
  }

  test("a writer that closes at once has still announced its last append", async () => {
    holdPolls();
    const storage = newStorage();
    const store = await openPostgresStore(storage);
    const log = await store.openLog("a");
    await log.append(1);
    const { followed } = await followOn(storage);
    await log.append(2);
    await log.append(3);
    await store.close();
    expect(await followed).toEqual([1, 2, 3]);
  });

  test("a busy writer announces at most about ten times a second", async () => {
    const storage = newStorage();
    await using store = await openPostgresStore(storage);
    const log = await store.openLog("a");
    const listener = new pg.Client(server.url);
    await listener.connect();
    onTestFinished(() => listener.end());
    let announced = 0;
    listener.on("notification", ({ payload }) => (announced += payload === "a" ? 1 : 0));
    await listener.query(`LISTEN "${storage.schema}_records"`);

    const start = performance.now();
    while (performance.now() - start < 700) await log.append("busy");
    await store.close();
    const elapsedMs = performance.now() - start;
    await until(() => announced > 0);
    await listener.query("SELECT");
    // The first four pauses are shorter, and closing ends the last one. A slow machine only lowers the count.
    expect(announced).toBeLessThanOrEqual(6 + elapsedMs / 100);
  });

  test("a follower finds records whose writer died before it could announce them", async () => {
    holdPolls();
    const storage = newStorage();
    {
      await using store = await openPostgresStore(storage);
      await (await store.openLog("a")).append(1);
    }
    const { followed } = await followOn(storage);
    await sql(`INSERT INTO ${storage.schema}.records SELECT id, n, n FROM ${storage.schema}.logs, generate_series(2, 3) n;
      UPDATE ${storage.schema}.logs SET head = 3`);
    vi.advanceTimersByTime(5000);
    expect(await followed).toEqual([1, 2, 3]);
  });

  test("a follower catches up on what was appended while it was not listening", async () => {
    holdPolls();
    const storage = newStorage();
    await using store = await openPostgresStore(storage);
    await using other = await openPostgresStore(storage);
    const log = await store.openLog("a");
    const followed = records(other, "a", { follow: true, limit: 1 });
    const drop = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query = 'LISTEN "${storage.schema}_records"'`;
    while ((await sql(drop)).length === 0);
    await log.append("missed");
    expect(await followed).toEqual(["missed"]);
  });

  test("an outage that lasts ends the writer, and no error holds the password", async () => {
    const storage = newStorage();
    await using store = await openPostgresStore({ ...storage, retryForMs: 50 });
    const log = await store.openLog("a");
    const failureOf = (url: string) => openPostgresStore({ url }).catch((error) => error);
    const errors = [await failureOf(server.url.replace("@", "x@")), await failureOf(server.url.replace("@", "/@["))];
    await server.stop();
    errors.push(await log.append(1).catch((error) => error), await failureOf(server.url));
    await server.start();
    expect(errors.map((error) => error.code)).toEqual([
      "storage_failed",
      "invalid_option",
      "unavailable",
      "unavailable",
    ]);
    expect(inspect(errors, { depth: 9 })).not.toContain(new URL(server.url).password);
    await expect(log.append(2)).rejects.toMatchObject({ code: "unavailable" });
  });

  test("many stores may set up one database at once, and a newer format is refused", async () => {
    const url = await server.createDatabase();
    const stores = await Promise.all(numbers(8).map(() => openPostgresStore({ url })));
    await Promise.all(stores.map((store) => store.close()));

    const storage = newStorage();
    await (await openPostgresStore(storage)).close();
    await sql(`INSERT INTO ${storage.schema}.migrations VALUES (2)`);
    await expect(openPostgresStore(storage)).rejects.toMatchObject({ code: "newer_format" });
    await expect(openPostgresStore({ url, schema: 'a"b' })).rejects.toThrow(/schema must/);
  });

  test("a few connections and commits serve many logs, and closing leaves none", async () => {
    const { url, schema } = newStorage();
    const store = await openPostgresStore({ url: `${url}?application_name=${schema}`, schema, maxConnections: 2 });
    const logs = await Promise.all(numbers(200).map((n) => store.openLog(`log-${n}`)));
    await Promise.all(logs.map((log) => log.append(1)));
    const connections = () => sql(`SELECT FROM pg_stat_activity WHERE application_name = '${schema}'`);
    expect((await connections()).length).toBeLessThanOrEqual(3);
    expect(await sql(`SELECT DISTINCT xmin::text FROM ${schema}.records`)).toHaveLength(1);
    await store.close();
    await until(async () => (await connections()).length === 0);
  });

  test("a missing row is reported, and trimming and deleting remove rows", async () => {
    const storage = newStorage();
    await using store = await openPostgresStore(storage);
    const log = await store.openLog("a");
    await log.appendAll(numbers(5));
    await log.trim(1);
    await sql(`DELETE FROM ${storage.schema}.records WHERE seq = 4`);
    await expect(records(store, "a")).rejects.toMatchObject({
      code: "damaged",
      message: expect.stringContaining("Record 4"),
    });
    expect(await sql(`SELECT FROM ${storage.schema}.records`)).toHaveLength(3);
    await store.delete("a");
    expect(await sql(`SELECT FROM ${storage.schema}.records`)).toHaveLength(0);
  });

  test("a store that is left open does not keep its process alive", async () => {
    const { exited } = runScript(`
      import { openPostgresStore } from ${source("postgres")};
      const store = await openPostgresStore({ url: "${server.url}", schema: "left_open" });
      console.log(await (await store.openLog("a")).append(1));`);
    expect(await exited).toEqual({ status: 0, lines: ["1"], stderr: "" });
  });
});
