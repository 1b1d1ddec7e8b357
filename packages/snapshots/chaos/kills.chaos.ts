// Kills a process in the middle of a take, a restore or a collection, while a second one works in the same store.
// After each kill the workspace must be wholly as before or wholly restored, and every snapshot that was ever
// acknowledged and not released must still restore byte for byte. A kill that comes too late is not counted.
import assert from "node:assert/strict";
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { openSnapshots } from "../src/index.ts";
import { describeTree, mutate, seeded } from "../test/support/trees.ts";

const KILLS = Number(process.env.FAIRLEAD_KILLS ?? 200);
const ACTIONS = ["take", "restore", "collect"] as const;
type Action = (typeof ACTIONS)[number];

async function victim([workspace = "", path = "", action, id = ""]: string[]): Promise<void> {
  const snapshots = await openSnapshots({ workspace, path });
  // A restore's own scan is then short, so that most kills fall where files change.
  if (action === "restore") await snapshots.take({ owner: "victim" });
  process.send?.("started");
  if (action === "take") await snapshots.take({ owner: "victim" });
  else if (action === "restore") await snapshots.restore(id, { owner: "victim" });
  else await snapshots.collect();
  process.exit(0);
}

async function main(): Promise<void> {
  // Not in the checkout, where names that are not UTF-8 would stop the formatter.
  const top = mkdtempSync(join(tmpdir(), "fairlead-chaos-"));
  process.on("exit", () => execFileSync("rm", ["-rf", top]));
  const scratchDir = () => mkdtempSync(join(top, "d"));
  const random = seeded(Number(process.env.FAIRLEAD_SEED ?? 1));
  const [workspace, path, elsewhere] = [scratchDir(), scratchDir(), scratchDir()];
  const kept: { id: string; tree: Record<string, string> }[] = [];
  const neighbour = await openSnapshots({ workspace: elsewhere, path });
  const windowMs: Record<Action, number> = { take: 30, restore: 60, collect: 20 };
  const kills: Record<Action, number> = { take: 0, restore: 0, collect: 0 };
  let halfDone = 0;

  function change(): void {
    for (let n = 0; n < 4; n++) mutate(workspace, random);
    const folder = join(workspace, `bulk-${random(2)}`);
    try {
      mkdirSync(folder, { recursive: true });
      for (let n = 0; n < 20; n++) writeFileSync(join(folder, `f${random(30)}`), `${random(1e9)}\n`.repeat(500));
    } catch (error) {
      // A random change may have put something else there.
      assert.match(String(error), /EEXIST|EISDIR|ENOTDIR|ENOENT|ELOOP/);
    }
  }

  async function verify({ id, tree }: (typeof kept)[number]): Promise<void> {
    const into = scratchDir();
    await neighbour.restore(id, { into });
    assert.deepEqual(describeTree(into), tree);
  }

  for (let total = 0; total < KILLS; ) {
    const action = ACTIONS[total % ACTIONS.length] ?? "take";
    const snapshots = await openSnapshots({ workspace, path });
    change();
    kept.push({ id: (await snapshots.take({ owner: "kept" })).id, tree: describeTree(workspace) });
    const dropped = kept.splice(0, Math.max(0, kept.length - 12)).map(({ id }) => id);
    await snapshots.release("kept", { ids: dropped.filter((id) => kept.every((state) => state.id !== id)) });
    await snapshots.release("victim");
    await snapshots.close();
    change();

    const [before, target] = [describeTree(workspace), kept[random(kept.length)]];
    assert(target);
    const child = fork(import.meta.filename, [workspace, path, action, target.id]);
    const exit = once(child, "exit");
    await Promise.race([once(child, "message"), exit]);
    await sleep((random(1000) / 1000) * windowMs[action]);
    writeFileSync(join(elsewhere, "f"), String(total));
    const beside = neighbour.take({ owner: "victim" });
    child.kill("SIGKILL");
    await exit;
    await beside;
    const isKilled = child.signalCode === "SIGKILL";
    assert(isKilled || child.exitCode === 0, `${action} failed`);
    // The window follows the time that the action takes on this machine.
    windowMs[action] *= isKilled ? 1.05 : 0.8;
    if (isKilled) kills[action]++;
    if (isKilled) total++;

    const allowed = action === "restore" ? [before, target.tree] : [before];
    const isWhole = () => allowed.some((tree) => isDeepStrictEqual(tree, describeTree(workspace)));
    if (!isWhole()) halfDone++;
    // What an unfinished restore needs must outlive its owners.
    if (action === "restore") await neighbour.release("victim").then(() => neighbour.collect());
    await (await openSnapshots({ workspace, path })).close();
    assert(isWhole(), `A kill in ${action} left the workspace neither as it was nor restored`);
    await verify(kept[random(kept.length)] ?? target);
  }
  for (const state of kept) await verify(state);
  await neighbour.close();
  assert(KILLS < 100 || halfDone > 0, "No kill fell in the middle of a restore");
  console.log(`${KILLS} kills lost nothing: ${JSON.stringify(kills)}; ${halfDone} restores were found half done`);
}

await (process.send ? victim(process.argv.slice(2)) : main());
