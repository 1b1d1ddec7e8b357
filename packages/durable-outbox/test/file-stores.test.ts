import { spawnSync } from "node:child_process";
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { openPrivateDatabase } from "@fairlead/internals/sqlite-files";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { openDirectoryStore } from "../src/directory.ts";
import { openSqliteStore } from "../src/sqlite.ts";
import { numbers, records, runScript, source } from "./support/helpers.ts";

const BWRAP = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"];
const canMount = spawnSync("bwrap", [...BWRAP.slice(1), "true"]).status === 0;
const newPath = () => join(tempDir(), "state", "store");
const filesUnder = (dir: string) => readdirSync(dir, { recursive: true }).map((name) => join(dir, String(name)));
const bytesUnder = (dir: string) => filesUnder(dir).reduce((sum, path) => sum + statSync(path).size, 0);

describe.each([
  ["sqlite", openSqliteStore],
  ["directory", openDirectoryStore],
] as const)("%s", (kind, open) => {
  const prelude = (path: string) => `
    import { ${open.name} as openStore } from ${source(kind)};
    const open = (options) => openStore({ path: ${JSON.stringify(path)}, ...options });`;

  test("processes create and share one store at the same instant, with no warning", async () => {
    const path = newPath();
    const children = numbers(4).map((n) =>
      runScript(`${prelude(path)}
        console.log("ready");
        for await (const _ of process.stdin);
        const log = await (await open()).openLog("log-${n}");
        for (let n = 1; n <= 25; n++) await log.append(n);`),
    );
    await until(() => children.every(({ lines }) => lines.length > 0));
    for (const { child } of children) child.stdin.end();
    for (const { exited } of children) expect(await exited).toMatchObject({ status: 0, stderr: "" });
    await using store = await open({ path });
    for (const n of numbers(4)) expect(await records(store, `log-${n}`)).toEqual(numbers(25));
  });

  test("a SIGKILL loses nothing acknowledged and splits no batch from its cursor", async () => {
    const path = newPath();
    await using store = await open({ path });
    for (const round of numbers(4)) {
      const writer = runScript(`${prelude(path)}
        const log = await (await open()).openLog("a");
        for (;;) console.log(await log.appendAll([log.head + 1, log.head + 2], { cursor: log.head + 2 }));`);
      await until(() => writer.lines.length > round);
      const { lines } = await writer.kill();
      const { head, cursor } = (await store.stat("a"))!;
      expect(head).toBeGreaterThanOrEqual(Number(lines.at(-1)));
      expect([cursor, await records(store, "a")]).toEqual([head, numbers(head)]);
    }
  });

  test("a follower keeps its process alive until another process appends", async () => {
    const path = newPath();
    await using store = await open({ path });
    const log = await store.openLog("a");
    await log.append("first");
    const follower = runScript(`${prelude(path)}
      for await (const { record } of (await open()).read("a", { follow: true, limit: 2 })) console.log(record);`);
    await until(() => follower.lines.length === 1);
    await log.append("second");
    expect(await follower.exited).toMatchObject({ status: 0, lines: ["first", "second"] });
  });

  test("files are private, and deleting a log frees them", async () => {
    const path = newPath();
    await using store = await open({ path });
    await (await store.openLog("a")).appendAll(Array(20).fill("x".repeat(100_000)));
    for (const file of [dirname(path), ...filesUnder(dirname(path))]) expect(statSync(file).mode & 0o077).toBe(0);
    expect(bytesUnder(dirname(path))).toBeGreaterThan(2_000_000);
    await store.delete("a");
    expect(bytesUnder(dirname(path))).toBeLessThan(100_000);
  });

  test.skipIf(!canMount)("a full disk is reported, loses nothing, and can be recovered from", async () => {
    const dir = tempDir();
    const { exited } = runScript(
      `${prelude(join(dir, "store"))}
      import { rmSync, writeFileSync } from "node:fs";
      writeFileSync("${dir}/ballast", Buffer.alloc(300_000));
      const store = await open();
      const log = await store.openLog("a");
      let acknowledged = 0;
      try {
        for (;;) acknowledged = await log.append("x".repeat(20_000));
      } catch (error) {
        console.log(error.code);
      }
      rmSync("${dir}/ballast");
      console.log(await log.append(1).catch((error) => error.code));
      const kept = (await Array.fromAsync(store.read("a"))).length;
      console.log(acknowledged > 5 && kept === acknowledged, (await (await store.openLog("a")).append(1)) - kept);`,
      [...BWRAP, "--size", "1000000", "--tmpfs", dir],
    );
    expect(await exited).toMatchObject({ stderr: "", lines: ["disk_full", "disk_full", "true 1"] });
  });

  test.each(["new", "existing"])("a read-only folder is reported for a %s store", async (age) => {
    const path = newPath();
    mkdirSync(dirname(path));
    if (age === "existing") await (await open({ path })).close();
    const paths = [dirname(path), ...filesUnder(dirname(path))];
    for (const each of [dirname(dirname(path)), ...paths]) chmodSync(each, 0o555);
    const { lines } = await runScript(`${prelude(path)}
      if (process.getuid() === 0) process.setuid("nobody");
      await open().then((store) => store.openLog("a")).catch((error) => console.log(error.code));`).exited;
    for (const each of [dirname(dirname(path)), ...paths]) chmodSync(each, 0o700);
    expect(lines).toEqual(["read_only"]);
  });

  async function countSyncs(options: object, appends: string) {
    const [path, trace] = [newPath(), join(tempDir(), "trace")];
    const script = `${prelude(path)}
      const log = await (await open(${JSON.stringify(options)})).openLog("a");
      process.kill(process.pid, 0);
      ${appends};
      process.kill(process.pid, 0);`;
    await runScript(script, ["strace", "-o", trace, "-e", "trace=fsync,fdatasync,kill"]).exited;
    return readFileSync(trace, "utf8").split("kill(")[1]!.split("sync(").length - 1;
  }

  test.skipIf(!hasProgram("strace"))("appends are still synced once another log has been let go", async () => {
    const appends = `const store = await open();
      const [gone, kept] = [await store.openLog("b"), await store.openLog("c")];
      await gone.close();
      for (let n = 0; n < 30; n++) await kept.append(n)`;
    expect(await countSyncs({}, appends)).toBeGreaterThanOrEqual(30);
  });

  test.skipIf(!hasProgram("strace"))("every append is synced before it resolves", async () => {
    const lone = "for (let n = 0; n < 20; n++) await log.append(n)";
    // The directory store syncs the frame, `head`, and the folder of each.
    expect(await countSyncs({}, lone)).toBe(kind === "sqlite" ? 20 : 80);
    if (kind !== "sqlite") return;
    expect(await countSyncs({}, "await Promise.all(Array.from({ length: 64 }, () => log.append(1)))")).toBe(1);
    expect(await countSyncs({ durability: "process" }, lone)).toBe(0);
  });
});

