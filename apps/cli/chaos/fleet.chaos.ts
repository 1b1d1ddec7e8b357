// Three real workers with real runners, and a real Postgres; only the model is scripted. The sessions come in waves, so
// that each fault strikes work in progress, and every third is steered. Each tool call appends its own line to a file.
// FAIRLEAD_SESSIONS changes their number. At the end the evidence is tampered with, and the checks must notice.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openFleet } from "@fairlead/fleet";
import { readSession, type StoredEvent } from "@fairlead/live-session/host";
import type { ScriptedRequest, Step } from "@fairlead/llm-sse-bridge/testing";
import { processesUsing } from "@fairlead/testkit/processes";
import { descendants, haveEnded, seededRandom, startRig, waitFor, type WorkerProcess } from "../test/support/rig.ts";

const SESSIONS = Number(process.env.FAIRLEAD_SESSIONS ?? 100);
const CONCURRENCY = 4;
const TOOL_TURNS = 5;
const random = seededRandom();

/** What was acknowledged to someone, and so must be in the journal at the end. */
interface Evidence {
  messages: string[];
  /** Tool results that the model was shown. */
  results: Set<string>;
  /** The journal as it was read just before a restart of Postgres. */
  snapshots: StoredEvent[][];
}
const evidence = new Map<string, Evidence>();
const lastAsked = new Map<string, { turn: number; at: number }>();
const totals = { killed: 0, steers: 0, calls: 0, unknown: 0, records: 0 };

function script({ history, turn }: ScriptedRequest): Step {
  const name = history[0]?.text ?? "";
  lastAsked.set(name, { turn, at: performance.now() });
  for (const { role, text } of history) if (role === "tool") evidence.get(name)?.results.add(text);
  if (turn >= TOOL_TURNS) return { text: "done" };
  const command = `echo ${turn} >> log; sleep 0.3; cat /proc/sys/kernel/random/uuid`;
  return { toolCalls: [{ name: "bash", arguments: { command } }], delayMs: 100 };
}

const rig = await startRig(script);
const { url } = rig.server;
const store = await openPostgresStore({ url });
const fleet = await openFleet({ url, store });
const journal = (name: string): Promise<StoredEvent[]> => Array.fromAsync(readSession(store, name));
const workers = await Promise.all([1, 2, 3].map(() => rig.startWorker(CONCURRENCY)));

async function tasksOf({ child }: WorkerProcess): Promise<string[]> {
  const running = await fleet.list({ status: "running" });
  return running.filter(({ worker }) => worker?.includes(`:${child.pid}:`)).map(({ name }) => name);
}

/** A worker that is in the middle of a session, a seeded moment later. */
async function busyWorker(): Promise<WorkerProcess> {
  const isMidway = (name: string): boolean => {
    const { turn = TOOL_TURNS, at = 0 } = lastAsked.get(name) ?? {};
    return turn < TOOL_TURNS - 2 && performance.now() - at < 500;
  };
  let busy: WorkerProcess[] = [];
  await waitFor("a busy worker", async () => {
    const held = await Promise.all(workers.map(tasksOf));
    busy = workers.filter((_, index) => held[index]?.some(isMidway));
    return busy.length > 0;
  });
  await sleep(random() * 400);
  return busy[Math.floor(random() * busy.length)] ?? assert.fail();
}

async function replace(victim: WorkerProcess, signal: "SIGKILL" | "SIGTERM"): Promise<void> {
  const children = descendants(victim.child.pid);
  victim.child.kill(signal);
  const { status, stderr } = await victim.done;
  if (signal === "SIGTERM") assert.equal(status, 0, stderr);
  else totals.killed++;
  await waitFor("a dead worker's children to end", () => haveEnded(children));
  workers[workers.indexOf(victim)] = await rig.startWorker(CONCURRENCY);
}

async function freeze(victim: WorkerProcess): Promise<void> {
  victim.child.kill("SIGSTOP");
  await sleep(500);
  const [names, children] = [await tasksOf(victim), descendants(victim.child.pid)];
  assert.ok(names.length > 0, "the frozen worker held nothing");
  await waitFor("the others to finish a frozen worker's tasks", async () =>
    (await Promise.all(names.map((name) => fleet.get(name)))).every(({ status }) => status === "completed"),
  );
  const before = await Promise.all(names.map(journal));
  victim.child.kill("SIGCONT");
  await waitFor("a woken worker to end its children", () => victim.find("task_lost") && haveEnded(children));
  assert.deepEqual(await Promise.all(names.map(journal)), before, "a woken worker wrote to a journal");
}

async function restart(mode: "fast" | "immediate"): Promise<void> {
  for (const { name } of await fleet.list({ status: "running" })) {
    if (lastAsked.has(name)) evidence.get(name)?.snapshots.push(await journal(name));
  }
  await rig.server.restart(mode);
}

