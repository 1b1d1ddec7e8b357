import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { place } from "./support/place.ts";
import { describeTree } from "./support/trees.ts";

vi.mock("node:fs", async (original) => {
  const real = await original<typeof fs>();
  return { ...real, renameSync: vi.fn(real.renameSync), writeFileSync: vi.fn(real.writeFileSync) };
});
const real = await vi.importActual<typeof fs>("node:fs");

/** Runs `fault` just before the restore's `nth` use of a function. */
function before(name: "renameSync" | "writeFileSync", nth: number, fault: () => void) {
  onTestFinished(() => void vi.mocked(fs[name]).mockReset());
  vi.mocked(fs[name]).mockImplementation((...args: unknown[]) => {
    if (--nth === 0) fault();
    Reflect.apply(real[name], real, args);
  });
}

function runChild(script: string, ...args: string[]) {
  return spawnSync(process.execPath, [join(import.meta.dirname, "fixtures", script), ...args], { encoding: "utf8" });
}

test("a restore rewrites only what differs, and can be undone", async () => {
  const { snapshots, workspace, take, write, read } = await place({ same: "1", edited: "1" });
  const id = await take();
  const { ino } = fs.statSync(join(workspace, "same"));
  write({ edited: "2", added: "2" });
  const { backup, changes } = await snapshots.restore(id);
  expect(changes).toEqual([
    { path: "added", kind: "removed" },
    { path: "edited", kind: "changed" },
  ]);
  expect(fs.statSync(join(workspace, "same")).ino).toBe(ino);
  await snapshots.restore(backup);
  expect([read("edited"), read("added")]).toEqual(["2", "2"]);
});

test.each([
  ["was ignored and no longer is", "echo out > .gitignore; mkdir out; echo 1 > out/f", ": > .gitignore"],
  ["is ignored and was not", "mkdir out; echo 0 > out/f", "echo out > .gitignore; echo 1 > out/f"],
  ["would have been ignored", "echo out > .gitignore", "rm .gitignore; mkdir out; echo 1 > out/f"],
  ["was too large", "mkdir out; seq 100 > out/f", "echo 1 > out/f"],
  ["is too large", "mkdir out; echo 1 > out/f", "seq 100 > out/f"],
  ["is in a new repository", ":", "mkdir -p out/.git; echo 1 > out/.git/HEAD"],
  ["is where a file was", "echo 1 > out", "rm out; mkdir -p out/.git; echo 1 > out/.git/HEAD"],
])("a restore spares what %s", async (_, prepare, change) => {
  const { snapshots, workspace, take, sh } = await place({}, { maxFileBytes: 100 });
  sh(prepare);
  const id = await take();
  sh(change);
  const spared = describeTree(join(workspace, "out"));
  const { untouched } = await snapshots.restore(id);
  expect(describeTree(join(workspace, "out"))).toEqual(spared);
  expect(untouched).toEqual([expect.stringMatching(/^out/)]);
});

test("a file that grew past the limit is not reported as removed", async () => {
  const { snapshots, take, sh } = await place({ f: "1" }, { maxFileBytes: 100 });
  const id = await take();
  sh("seq 100 > f");
  expect(await snapshots.diff(id, await take())).toEqual([]);
});

test("links, soft or hard, do not lead a restore outside", async () => {
  const { snapshots, top, workspace, take, sh } = await place({ "d/f": "in", g: "in", h: "in" });
  const [id, tree] = [await take(), describeTree(workspace)];
  sh("mkdir ../out; echo out > ../out/f; rm -r d g h; ln -s ../out d; ln -s ../out/f g; ln ../out/f h");
  const outside = describeTree(join(top, "out"));
  await snapshots.restore(id);
  expect(describeTree(workspace)).toEqual(tree);
  sh("cd ..; rm -r work; ln -s out work");
  await expect(snapshots.restore(id)).rejects.toMatchObject({ code: "no_workspace" });
  expect(describeTree(join(top, "out"))).toEqual(outside);
});

