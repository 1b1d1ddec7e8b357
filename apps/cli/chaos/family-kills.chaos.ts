// Real SIGKILLs of `run`, `approve` and `resume`, at seeded moments, while a parent and two sub-agents append to files
// and every call waits for approval. One sub-agent has files of its own. At the end an undo must empty the folder.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scratchDir } from "@fairlead/bench";
import { openState } from "@fairlead/harness";
import { inspectSession, listSessions, readSession } from "@fairlead/live-session/host";
import { type ScriptedRequest, startScriptedModel, type Step } from "@fairlead/llm-sse-bridge/testing";
import { processesUsing } from "@fairlead/testkit/processes";
import { startCli } from "../test/support/processes.ts";

const KILLS = Number(process.env.FAIRLEAD_KILLS ?? 100);
const APPENDS = 2;
let randomState = Number(process.env.FAIRLEAD_SEED ?? 1);
const random = (): number => (randomState = (randomState * 48_271) % 2_147_483_647) / 2_147_483_647;
const totals = { kills: 0, families: 0, waits: 0, unknown: 0 };

function script({ history, turn }: ScriptedRequest): Step {
  const who = history[0]?.text ?? "";
  const append = { name: "bash", arguments: { command: `echo ${turn} >> ${who}; sleep 0.05` } };
  const task = (prompt: string, ownFiles: boolean) => ({ name: "task", arguments: { prompt, ownFiles } });
  if (who === "root" && turn === 0) return { toolCalls: [task("shared", false), task("own", true), append] };
  const child = /"task":"(.*?)"/.exec(history.map(({ text }) => text).join())?.[1];
  if (who === "root" && turn === 1)
    return { toolCalls: [{ name: "apply_task", arguments: { task: child ?? "none" } }] };
  return who !== "root" && turn < APPENDS ? { toolCalls: [append] } : { text: "done" };
}

async function torture(baseUrl: string): Promise<void> {
  const root = scratchDir();
  const project = join(root, "project");
  mkdirSync(project);
  const state = await openState(join(root, "state"));
  const { store } = state;
  const cli = (...args: string[]) =>
    startCli([...args, "--state", join(root, "state"), "--json"], { cwd: project, env: { HOME: join(root, "home") } });

  for (;;) {
    const session = await inspectSession(store, "s");
    if (session?.lastResult) break;
    let args = [
      "run",
      "root",
      "--session",
      "s",
      "--model",
      "openai/m",
      "--base-url",
      baseUrl,
      "--ask-later",
      "--subagents",
    ];
    if (session && session.status !== "idle") args = ["resume", "s"];
    if (session?.status === "waiting" && !session.waits.some((wait) => wait.isAnswered))
      args = ["approve", "s", "--all"];
    const { child, done, seen } = cli(...args);
    if (random() < 0.6) {
      // Kills go by events, so that they fall in the work however slow the machine is.
      const events = Math.floor(random() * 14);
      while (child.exitCode === null && seen.events.length < events) await sleep(1);
      await sleep(random() * (events === 0 ? 500 : 30));
      if (child.kill("SIGKILL")) totals.kills++;
    }
    const { status, stderr } = await done;
    assert.ok(status === null || status === 0 || status === 3, stderr);
    for (let waited = 0; processesUsing(root).length > 0; waited += 20) {
      assert.ok(waited < 10_000, "a process outlived its host");
      await sleep(20);
    }
  }

  const family = await listSessions(store);
  assert.deepEqual(
    family.map(({ lastReason }) => lastReason),
    ["completed", "completed", "completed"],
  );
  let tokens = 0;
  for (const { name, firstMessage: who = "" } of family) {
    const events = await Array.fromAsync(readSession(store, name));
    assert.equal(events.filter(({ type }) => type === "user_message").length, 1, "a session began twice");
    const lines = existsSync(join(project, who)) ? readFileSync(join(project, who), "utf8").trimEnd().split("\n") : [];
    assert.equal(new Set(lines).size, lines.length, "a line was appended twice");
    const unknown = events.filter((event) => event.type === "tool_result" && event.outcome === "unknown").length;
    assert.ok(lines.length + unknown >= (who === "root" ? 1 : APPENDS), `an approved call of ${who} did not run`);
    for (const event of events) if (event.type === "model_reply") tokens += event.usage.outputTokens;
    totals.unknown += unknown;
    if (who === "root")
      totals.waits += events.filter((event) => event.type === "wait_opened" && event.kind === "approval").length;
  }
  assert.equal(
    (await inspectSession(store, "s"))?.usage.outputTokens,
    tokens,
    "the family's usage is not the sum of its replies",
  );
  const undone = await cli("undo", "s").done;
  assert.deepEqual([undone.stderr, readdirSync(project)], ["", []]);
  await state.close();
  totals.families++;
}

const model = await startScriptedModel({ script });
while (totals.kills < KILLS) await torture(model.baseUrl);
for (const { refusal } of model.requests) assert.equal(refusal, undefined);
await model.close();
console.log(
  `${totals.kills} hosts killed in ${totals.families} families; ${totals.waits} approvals, none lost; no child or line twice; ${totals.unknown} calls cut short; every undo was whole`,
);
