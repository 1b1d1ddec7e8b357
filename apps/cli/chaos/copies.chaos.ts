// Tasks in private copies, on real workers that share no folder; only the model is scripted. Each task has two sub-agents,
// and every other one needs approval for each call. Workers are killed and frozen, and answerers race and are killed.
// Each command adds a line to a file in its copy, and another to a witness outside, which no takeover rebuilds.
// FAIRLEAD_SESSIONS changes the number of tasks. At the end the evidence is tampered with, and the checks must notice.
import assert from "node:assert/strict";
import { existsSync, globSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openFleet } from "@fairlead/fleet";
import { inspectSession, listSessions, readSession, type StoredEvent } from "@fairlead/live-session/host";
import type { ScriptedRequest, Step } from "@fairlead/llm-sse-bridge/testing";
import { processesUsing } from "@fairlead/testkit/processes";
import { descendants, haveEnded, seededRandom, startRig, waitFor, type WorkerProcess } from "../test/support/rig.ts";
import pg from "pg";

const TASKS = Number(process.env.FAIRLEAD_SESSIONS ?? 12);
const CONCURRENCY = 2;
/** Two by the task, and two by each child. */
const COMMANDS = 6;
const random = seededRandom();

function script({ history, turn }: ScriptedRequest): Step {
  const who = history[0]?.text ?? "";
  const isChild = who.includes("-");
  if (turn >= (isChild ? 2 : 3)) return { text: "done" };
  if (!isChild && turn === 1)
    return { toolCalls: ["a", "b"].map((child) => ({ name: "task", arguments: { prompt: `${who}-${child}` } })) };
  const mark = `${who}:${turn}`;
  const command = `set -e; test -e deps/made; echo ${mark} >> log; echo ${mark} >> ${witness}; sleep 1; echo ${mark} end >> log`;
  return { toolCalls: [{ name: "bash", arguments: { command } }] };
}

const rig = await startRig(script);
const witness = join(realpathSync(rig.root), "witness", "log");
const { url } = rig.server;
const store = await openPostgresStore({ url });
const fleet = await openFleet({ url, store });
const client = new pg.Client(url);
await client.connect();
const workers: WorkerProcess[] = [];
const linesOf = (path: string): string[] =>
  existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
const totals = { answers: 0, killedAnswerers: 0, unknown: 0 };

/** Of the task and its children. */
async function journals(name: string): Promise<StoredEvent[][]> {
  const { children } = (await inspectSession(store, name)) ?? assert.fail();
  return Promise.all([name, ...children].map((session) => Array.fromAsync(readSession(store, session))));
}

/** A wait that has an answer is never answered again, so a lost wake-up leaves its task waiting for good. */
async function answerAll(signal: AbortSignal): Promise<void> {
  for (; !signal.aborted; await sleep(100)) {
    for (const { name } of await fleet.list()) {
      for (const { id, isAnswered } of (await inspectSession(store, name))?.waits ?? []) {
        // The others are left for a later round, by when their task may have gone to rest.
        if (isAnswered || random() < 0.7) continue;
        totals.answers++;
        if (random() < 0.75) {
          await Promise.all([1, 2].map(() => fleet.answer(name, id, true)));
          continue;
        }
        // The command is killed as soon as it has queued the task, if not before.
        const command = rig.start("approve", name, id);
        const posted = "SELECT FROM fairlead_fleet.inbox WHERE is_answer";
        const limit = performance.now() + 1000 + random() * 5000;
        while (command.child.exitCode === null && performance.now() < limit && !(await client.query(posted)).rowCount)
          await sleep(2);
        command.child.kill("SIGKILL");
        if ((await command.done).status === null) totals.killedAnswerers++;
      }
    }
  }
}

