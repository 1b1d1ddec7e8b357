// Against shadow git: a repository outside the workspace, in which a snapshot is `add -A` and `write-tree`, and a restore
// is a snapshot and `read-tree --reset -u`. Git runs with its defaults, so it syncs no object, while ours are durable.
// Each contender has a workspace of its own, of source-like text: 100 files a folder, 200 B to 4 kB each.
// A first snapshot includes creating the store. Disk is blocks in use, with the store still open.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { race, report, scratchDir } from "@fairlead/bench";
import { openSnapshots } from "../src/index.ts";

const WORDS = Array.from({ length: 400 }, (_, n) =>
  randomBytes(6)
    .toString("base64url")
    .slice(0, 3 + (n % 6)),
);
const word = () => WORDS[Math.floor(Math.random() ** 2 * WORDS.length)] ?? "";
const line = () => `  const ${word()} = await ${word()}.${word()}(${word()}, "${word()}");\n`;
const linesOf = (bytes: number) => Array.from({ length: Math.ceil(bytes / 48) }, line);
const folderOf = (n: number) => `p${Math.floor(n / 2000)}/d${Math.floor(n / 100)}`;
const fileOf = (n: number) => `${folderOf(n)}/f${n}.ts`;
const diskOf = (path: string) => Number.parseInt(execFileSync("du", ["-sk", path], { encoding: "utf8" }), 10) * 1024;
const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

function workspaces(count: number): [string, string] {
  const roots: [string, string] = [scratchDir(), scratchDir()];
  for (let n = 0; n < count; n++) {
    const text = linesOf(200 + Math.random() * 3800).join("");
    for (const root of roots) {
      if (n % 100 === 0) mkdirSync(join(root, folderOf(n)), { recursive: true });
      writeFileSync(join(root, fileOf(n)), text);
    }
  }
  execFileSync("sync");
  return roots;
}

function shadowGit(workspace: string) {
  const path = scratchDir();
  const env = { PATH: process.env.PATH, GIT_DIR: path, GIT_WORK_TREE: workspace };
  const git = (...args: string[]) => execFileSync("git", args, { cwd: workspace, env, encoding: "utf8" }).trim();
  git("init", "-q");
  const take = () => git("add", "-A") + git("write-tree");
  return { path, take, restore: (id: string) => take() + git("read-tree", "--reset", "-u", id) };
}

async function open(workspace: string) {
  const path = scratchDir();
  return { path, ...(await openSnapshots({ workspace, path })) };
}

/** Changes some files, and times only what follows. */
function afterEdits(root: string, count: number, edits: number, work: () => unknown) {
  return async () => {
    for (let n = 0; n < edits; n++) appendFileSync(join(root, fileOf(Math.floor(Math.random() * count))), line());
    const start = performance.now();
    await work();
    return performance.now() - start;
  };
}

async function tree(count: number, timesFaster: number): Promise<void> {
  const [ours, theirs] = workspaces(count);
  const files = count.toLocaleString("en");
  let [snapshots, git] = [await open(ours), shadowGit(theirs)];
  const first = await race(
    {
      async snapshots() {
        await snapshots.close();
        await (snapshots = await open(ours)).take();
      },
      git: () => void (git = shadowGit(theirs)).take(),
    },
    { rounds: 3, warmups: 0 },
  );
  const [size, gitSize] = [diskOf(snapshots.path), diskOf(git.path)];
  report({
    work: `First snapshot of ${files} files, time`,
    value: first.snapshots / first.git,
    atMost: 1,
    detail: first,
  });
  report({
    work: "The same, disk",
    value: size / gitSize,
    atMost: 1,
    detail: `${megabytes(size)}, git ${megabytes(gitSize)}`,
  });
  execFileSync("sync");

  const one = await race({
    snapshots: afterEdits(ours, count, 1, () => snapshots.take()),
    scan: afterEdits(ours, count, 1, () => snapshots.take({ scan: true })),
    git: afterEdits(theirs, count, 1, () => git.take()),
  });
  report({
    work: `One changed file among ${files}, times faster`,
    value: one.git / one.snapshots,
    atLeast: timesFaster,
    detail: one,
  });

  const [{ id }, gitId] = [await snapshots.take(), git.take()];
  const back = await race(
    {
      snapshots: afterEdits(ours, count, 10, () => snapshots.restore(id)),
      git: afterEdits(theirs, count, 10, () => git.restore(gitId)),
    },
    { rounds: 9, warmups: 1 },
  );
  report({
    work: `Restore of 10 files among ${files}, scan included`,
    value: back.snapshots / back.git,
    atMost: 1,
    detail: back,
  });
  await snapshots.close();
}

await tree(50_000, 10);
