import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { hasProgram } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { bytesOf, place } from "./support/place.ts";
import { describeTree, mutate, seeded } from "./support/trees.ts";

const SEED = Number(process.env.FAIRLEAD_SEED ?? 1);
const seeds = [0, 1, 2].map((offset) => SEED * 100 + offset);

async function history(seed: number, length: number) {
  const here = await place();
  const random = seeded(seed);
  const states: { id: string; tree: Record<string, string> }[] = [];
  while (states.length < length) {
    for (let left = random(12); left > 0; left--) mutate(here.workspace, random);
    states.push({ id: await here.take(), tree: describeTree(here.workspace) });
  }
  return { ...here, random, states };
}

test.each(seeds)("every snapshot restores byte for byte, in place and in another store (seed %i)", async (seed) => {
  const { snapshots, workspace, top, open, take, random, states } = await history(seed, 25);
  const other = await open({ path: join(top, "other") });
  for (const [index, { id, tree }] of states.entries()) {
    await other.import(snapshots.export(id, { since: states[index - 1]?.id }));
    await other.restore(id, { into: join(top, `copy-${index}`) });
    expect(describeTree(join(top, `copy-${index}`))).toEqual(tree);
  }
  while (states.length > 0) {
    const { id, tree } = states.splice(random(states.length), 1)[0]!;
    mutate(workspace, random);
    const before = describeTree(workspace);
    const { backup } = await snapshots.restore(id);
    expect(describeTree(workspace)).toEqual(tree);
    expect(await take()).toBe(id);
    if (random(3) > 0) continue;
    await snapshots.restore(backup);
    expect(describeTree(workspace)).toEqual(before);
    await snapshots.release("default", {
      ids: [id, backup].filter((old) => states.every((state) => state.id !== old)),
    });
    await snapshots.collect();
  }
});

test.each(seeds)("an undo keeps every later edit or refuses, and can be undone if forced (seed %i)", async (seed) => {
  const { snapshots, workspace, take, random } = await history(seed, 8);
  const outcomes = new Set<string>();
  for (let round = 0; round < 30; round++) {
    const [start, atStart] = [await take(), describeTree(workspace)];
    for (let left = 4; left > 0; left--) mutate(workspace, random);
    const [end, atEnd] = [await take(), describeTree(workspace)];
    for (let left = random(8); left > 0; left--) mutate(workspace, random);
    const edited = describeTree(workspace);
    const mayMerge = (path: string) => {
      const versions = [atStart[path], atEnd[path], edited[path]];
      return new Set(versions).size === 3 && ["10", "4"].some((type) => versions.every((is) => is?.startsWith(type)));
    };
    const steps = [{ from: end, to: start }];
    const outcome = await snapshots.apply(steps).then(
      () => "applied",
      (error) => error.code,
    );
    outcomes.add(outcome);
    const now = describeTree(workspace);
    if (outcome === "conflict") {
      expect(now).toEqual(edited);
      const { backup } = await snapshots.apply(steps, { force: true });
      const forced = describeTree(workspace);
      for (const path in atStart)
        if (atStart[path] !== atEnd[path] && !mayMerge(path)) expect(forced[path]).toBe(atStart[path]);
      await snapshots.restore(backup);
      expect(describeTree(workspace)).toEqual(edited);
      continue;
    }
    for (const path in { ...atStart, ...atEnd, ...edited, ...now }) {
      const hasInner = Object.keys(now).some((inner) => inner.startsWith(`${path}/`));
      // A folder is made again for what comes back into it. Merges have their own test.
      if (mayMerge(path) || (hasInner && !edited[path] && atEnd[path])) continue;
      const holdsEdit = !atStart[path] && hasInner;
      expect(now[path], path).toBe(edited[path] !== atEnd[path] || holdsEdit ? edited[path] : atStart[path]);
    }
  }
  expect(outcomes).toContain("applied");
  expect(["applied", "conflict"]).toEqual(expect.arrayContaining([...outcomes]));
});

/** Git knows no folders, and one bit of a mode. */
function asGitSees(tree: Record<string, string>) {
  return Object.entries(tree)
    .filter(([, what]) => !what.startsWith("4"))
    .map(([path, what]) => [path, what.replace(/^\d+/, (mode) => String(Number.parseInt(mode, 8) & 0o100))]);
}

test.skipIf(!hasProgram("git")).each(seeds)("git apply takes every patch (seed %i)", async (seed) => {
  const { snapshots, workspace, top, states } = await history(seed, 15);
  for (const [index, to] of states.entries()) {
    const from = states.at(index - 3)!;
    await snapshots.restore(from.id);
    // Git cannot put a file where empty folders are.
    execFileSync("find", [workspace, "-mindepth", "1", "-type", "d", "-empty", "-delete"]);
    const input = await bytesOf(snapshots.patch(from.id, to.id));
    const env = { PATH: process.env.PATH, GIT_CEILING_DIRECTORIES: top };
    execFileSync("git", ["apply", "--allow-empty", "--whitespace=nowarn"], { cwd: workspace, input, env });
    expect(asGitSees(describeTree(workspace))).toEqual(asGitSees(to.tree));
  }
});

test.each(seeds)("a collection spares all that the held versions of a large folder name (seed %i)", async (seed) => {
  const { snapshots, write, top, workspace } = await place();
  const random = seeded(seed);
  const names = ["plain", "cut],here", 'row],["', `"file",1,1,"${"a".repeat(64)}"`, "folder],/inner", "é"];
  const pathOf = (n: number) => `large/${n}${names[n % names.length]}`;
  write(Object.fromEntries(Array.from({ length: 60 }, (_, n) => [pathOf(n), `first ${n}`])));
  const held: { id: string; tree: Record<string, string> }[] = [];
  for (let version = 0; version < 40; version++) {
    write({ [pathOf(random(70))]: `version ${version}`, [pathOf(random(2) * 3 + 1)]: `brief ${version}` });
    const owner = random(4) > 0 ? "kept" : "dropped";
    const { id } = await snapshots.take({ owner });
    if (owner === "kept") held.push({ id, tree: describeTree(workspace) });
  }
  await snapshots.release("dropped");
  expect((await snapshots.collect()).removed).toBe(40 - held.length);
  for (const { id, tree } of held) {
    await snapshots.restore(id, { into: join(top, id) });
    expect(describeTree(join(top, id))).toEqual(tree);
  }
});
