// What a session costs a fleet, from one run of the built command on a real Postgres, with a scripted model. Linux only.
// Memory: the growth in proportional set size of a worker and all below it, from one session to 17 that wait for the model.
// Turns: each session then makes 20 turns with one `bash` call, whose result is 2 kB; CPU time is the machine's, less Postgres's and the model's.
// Takeover: from a signal to the worker until a session's next model request arrives from an idle second worker.
import { setTimeout as sleep } from "node:timers/promises";
import { cpuMsOf, machineCpuMs, median, megabytesOf, report } from "@fairlead/bench";
import { descendants, LEASE_SECONDS, startRig, statOf, waitFor, type WorkerProcess } from "../test/support/rig.ts";
import pg from "pg";

const SESSIONS = 17;
const TURNS = 20;
const names = Array.from({ length: SESSIONS }, (_, index) => `s${index}`);
const gate = Promise.withResolvers<void>();
const waiting = new Set<string>();
/** When each session asked for the turn that is never answered. */
const stalled = new Map<string, number>();

const rig = await startRig(async ({ history, turn }) => {
  const name = history[0]?.text ?? "";
  waiting.add(name);
  await gate.promise;
  if (turn < TURNS)
    return { toolCalls: [{ name: "bash", arguments: { command: "head -c 1500 /dev/urandom | base64" } }] };
  stalled.set(name, performance.now());
  return { hang: true };
});
const client = new pg.Client(rig.server.url);
await client.connect();

async function sample({ child: { pid = 0 } }: WorkerProcess): Promise<Record<string, number>> {
  const { rows } = await client.query<{ pid: number; wal: number }>(
    "SELECT pg_backend_pid() AS pid, (pg_current_wal_lsn() - '0/0')::float8 AS wal",
  );
  const postmaster = Number(statOf(rows[0]?.pid)[1]);
  return {
    megabytes: megabytesOf(pid),
    processes: descendants(pid).length,
    workerMs: cpuMsOf(pid, { isAlone: true }),
    allMs: machineCpuMs() - cpuMsOf(postmaster) - cpuMsOf(process.pid, { isAlone: true }),
    postgresMs: cpuMsOf(postmaster),
    walKb: (rows[0]?.wal ?? 0) / 1000,
  };
}

function growth(before: Record<string, number>, after: Record<string, number>, count: number): (key: string) => number {
  return (key) => ((after[key] ?? Number.NaN) - (before[key] ?? Number.NaN)) / count;
}

async function takeOver(holder: WorkerProcess, signal: "SIGTERM" | "SIGKILL"): Promise<WorkerProcess> {
  const heir = await rig.startWorker(SESSIONS);
  stalled.clear();
  const start = performance.now();
  holder.child.kill(signal);
  await waitFor("the takeover", () => stalled.size === SESSIONS);
  const seconds = [...stalled.values()].map((at) => (at - start) / 1000);
  report({
    work: `Take over ${SESSIONS} sessions after ${signal}, median${signal === "SIGKILL" ? ` (lease ${LEASE_SECONDS} s)` : ""}`,
    value: median(seconds),
    unit: " s",
    detail: `first ${Math.min(...seconds).toFixed(1)} s, last ${Math.max(...seconds).toFixed(1)} s`,
  });
  return heir;
}

try {
  const worker = await rig.startWorker(SESSIONS);
  const idle = async (count: number): Promise<Record<string, number>> => {
    await rig.submit(names.slice(0, count));
    await waitFor("the sessions to start", () => waiting.size === count);
    await sleep(2000);
    return sample(worker);
  };
  const [one, all] = [await idle(1), await idle(SESSIONS)];
  const each = growth(one, all, SESSIONS - 1);
  report({
    work: "Memory per idle session",
    value: each("megabytes"),
    unit: " MB",
    detail: `${each("processes").toFixed(0)} processes each`,
  });
  report({ work: "CPU to start a session", value: each("allMs"), unit: " ms" });

  gate.resolve();
  await waitFor("the turns", () => stalled.size === SESSIONS);
  const busy = await sample(worker);
  const turn = growth(all, busy, SESSIONS * TURNS);
  report({
    work: "CPU per turn on a worker's machine",
    value: turn("allMs"),
    unit: " ms",
    detail: `of which the worker's own process ${turn("workerMs").toFixed(1)} ms`,
  });
  report({
    work: "CPU per turn in Postgres",
    value: turn("postgresMs"),
    unit: " ms",
    detail: `${turn("walKb").toFixed(1)} kB of write-ahead log`,
  });
  const grown = growth(one, busy, SESSIONS - 1);
  report({
    work: `Memory per session just after ${TURNS} turns`,
    value: grown("megabytes"),
    unit: " MB",
  });

  await takeOver(await takeOver(worker, "SIGTERM"), "SIGKILL");
} finally {
  await client.end();
  await rig.close();
}