/** A worker in which a command of this wave has just begun, and the task of that command. */
async function busyWorker(wave: string[]): Promise<[WorkerProcess, string]> {
  let seen = linesOf(witness).length;
  let found: [WorkerProcess, string] | undefined;
  await waitFor("a command to begin", async () => {
    const lines = linesOf(witness);
    const name = lines
      .slice(seen)
      .findLast((line) => /-/.test(line) && wave.includes(line.split("-")[0] ?? ""))
      ?.split("-")[0];
    seen = lines.length;
    const holder = name && (await fleet.get(name)).worker;
    const worker = workers.find(({ child }) => holder?.includes(`:${child.pid}:`));
    return (found = worker && name ? [worker, name] : undefined);
  });
  await sleep(random() * 300);
  return found ?? assert.fail();
}

async function replace(victim: WorkerProcess, signal: "SIGKILL" | "SIGTERM"): Promise<void> {
  const children = descendants(victim.child.pid);
  victim.child.kill(signal);
  await victim.done;
  await waitFor("a dead worker's children to end", () => haveEnded(children));
  workers[workers.indexOf(victim)] = await rig.startWorker(CONCURRENCY);
}

async function freeze(victim: WorkerProcess, name: string): Promise<void> {
  victim.child.kill("SIGSTOP");
  const children = descendants(victim.child.pid);
  await waitFor(
    "the others to finish a frozen worker's task",
    async () => (await fleet.get(name)).status === "completed",
  );
  const record = async (): Promise<unknown> => {
    const files = await fleet.openChanges(name);
    return [await journals(name), await Array.fromAsync(files.patch()).finally(() => files.close())];
  };
  const before = await record();
  victim.child.kill("SIGCONT");
  await waitFor("a woken worker to end its children", () => victim.find("task_lost") && haveEnded(children));
  assert.deepEqual(await record(), before, "a woken worker changed a journal or the files");
}

function check(name: string, family: StoredEvent[][], kept: string[], witnessed: string[]): void {
  assert.equal(family.length, 3, `${name}: a child is missing, or started twice`);
  for (const lines of [kept, witnessed])
    assert.equal(new Set(lines).size, lines.length, `${name}: a command ran twice`);
  const marks: string[] = [];
  for (const events of family) {
    const ids = (type: string): string[] =>
      events.flatMap((event) => (event.type === type && "id" in event ? event.id : []));
    assert.deepEqual(ids("wait_settled").sort(), ids("wait_opened").sort(), `${name}: a wait did not end once`);
    for (const call of events) {
      if (call.type !== "tool_call" || call.name !== "bash") continue;
      const mark = /echo (\S+)/.exec(String(call.arguments.command))?.[1] ?? "";
      const result = events
        .filter((event) => event.type === "tool_result")
        .find(({ callId }) => callId === call.callId);
      marks.push(mark);
      assert.ok(result && (!result.isError || result.outcome === "unknown"), `${name}: ${JSON.stringify(result)}`);
      assert.ok(result.isError || kept.includes(`${mark} end`), `${name}: the files of a journalled result were lost`);
    }
  }
  assert.equal(marks.length, COMMANDS, `${name}: a call is missing or repeated`);
  for (const line of kept) assert.ok(marks.includes(line.split(" ")[0] ?? ""), `${name}: it has another task's work`);
}

const FAULTS: Record<string, (victim: WorkerProcess, name: string) => Promise<void>> = {
  "SIGKILL a worker": (victim) => replace(victim, "SIGKILL"),
  "SIGKILL one whose task asks": (victim) => replace(victim, "SIGKILL"),
  "SIGSTOP a worker past its lease": freeze,
  "SIGSTOP one whose task asks": freeze,
  "SIGTERM a worker": (victim) => replace(victim, "SIGTERM"),
  "SIGKILL a third": (victim) => replace(victim, "SIGKILL"),
};

