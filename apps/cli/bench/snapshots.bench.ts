// A harness as the commands open it, in a git repository of 50,000 files, against an instant scripted model. Each turn
// is one bash call that changes a file. A run also scans the tree at its start, which is left out.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { median, report, scratchDir } from "@fairlead/bench";
import { openHarness } from "@fairlead/harness";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";

const TURNS = 30;
const workspace = scratchDir();
for (let n = 0; n < 50_000; n++) {
  const folder = join(workspace, `p${Math.floor(n / 2000)}/d${Math.floor(n / 100)}`);
  if (n % 100 === 0) mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `f${n}.ts`), `export const value${n} = ${n};\n`.repeat(20));
}
execFileSync("git", ["init", "-q", workspace]);
execFileSync("sync");

let asked: number[] = [];
const model = await startScriptedModel({
  keepRequests: false,
  script: ({ turn }) => {
    asked.push(performance.now());
    const command = `echo line >> p0/d0/f${turn}.ts`;
    return turn < TURNS ? { toolCalls: [{ name: "bash", arguments: { command } }] } : "done";
  },
});

async function contender(snapshots: boolean) {
  const harness = await openHarness({
    model: "openai/m",
    baseUrl: model.baseUrl,
    workspace,
    state: scratchDir(),
    runner: liveRunnerCommand(),
    isolation: "required",
    conversationScope: "turn",
    snapshots,
    // Guarding git would trace the other side too.
    allowGitHooks: !snapshots,
  });
  const turns: number[] = [];
  async function run(isTimed: boolean): Promise<void> {
    asked = [];
    assert.equal((await harness.session.prompt("go")).files?.count, snapshots ? TURNS : undefined);
    if (!isTimed) return;
    turns.push(...asked.slice(1).map((at, index) => at - (asked[index] ?? at)));
  }
  return { harness, run, turns };
}

const [on, off] = [await contender(true), await contender(false)];
for (let round = 0; round < 9; round++) for (const { run } of [on, off]) await run(round > 1);
const turn = { on: median(on.turns), off: median(off.turns) };
report({
  work: "A turn with a bash call in 50,000 files, against snapshots off",
  value: turn.on / turn.off,
  atMost: 1.3,
  detail: turn,
});
await Promise.all([on.harness.close(), off.harness.close(), model.close()]);