test.skipIf(process.platform !== "linux")("nor does a link that appears during the restore", async () => {
  const { snapshots, top, take, sh } = await place({ "d/f": "1", "d/g": "1" });
  const id = await take();
  sh("echo 2 | tee d/f d/g; cp -r d ../out");
  const outside = describeTree(join(top, "out"));
  before("renameSync", 1, () => sh("mv d moved; ln -s ../out d"));
  await expect(snapshots.restore(id)).rejects.toMatchObject({ code: "conflict" });
  expect(describeTree(join(top, "out"))).toEqual(outside);
});

test("a write during the restore is kept, and the restore is taken back", async () => {
  const { snapshots, take, write, sh } = await place({ a: "1", b: "1" });
  const id = await take();
  write({ a: "2", b: "2", c: "2" });
  before("renameSync", 1, () => write({ b: "mine" }));
  await expect(snapshots.restore(id)).rejects.toMatchObject({ code: "conflict", paths: ["b"] });
  expect(sh("ls -A; cat a b c")).toBe("a\nb\nc\n2mine2");
});

test.each(["writeFileSync", "renameSync"] as const)("a full disk in %s leaves all as it was", async (name) => {
  const { snapshots, workspace, take, sh } = await place({ a: "1", "d/b": "1", e: "1" });
  const id = await take();
  sh("rm -r a d; mkdir a; echo 2 | tee a/f d e");
  const tree = describeTree(workspace);
  before(name, 3, () => {
    throw Object.assign(new Error("no space left"), { code: "ENOSPC" });
  });
  await expect(snapshots.restore(id)).rejects.toMatchObject({ code: "disk_full" });
  expect(describeTree(workspace)).toEqual(tree);
});

test.each(["fchmodSync", "renameSync"])("a restore killed in %s is finished, around later edits", async (name) => {
  const { workspace, path, open, take, write, sh } = await place({ a: "1", b: "1", c: "1" });
  const id = await take();
  write({ a: "2", b: "2", c: "2", d: "2" });
  expect(runChild("killed-restore.ts", workspace, path, id, name).signal).toBe("SIGKILL");
  write({ c: "mine" });
  await open();
  expect(sh("ls -A; cat a b c")).toBe("a\nb\nc\n11mine");
});

test("an ordinary user restores read-only folders, and leaves what cannot be read", () => {
  const { status, stderr } = runChild("ordinary-user.ts");
  expect(stderr).not.toContain("Error");
  expect(status).toBe(0);
});

test("into must be empty, and a removed workspace is made again", async () => {
  const { snapshots, top, workspace, take, read } = await place({ f: "1" });
  const id = await take();
  for (const into of [workspace, top]) {
    await expect(snapshots.restore(id, { into })).rejects.toMatchObject({ code: "not_empty" });
  }
  fs.rmSync(workspace, { recursive: true });
  await snapshots.restore(id);
  expect(read("f")).toBe("1");
});

test("apply takes back only its steps, and names what someone else changed too", async () => {
  const { snapshots, take, write, sh } = await place({ agent: "0", between: "0", later: "0", user: "0" });
  const step = async (files: Record<string, string>) => {
    const to = await take();
    write(files);
    return { from: await take(), to };
  };
  const first = await step({ agent: "1", between: "1", "new/a": "1" });
  write({ between: "U", user: "U" });
  const second = await step({ agent: "2", between: "2", later: "2" });
  write({ later: "U", "new/mine": "U" });
  const state = () => sh("cat agent between later user new/*");

  await expect(snapshots.apply([second, first])).rejects.toMatchObject({
    code: "conflict",
    paths: ["between", "later"],
  });
  expect(state()).toBe("22UU1U");
  await snapshots.apply([second, first], { force: true });
  expect(state()).toBe("000UU");
  expect((await snapshots.apply([first])).changes).toEqual([]);
});