describe("a SQLite file", () => {
  async function written() {
    const path = newPath();
    await using store = await openSqliteStore({ path });
    await (await store.openLog("a")).appendAll(numbers(200).map((n) => `record ${n} `.padEnd(200, ".")));
    return path;
  }

  function exec(path: string, sql: string) {
    const db = openPrivateDatabase(path);
    db.exec(sql);
    db.close();
  }

  test.each([
    ["of a newer format", "newer_format", (path) => exec(path, "PRAGMA user_version = 2")],
    ["of another program", "damaged", (path) => exec(path, "PRAGMA application_id = 0")],
    ["that is no database", "damaged", (path) => writeFileSync(path, "notes ".repeat(500))],
    ["that is cut short", "damaged", (path) => truncateSync(path, 30_000)],
  ])("%s is refused and left as it is", async (_name, code, spoil) => {
    const path = await written();
    spoil(path);
    const before = readFileSync(path);
    await expect(openSqliteStore({ path })).rejects.toMatchObject({ code, message: expect.stringContaining(path) });
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  test("with a changed byte is read up to that record, and on from the next", async () => {
    const path = await written();
    const bytes = readFileSync(path);
    bytes.write("R", bytes.lastIndexOf("record 150 "));
    writeFileSync(path, bytes);
    await using store = await openSqliteStore({ path });
    await expect(records(store, "a")).rejects.toThrow('Record 150 of the log "a" is missing or damaged');
    expect(await records(store, "a", { limit: 149 })).toHaveLength(149);
    expect(await records(store, "a", { after: 150 })).toHaveLength(50);
  });

  test("notices commits that damage to its write-ahead log took, until that is accepted", async () => {
    const [live, path] = [newPath(), newPath()];
    await using writer = await openSqliteStore({ path: live });
    await (await writer.openLog("spared")).append(1);
    const log = await writer.openLog("a");
    for (const n of numbers(9)) await log.append(`record ${n}`);
    // What a kill would leave.
    cpSync(dirname(live), dirname(path), { recursive: true });
    const wal = readFileSync(`${path}-wal`);
    wal.write("R", wal.indexOf("record 6"));
    writeFileSync(`${path}-wal`, wal);

    await (await openSqliteStore({ path })).close();
    await using store = await openSqliteStore({ path });
    await expect(store.openLog("a")).rejects.toMatchObject({
      code: "damaged",
      message: expect.stringContaining('lost the last 4 of the 9 records of "a"'),
    });
    expect([(await records(store, "a")).length, (await store.openLog("spared")).head]).toEqual([5, 1]);
    rmSync(`${path}-heads`);
    expect((await store.openLog("a")).head).toBe(5);
  });

  test("that is deleted and made anew has lost nothing", async () => {
    const path = await written();
    rmSync(path);
    await using store = await openSqliteStore({ path });
    expect((await store.openLog("a")).head).toBe(0);
  });

  test.skipIf(!canMount)("with a reserve frees a full disk, whoever filled it", async () => {
    const dir = tempDir();
    const { exited } = runScript(
      `import { openSqliteStore } from ${source("sqlite")};
      import { appendFileSync, statfsSync } from "node:fs";
      const open = () => openSqliteStore({ path: "${dir}/store", reserveBytes: 2 ** 22 });
      const fill = async (step) => { try { for (;;) await step(); } catch {} };
      const text = "x".repeat(50_000);
      let store = await open();
      for (const name of ["old", "kept"]) await (await store.openLog(name)).appendAll(Array(40).fill(text));
      await store.close();
      for (const name of ["old", "endless"]) {
        if (name === "endless") {
          store = await open();
          const log = await store.openLog(name);
          await fill(() => log.append(text));
          await store.close();
        }
        await fill(() => appendFileSync("${dir}/other", Buffer.alloc(4096)));
        store = await open();
        const deleted = await store.delete(name);
        const kept = await Array.fromAsync(store.read("kept"));
        await store.close();
        const { bavail, bsize } = statfsSync("${dir}");
        console.log(deleted, kept.length, bavail * bsize > 1_500_000);
      }`,
      [...BWRAP, "--size", "10000000", "--tmpfs", dir],
    );
    expect(await exited).toMatchObject({ stderr: "", lines: ["true 40 true", "true 40 true"] });
  });

  test.skipIf(!canMount)("on a read-only file system names that cause", async () => {
    const path = await written();
    const { exited } = runScript(
      `import { openSqliteStore } from ${source("sqlite")};
      await openSqliteStore({ path: "${path}" }).catch((error) => console.log(error.code, error.message));`,
      [...BWRAP, "--ro-bind", dirname(path), dirname(path)],
    );
    expect((await exited).lines).toEqual([expect.stringMatching(/^read_only .* read-only folder \(EROFS\)/)]);
  });

  test("that another process keeps locked is waited for, up to a limit", async () => {
    const path = await written();
    await using patient = await openSqliteStore({ path });
    await using hasty = await openSqliteStore({ path, lockTimeoutMs: 20 });
    const log = await patient.openLog("a");
    const db = openPrivateDatabase(path);
    db.exec("BEGIN IMMEDIATE");
    const appended = log.append("late");
    await expect(hasty.openLog("b")).rejects.toMatchObject({ code: "locked" });
    db.close();
    expect(await appended).toBe(201);
  });

  test("lists old logs that lie behind thousands of others", async () => {
    await using store = await openSqliteStore({ path: newPath(), durability: "process" });
    for (const name of ["old/2", "old/1", ...numbers(2100).map(String), "old/3"]) await store.openLog(name);
    expect(await store.list({ prefix: "old/", limit: 2 })).toMatchObject([{ name: "old/3" }, { name: "old/1" }]);
  });

  test("takes little more room than its 4 KiB records", async () => {
    const path = newPath();
    const store = await openSqliteStore({ path });
    const log = await store.openLog("a");
    for (const n of numbers(200)) await Promise.all([log.append({ n }), log.append("x".repeat(4096))]);
    await store.close();
    expect(bytesUnder(dirname(path))).toBeLessThan(200 * 4096 * 1.4);
  });
});

describe("a log's folder", () => {
  test("ignores a batch that a crash cut off before head", async () => {
    const path = newPath();
    await using store = await openDirectoryStore({ path });
    const log = await store.openLog("a");
    await log.appendAll(["kept"], { cursor: 1 });
    await log.appendAll(["cut", "off"], { cursor: 3 });
    writeFileSync(join(path, "a/head"), "1\n");
    await (await store.openLog("a")).appendAll(["new", "ones"]);
    expect([(await store.stat("a"))?.cursor, await records(store, "a")]).toEqual([1, ["kept", "new", "ones"]]);
  });

  test("reports a missing frame and a newer format, and can still be deleted", async () => {
    const path = newPath();
    await using store = await openDirectoryStore({ path });
    await (await store.openLog("a")).appendAll([1, 2, 3]);
    rmSync(join(path, "a/frames/00000000000000000002.json"));
    await expect(records(store, "a")).rejects.toMatchObject({ code: "damaged" });
    writeFileSync(join(path, "a/.state.json"), '{"format":2}');
    await expect(store.openLog("a")).rejects.toMatchObject({ code: "newer_format" });
    expect(await store.delete("a")).toBe(true);
  });
});
