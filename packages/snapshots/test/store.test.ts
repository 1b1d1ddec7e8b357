import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { hasProgram } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { hashOf, pack } from "../src/store/objects.ts";
import { bytesOf, place } from "./support/place.ts";
import { describeTree } from "./support/trees.ts";

function tamper(path: string, sql: string) {
  const db = new DatabaseSync(join(path, "snapshots.db"));
  db.exec(sql);
  db.close();
}

test("a snapshot lives while it has an owner, and its space is then given back", async () => {
  const { snapshots, path, write } = await place();
  const large = randomBytes(2_500_000);
  write({ large });
  const { id } = await snapshots.take({ owner: "a" });
  await snapshots.keep("b", [id]);
  expect(await snapshots.owners()).toEqual(["a", "b"]);
  write({ small: "1" });
  await snapshots.take({ owner: "a" });
  await snapshots.release("a");
  expect((await snapshots.collect()).removed).toBe(1);
  expect((await bytesOf(snapshots.read(id, "large"))).equals(large)).toBe(true);
  await snapshots.release("b");
  await snapshots.collect();
  await expect(snapshots.restore(id)).rejects.toMatchObject({ code: "unknown_snapshot" });
  await expect(snapshots.keep("b", [id])).rejects.toMatchObject({ code: "unknown_snapshot" });
  expect(statSync(join(path, "snapshots.db")).size).toBeLessThan(100_000);
  expect(statSync(join(path, "snapshots.db")).mode & 0o777).toBe(0o600);
});

test("small edits take little room, and any version outlives the others", async () => {
  const { snapshots, write } = await place();
  const text = randomBytes(20_000);
  const versions: [string, Buffer][] = [];
  for (let n = 0; n < 40; n++) {
    const f = Buffer.concat([text.subarray(0, n * 500), Buffer.from("edit"), text.subarray(n * 500 + (n % 9))]);
    write({ f });
    versions.push([(await snapshots.take({ owner: n % 5 === 0 ? "kept" : "dropped" })).id, f]);
  }
  expect((await snapshots.collect()).storeBytes).toBeLessThan(250_000);
  await snapshots.release("dropped");
  await snapshots.collect();
  for (const [id, bytes] of versions.filter((_, n) => n % 5 === 0)) {
    expect((await bytesOf(snapshots.read(id, "f"))).equals(bytes)).toBe(true);
  }
});

test("a handle stores again what another collected", async () => {
  const { snapshots, open, take } = await place({ "d/f": "1" });
  await take();
  const other = await open();
  await other.release("default");
  await other.collect();
  expect(String(await bytesOf(snapshots.read(await take(), "d/f")))).toBe("1");
});

test("a wait for the lock ends by timeout, abort or close, and closing leaves only the store", async () => {
  const { snapshots, path, open, take } = await place({ f: "1" });
  const [impatient, patient] = [await open({ lockTimeoutMs: 20 }), await open()];
  const started = Promise.withResolvers<void>();
  const silent = { [Symbol.asyncIterator]: () => ({ next: () => new Promise<never>(() => started.resolve()) }) };
  const stuck = snapshots.import(silent).catch((error) => error.code);
  await started.promise;
  await expect(impatient.take()).rejects.toMatchObject({ code: "locked" });
  for (const handle of [snapshots, patient]) {
    await expect(handle.take({ signal: AbortSignal.timeout(10) })).rejects.toMatchObject({ name: "TimeoutError" });
  }
  const waiting = patient.take();
  await snapshots.close();
  expect(await stuck).toBe("closed");
  await expect(take()).rejects.toMatchObject({ code: "closed" });
  await waiting;
  await Promise.all([impatient.close(), patient.close(), snapshots.close()]);
  expect(readdirSync(path)).toEqual(["snapshots.db", "snapshots.lock"]);
});