const kill = (victim: WorkerProcess): Promise<void> => replace(victim, "SIGKILL");
const FAULTS: Record<string, (victim: WorkerProcess) => Promise<void>> = {
  "SIGKILL a worker": kill,
  "crash Postgres": () => restart("immediate"),
  "SIGKILL another": kill,
  "SIGSTOP a worker past its lease": freeze,
  "SIGTERM a worker": (victim) => replace(victim, "SIGTERM"),
  "restart Postgres and SIGKILL a worker": async (victim) => {
    victim.child.kill("SIGKILL");
    await restart("fast");
    await kill(victim);
  },
  "SIGKILL a fourth": kill,
};

function check(name: string, events: StoredEvent[], lines: string[]): void {
  const { messages, results, snapshots } = evidence.get(name) ?? assert.fail();
  assert.equal(new Set(lines).size, lines.length, `${name}: a tool ran twice`);
  const calls = events.flatMap((event) => (event.type === "tool_call" ? String(event.arguments.command) : []));
  const outputs = events.filter((event) => event.type === "tool_result");
  const lost = `${name}: an acknowledged record was lost`;
  for (const line of lines)
    assert.ok(
      calls.some((command) => command.startsWith(`echo ${line} `)),
      lost,
    );
  for (const text of results)
    assert.ok(
      outputs.some(({ content }) => content === text),
      lost,
    );
  for (const snapshot of snapshots) assert.deepEqual(events.slice(0, snapshot.length), snapshot, lost);
  const journalled = events.flatMap((event) => (event.type === "user_message" ? event.text : []));
  assert.deepEqual(journalled, messages, `${name}: a message was not journalled once`);
  assert.deepEqual([calls.length, outputs.length], [TOOL_TURNS, TOOL_TURNS], `${name}: a call is missing or repeated`);
  assert.ok(lines.length >= outputs.filter(({ isError }) => !isError).length, `${name}: a result has no effect`);
}

function linesOf(name: string): string[] {
  const path = join(rig.root, name, "log");
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}

try {
  const faults = Object.entries(FAULTS);
  assert.ok(SESSIONS >= faults.length, `FAIRLEAD_SESSIONS must be ${faults.length} or more`);
  const names = Array.from({ length: SESSIONS }, (_, index) => `s${index}`);
  for (const [wave, [what, strike]] of faults.entries()) {
    const batch = names.filter((_, index) => index % faults.length === wave);
    for (const name of batch) evidence.set(name, { messages: [name], results: new Set(), snapshots: [] });
    // Those of earlier waves are submitted again, and must not run again.
    await rig.submit([...evidence.keys()]);
    await waitFor("the wave to begin", () => batch.some((name) => lastAsked.has(name)));
    for (const name of batch.filter((_, index) => index % 3 === 0)) {
      await fleet.steer(name, `steer for ${name}`);
      evidence.get(name)?.messages.push(`steer for ${name}`);
      totals.steers++;
    }
    await strike(await busyWorker());
    console.log(`${(performance.now() / 1000).toFixed(0)} s: ${what}`);
  }
  await waitFor("every session to end", async () =>
    (await fleet.list({ limit: SESSIONS })).every(({ status }) => status !== "queued" && status !== "running"),
  );
  for (const { child } of workers) child.kill("SIGTERM");
  for (const { done } of workers) assert.equal((await done).status, 0, (await done).stderr);
  await waitFor("every process to end", () => processesUsing(rig.root).length === 0);

  for (const name of names) {
    const { status, problem } = await fleet.get(name);
    assert.equal(status, "completed", `${name}: ${problem}`);
    const events = await journal(name);
    check(name, events, linesOf(name));
    totals.records += events.length;
    totals.calls += linesOf(name).length;
    totals.unknown += events.filter((event) => event.type === "tool_result" && event.outcome === "unknown").length;
  }
  const takeovers = rig.workers.flatMap(({ seen }) => seen.events).filter(({ isTakeover }) => isTakeover).length;
  assert.ok(takeovers > totals.killed, "a fault missed the work");
  console.log(
    `${SESSIONS} sessions completed through ${totals.killed} kills, a freeze and two restarts of Postgres, with ${takeovers} takeovers; ` +
      `${totals.calls} commands ran, none twice; ${totals.unknown} outcomes unknown; ${totals.steers} steers and ${totals.records} events, none lost; no process left`,
  );

  const [events, lines] = [await journal("s0"), linesOf("s0")];
  assert.throws(() => check("s0", events, [...lines, ...lines]), /ran twice/);
  for (const type of ["tool_call", "tool_result", "user_message"]) {
    const damaged = events.filter((event) => event.type !== type);
    assert.throws(() => check("s0", damaged, lines), /was lost|not journalled once/);
  }
  console.log("With a line doubled or records dropped, the checks fail as they should");
} finally {
  await fleet.close();
  await store.close();
  await rig.close();
}
