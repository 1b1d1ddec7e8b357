// The real Claude CLI at its pinned version, against a mock that answers at once, in a network that holds nothing else.
// Warm and cold are whole `decide` calls on a primed key, in pools with one spare and with none; a pause before each
// lets the spare start. Idle processes are counted by pid after 64 keys were primed and asked, not taken from the pool.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { race, report } from "@fairlead/bench";
import { claudeRuntime } from "../src/claude.ts";
import { createPool, type Pool } from "../src/index.ts";
import { startMockProvider } from "../test/support/mock-provider.ts";
import { longSpec } from "../test/support/specs.ts";
import { DUMMY_AUTH, vendorCli } from "../test/support/vendor-clis.ts";

if (!process.env.FAIRLEAD_CONFINED) {
  const script = (name: string): string => join(import.meta.dirname, "../contract", name);
  if (spawnSync(script("confine.sh"), ["true"]).status !== 0) {
    console.log("| Claude CLI | skipped | | needs Linux and bubblewrap |");
    process.exit();
  }
  execFileSync(script("install.sh"), { stdio: "inherit" });
  process.exit(
    spawnSync(script("confine.sh"), [process.execPath, import.meta.filename], { stdio: "inherit" }).status ?? 1,
  );
}

const BUDGET = 4;
const mock = await startMockProvider({ isRecording: false });
const pids: number[] = [];

function poolWith(maxSpares: number): Pool {
  const runtime = claudeRuntime({
    command: vendorCli("claude"),
    model: "sonnet",
    auth: DUMMY_AUTH,
    baseUrl: mock.url,
    maxSpares,
  });
  return createPool({
    runtime,
    timeoutMs: 120_000,
    onEvent: (event) => event.type === "process_started" && pids.push(event.pid),
  });
}

async function timeDecision(pool: Pool): Promise<number> {
  await sleep(400);
  const start = performance.now();
  await pool.decide(longSpec(), { input: "Which team?" });
  return performance.now() - start;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const [warm, cold] = [poolWith(1), poolWith(0)];
const times = await race(
  { warm: () => timeDecision(warm), cold: () => timeDecision(cold) },
  { rounds: 11, warmups: 1 },
);
report({
  work: "Claude CLI: a warm fork, times faster than a cold one",
  value: times.cold / times.warm,
  atLeast: 4,
  detail: times,
});
await Promise.all([warm.close(), cold.close()]);

const wide = poolWith(BUDGET);
await Promise.all(
  Array.from({ length: 64 }, (_, index) => wide.decide(longSpec(`key ${index}`), { input: "Which team?" })),
);
// The last forks need a moment to exit.
await sleep(1500);
const detail = `${wide.snapshot().sessions} keys primed, budget ${BUDGET}`;
report({
  work: "Claude CLI: idle processes with 64 keys",
  value: pids.filter(isRunning).length,
  unit: "",
  atMost: BUDGET,
  detail,
});
await wide.close();
await mock.close();
