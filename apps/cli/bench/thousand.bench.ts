// One host keeps 1,000 sessions open, each with a workspace, a sandbox and `bash`, in one SQLite store. Each is sent a
// message every 10 s, and makes one turn with a command. The model is in another process, and parses nothing. Memory is
// the PSS of the host and all below it, after the last turn. The delay is that of the host's event loop, and the CPU
// time is the whole machine's. Linux only.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { machineCpuMs, median, megabytesOf, report, scratchDir } from "@fairlead/bench";
import { type Harness, openHarness, openState } from "@fairlead/harness";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { startIdleModel, urlOf } from "./idle-model.ts";

const SESSIONS = Number(process.env.FAIRLEAD_SESSIONS ?? 1000);
const EVERY_MS = 10_000;
const ROUNDS = 4;
const OPENED_AT_ONCE = 8;

async function host(origin: string): Promise<void> {
  await using state = await openState(join(scratchDir(), "state"));
  const plan = { runs: [1], tool: "bash", input: { command: "head -c 3000 /dev/urandom | base64" } };
  const harnesses: Harness[] = [];
  const turn = async ({ session }: Harness): Promise<number> => {
    const start = performance.now();
    assert.equal((await session.prompt("go")).turns, 2);
    return performance.now() - start;
  };
  const open = async (name: string): Promise<void> => {
    const baseUrl = urlOf(origin, name, plan);
    const workspace = scratchDir();
    const harness = await openHarness({
      name,
      state,
      workspace,
      model: "openai/m",
      baseUrl,
      runner: liveRunnerCommand(),
    });
    harnesses.push(harness);
    await harness.session.ping();
  };
  const names = Array.from({ length: SESSIONS }, (_, at) => `s${at}`).values();
  await Promise.all(
    Array.from({ length: OPENED_AT_ONCE }, async () => {
      for (const name of names) await open(name);
    }),
  );

  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const before = { ms: performance.now(), cpuMs: machineCpuMs() };
  const runs = await Promise.all(
    harnesses.map(async (harness, at) => {
      const times: number[] = [];
      for (let round = 0; round < ROUNDS; round++) {
        await sleep(Math.max(0, before.ms + (round + at / SESSIONS) * EVERY_MS - performance.now()));
        times.push(await turn(harness));
      }
      return times;
    }),
  );
  delay.disable();
  const seconds = (performance.now() - before.ms) / 1000;
  const cpuMs = (machineCpuMs() - before.cpuMs) / (SESSIONS * ROUNDS);
  const work = `${SESSIONS.toLocaleString("en")} live sessions`;
  report({ work: `${work}: memory`, value: megabytesOf(process.pid) / 1000, unit: " GB", atMost: 4 });
  report({
    work: "The host's delay at the 99th percentile",
    value: delay.percentile(99) / 1e6,
    unit: " ms",
    atMost: 50,
  });
  report({
    work: "Turns made each second",
    value: (SESSIONS * ROUNDS) / seconds,
    unit: "",
    atLeast: (0.95 * SESSIONS * 1000) / EVERY_MS,
    detail: { "CPU for each": cpuMs, "median run": median(runs.flat()) },
  });
  await Promise.all(harnesses.map((harness) => harness.close()));
}

if (process.argv[2]) await host(process.argv[2]);
else {
  const model = await startIdleModel();
  [process.exitCode] = (await once(fork(import.meta.filename, [model.origin]), "exit")) as [number];
  model.close();
}
