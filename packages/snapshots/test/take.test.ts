import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { openSnapshots } from "../src/index.ts";
import { bytesOf, place } from "./support/place.ts";

vi.mock("node:fs", async (original) => {
  const real = await original<typeof fs>();
  return { ...real, watch: vi.fn(real.watch), lstatSync: vi.fn(real.lstatSync), readSync: vi.fn(real.readSync) };
});

const isLinux = process.platform === "linux";

test("diff names files, links and empty folders, and read gives their bytes", async () => {
  const { snapshots, take, sh } = await place({ same: "1", edited: "1", gone: "1", turns: "1", "d/last": "1" });
  const from = await take();
  sh(
    `echo 2 > edited; rm gone turns d/last; mkdir empty turns; echo é > turns/é; ln -s same link; : > "$(printf '\\377')"`,
  );
  const to = await take();
  expect((await snapshots.diff(from, to)).map(({ kind, path }) => `${kind} ${path}`)).toEqual([
    "removed d/last",
    "changed edited",
    "added empty",
    "removed gone",
    "added link",
    "removed turns",
    "added turns/é",
    "added \udcff",
  ]);
  const texts = ["turns/é", "link", "\udcff"].map(async (path) => String(await bytesOf(snapshots.read(to, path))));
  expect(await Promise.all(texts)).toEqual(["é\n", "same", ""]);
  for (const path of ["gone", "turns", "../work/same"]) {
    await expect(bytesOf(snapshots.read(to, path))).rejects.toMatchObject({ code: "not_a_file" });
  }
  await expect(snapshots.diff(from, "nope")).rejects.toMatchObject({ code: "unknown_snapshot" });
});

test("ignored files and nested repositories' files are kept, and what is left out is reported", async () => {
  const files = {
    ".gitignore": ".env\nnode_modules\nout/\n",
    ".env": "KEY=dummy",
    ".git/HEAD": "x",
    "node_modules/a": "x",
    "sub/.git": "gitdir: elsewhere",
    "sub/.gitignore": "!out\n/tmp\n",
    "sub/out/kept": "x",
    "sub/tmp/a": "x",
    "cache/a": "x",
    fits: "x".repeat(100),
    large: "x".repeat(101),
  };
  const { snapshots, sh } = await place(files, { maxFileBytes: 100, ignore: ["cache"] });
  sh("mkfifo pipe");
  const { id, skipped } = await snapshots.take();
  expect(skipped.map(({ path, reason }) => `${path} ${reason}`)).toEqual([
    ".git git",
    "cache ignored",
    "large too_large",
    "node_modules ignored",
    "pipe special",
    "sub/.git git",
    "sub/tmp ignored",
  ]);
  for (const path of [".env", "sub/out/kept", "fits"] as const) {
    expect(String(await bytesOf(snapshots.read(id, path)))).toBe(files[path]);
  }
});

test.skipIf(!isLinux)("with the watcher, only what changed is looked at, and scan looks at all", async () => {
  const { snapshots, take, write } = await place({ "a/1": "1", "a/2": "2", "b/3": "3" });
  await take();
  write({ "a/1": "changed" });
  const looks = vi.mocked(fs.lstatSync).mockClear();
  const id = await take();
  expect(looks).toHaveBeenCalledTimes(2);
  expect((await snapshots.take({ scan: true })).id).toBe(id);
  expect(looks).toHaveBeenCalledTimes(2 + 5);
});

test("a new handle reads no file that has not changed", async () => {
  const { open, take } = await place({ "a/1": "1", b: "2" });
  const later = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 5000);
  const id = await take().finally(() => later.mockRestore());
  const reads = vi.mocked(fs.readSync).mockClear();
  expect((await (await open()).take()).id).toBe(id);
  expect(reads).not.toHaveBeenCalled();
});

test.each([
  ["a write through a hard link outside", "ln d/f ../outside; touch d/f", "echo 2 > ../outside"],
  ["a write through a new hard link", ":", "ln d/f g; echo 2 > g"],
  ["a write in a folder that was moved", "mv d e", "echo 2 > e/f"],
  ["a write in a folder that was made again", "rm -r d; mkdir d", "echo 2 > d/f"],
  ["a workspace that was made again", ":", "cd ..; rm -r work; mkdir work; echo 2 > work/g"],
  ["a workspace that was swapped", ":", "cd ..; mv work old; cp -r old work; echo 2 > work/d/f"],
  ["a folder that is no longer ignored", "mkdir d/x; echo x > .gitignore", ": > .gitignore"],
])("the watcher does not hide %s", async (_, prepare, change) => {
  const { top, open, take, sh } = await place({ "d/f": "1" });
  await take();
  sh(prepare);
  const before = await take();
  sh(change);
  const truth = await (await open({ path: join(top, "fresh"), watch: false })).take();
  expect(truth.id).not.toBe(before);
  expect(await take()).toBe(truth.id);
});