const over = new AbortController();
const answering = answerAll(over.signal);
try {
  const faults = Object.entries(FAULTS);
  assert.ok(TASKS >= faults.length, `FAIRLEAD_SESSIONS must be ${faults.length} or more`);
  const names = Array.from({ length: TASKS }, (_, index) => `s${index}`);
  const folder = (name: string): string => join(rig.root, name);
  mkdirSync(join(witness, ".."));
  // The scratch folder lies in one that this repository ignores.
  const flags = [
    "--snapshot",
    "--include-ignored",
    "--subagents",
    "--setup",
    "mkdir deps; touch deps/made",
    "--allow-write",
    "witness",
  ];
  while (workers.length < 3) workers.push(await rig.startWorker(CONCURRENCY));
  for (const [index, [what, strike]] of faults.entries()) {
    const wave = names.filter((_, place) => place % faults.length === index);
    for (const name of wave) {
      mkdirSync(folder(name));
      writeFileSync(join(folder(name), ".gitignore"), "deps/\n");
    }
    await rig.submit(wave, ...flags, ...(index % 2 === 1 ? ["--ask-later"] : []));
    for (const name of wave) renameSync(folder(name), folder(`moved-${name}`));
    await strike(...(await busyWorker(wave)));
    console.log(`${(performance.now() / 1000).toFixed(0)} s: ${what}`);
  }
  await waitFor("every task to end", async () =>
    (await fleet.list({ limit: TASKS })).every(({ status }) => !["queued", "running", "waiting"].includes(status)),
  );
  over.abort();
  await answering;
  for (const { child } of workers) child.kill("SIGTERM");
  for (const { done } of workers) assert.equal((await done).status, 0, (await done).stderr);
  await waitFor("every process to end", () => processesUsing(rig.root).length === 0);
  for (const worker of workers)
    assert.deepEqual(globSync("**/tasks/*", { cwd: rig.diskOf(worker) }), [], "a copy was left");

  const kept = (name: string): string[] => linesOf(join(folder(`moved-${name}`), "log"));
  for (const name of names) {
    const { status, problem } = await fleet.get(name);
    assert.equal(status, "completed", `${name}: ${problem}`);
    const files = await fleet.openChanges(name, { workspace: folder(`moved-${name}`) });
    await files.apply().finally(() => files.close());
    const family = await journals(name);
    check(name, family, kept(name), linesOf(witness));
    totals.unknown += family
      .flat()
      .filter((event) => event.type === "tool_result" && event.outcome === "unknown").length;
  }
  assert.ok(
    (await listSessions(store)).every(({ status }) => status === "idle"),
    "a child was left running",
  );
  const starts = rig.workers.map(({ seen }) => seen.events.filter(({ type }) => type === "task_started"));
  const takeovers = starts.flat().filter(({ isTakeover }) => isTakeover).length;
  const moved = names.filter((task) => starts.filter((own) => own.some(({ name }) => name === task)).length > 1).length;
  const rests = rig.workers.flatMap(({ seen }) => seen.events).filter(({ type }) => type === "task_waiting").length;
  assert.ok(takeovers >= 5 && totals.unknown > 0 && rests > 0, "a fault missed the work");
  console.log(
    `${TASKS} tasks and ${2 * TASKS} children completed through 3 kills and 2 freezes, with ${takeovers} takeovers; ${moved} tasks moved between disks; ` +
      `${linesOf(witness).length} commands ran, none twice; ${totals.unknown} outcomes unknown; no journalled file lost; ` +
      `${rests} rests and ${totals.answers} answers, ${totals.killedAnswerers} from a command that was killed; no wake-up lost`,
  );

  const [family, lines] = [await journals("s1"), kept("s1")];
  assert.throws(() => check("s1", family, [], []), /were lost/);
  assert.throws(() => check("s1", family, lines, ["s1:0", "s1:0"]), /ran twice/);
  assert.throws(() => check("s1", family, [...lines, "s0:0"], []), /another task's/);
  console.log("With files dropped, a line doubled or another task's line added, the checks fail as they should");
  for (const name of names) await fleet.remove(name);
  // All that stays of a session is its last number, so that the next of its name reuses none.
  const left = (await store.list()).map(({ name }) => name.split("/")[0]);
  assert.deepEqual(
    left,
    names.map(() => "removed"),
  );
  assert.deepEqual((await client.query("SELECT FROM fairlead_fleet.archives")).rows, []);
} finally {
  over.abort();
  await answering.catch(() => {});
  await client.end();
  await fleet.close();
  await store.close();
  await rig.close();
}