test("a damaged object is found before the workspace is changed", async () => {
  const { snapshots, workspace, path, take, write } = await place({ a: "1", b: "old" });
  const id = await take();
  write({ a: "2", b: "2", c: "2" });
  const [tree, hash] = [describeTree(workspace), hashOf("piece", Buffer.from("old"))];
  tamper(path, `UPDATE objects SET packed = x'${pack(Buffer.from("odd")).toString("hex")}' WHERE hash = x'${hash}'`);
  await expect(snapshots.restore(id)).rejects.toMatchObject({ code: "damaged" });
  expect(describeTree(workspace)).toEqual(tree);
});

test("a later format is refused", async () => {
  const { path, open } = await place();
  tamper(path, "PRAGMA user_version = 3");
  await expect(open()).rejects.toMatchObject({ code: "newer_format" });
});

test("an archive comes in any pieces, holds only what is new, and is refused if it is not whole", async () => {
  const { snapshots, top, open, take, write } = await place({ "d/f": randomBytes(5000).toString("hex") });
  const first = await take();
  write({ g: "1", ".git": "" });
  const second = await take();
  const whole = await bytesOf(snapshots.export(first));
  const step = await bytesOf(snapshots.export(second, { since: first }));
  expect(step.length).toBeLessThan(1000);

  const other = await open({ path: join(top, "other") });
  await expect(other.import([step])).rejects.toMatchObject({ code: "unknown_snapshot" });
  const flipped = whole.map((byte, index) => (index === 2000 ? byte ^ 1 : byte));
  for (const bad of [whole.subarray(0, -1), flipped, Buffer.from("plain text"), Buffer.alloc(0)]) {
    await expect(other.import([bad])).rejects.toMatchObject({ code: "invalid_archive" });
  }
  expect(await other.owners()).toEqual([]);
  await other.import(Array.from(whole, (byte) => Uint8Array.of(byte)));
  expect(await other.import([step])).toEqual({ id: second, skipped: [{ path: ".git", reason: "git" }] });
});

test.each(["fine", "..", "a/b", ".git", ""])("an archive's names are checked: %j", async (name) => {
  const { snapshots } = await place();
  const tree = Buffer.from(JSON.stringify([[name, "link", 0, 0, "x"]]));
  const manifest = Buffer.from(JSON.stringify({ format: 1, id: hashOf("tree", tree), skipped: [] }));
  const record = (tag: number, bytes: Buffer) => [Uint8Array.of(tag, 0, 0, 0, pack(bytes).length), pack(bytes)];
  const outcome = await snapshots.import([...record(0xf5, manifest), ...record(2, tree)]).catch((error) => error);
  expect(outcome.code).toBe(name === "fine" ? undefined : "invalid_archive");
});

test.skipIf(!hasProgram("git"))("a patch of a rewritten text and a large binary applies both ways", async () => {
  const lines = (word: string) => Array.from({ length: 1500 }, (_, n) => `${word} ${n}`).join("\n");
  const { snapshots, workspace, top, take, write } = await place({ text: lines("old"), binary: "\0" });
  const [from, old] = [await take(), describeTree(workspace)];
  write({ text: lines("new"), binary: randomBytes(1_100_000) });
  const [input, next] = [await bytesOf(snapshots.patch(from, await take())), describeTree(workspace)];
  const env = { PATH: process.env.PATH, GIT_CEILING_DIRECTORIES: top };
  execFileSync("git", ["apply", "--reverse"], { cwd: workspace, input, env });
  expect(describeTree(workspace)).toEqual(old);
  execFileSync("git", ["apply"], { cwd: workspace, input, env });
  expect(describeTree(workspace)).toEqual(next);
});

test.each(["store", "archive"])("a %s of format 1 still opens", async (kind) => {
  const fixture = join(import.meta.dirname, "fixtures/format-1");
  const { id, tree } = JSON.parse(readFileSync(join(fixture, "expected.json"), "utf8"));
  const { top, workspace, open } = await place();
  if (kind === "store") cpSync(join(fixture, "snapshots.db"), join(top, "old/snapshots.db"));
  const snapshots = await open({ path: join(top, "old") });
  if (kind === "archive") await snapshots.import([readFileSync(join(fixture, "archive.bin"))]);
  await snapshots.collect();
  await snapshots.restore(id);
  expect(describeTree(workspace)).toEqual(tree);
  expect((await snapshots.take()).id).toBe(id);
});