test.skipIf(!isLinux)("a change is seen though another workspace overflowed the queue of events", async () => {
  const [noisy, quiet] = [await place({ a: "", b: "" }), await place({ f: "1" })];
  const [, before] = [await noisy.take(), await quiet.take()];
  const queue = Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
  for (let n = 0; n <= Math.min(queue, 100_000); n++) fs.utimesSync(join(noisy.workspace, n % 2 ? "a" : "b"), n, n);
  quiet.write({ f: "2" });
  expect(await quiet.snapshots.diff(before, await quiet.take())).toEqual([{ path: "f", kind: "changed" }]);
});

test("a change is seen when the watches have run out", async () => {
  const { snapshots, take, write } = await place({ f: "1" });
  await take();
  vi.mocked(fs.watch).mockImplementationOnce(() => {
    throw Object.assign(new Error("no watches left"), { code: "ENOSPC" });
  });
  write({ "d/f": "1" });
  const before = await take();
  write({ "d/f": "2" });
  expect(await snapshots.diff(before, await take())).toEqual([{ path: "d/f", kind: "changed" }]);
});

test("too many files are refused, and a later snapshot misses nothing", async () => {
  const { snapshots, take, write, sh } = await place({ a: "1", "d/b": "1" }, { maxFiles: 3 });
  const before = await take();
  write({ a: "2", z: "1" });
  await expect(take()).rejects.toMatchObject({ code: "too_large" });
  sh("rm z");
  expect(await snapshots.diff(before, await take())).toEqual([{ path: "a", kind: "changed" }]);
});

test("a full store refuses, still restores, and makes room from what has no owner", async () => {
  const { snapshots, take, write, read } = await place({ f: "small" }, { maxStoreBytes: 400_000 });
  const small = await take();
  write({ f: randomBytes(250_000) });
  await snapshots.take({ owner: "old" });
  write({ f: randomBytes(250_000) });
  await expect(take()).rejects.toMatchObject({ code: "store_full" });
  await snapshots.restore(small, { owner: "old" });
  expect(read("f")).toBe("small");
  await snapshots.release("old");
  write({ f: randomBytes(250_000) });
  expect(await snapshots.diff(small, await take())).toHaveLength(1);
});

test("bad options are named", async () => {
  const { workspace, path, top, open, sh } = await place({ f: "" });
  sh("ln -s work ../alias");
  for (const [options, message] of [
    [{ path: join(workspace, "store") }, /outside the workspace/],
    [{ path: join(top, "alias/store") }, /outside the workspace/],
    [{ workspace: join(workspace, "f") }, /not a folder/],
    [{ maxFiles: 0 }, /maxFiles/],
    [{ maxBytes: 5 }, /maxBytes is not an option/],
  ] as const) {
    const opening = openSnapshots({ workspace, path, ...options });
    await expect(opening).rejects.toMatchObject({ code: "invalid_option", message: expect.stringMatching(message) });
  }
  await expect((await open({ workspace: join(top, "none") })).take()).rejects.toMatchObject({ code: "no_workspace" });
});

test.each([
  ["deps/\n/work/out\n/src\nkept\n", true, ["deps", "out", "src/deps"]],
  ["deps/\n", false, []],
  ["*\n", true, []],
  ["work/\ndeps/\n", true, []],
  ["work/*\n", true, []],
])("with %j above the workspace, in a repository: %j, it leaves out %j", async (rules, isRepository, leftOut) => {
  const { top, open } = await place({
    "deps/a": "",
    "out/a": "",
    "src/deps/a": "",
    "kept/a": "",
    ".gitignore": "!kept",
  });
  fs.writeFileSync(join(top, ".gitignore"), rules);
  if (isRepository) fs.mkdirSync(join(top, ".git"));
  const { skipped } = await (await open()).take();
  expect(skipped.map(({ path }) => path)).toEqual(leftOut);
});
