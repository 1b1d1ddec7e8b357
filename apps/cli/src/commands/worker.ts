import { join } from "node:path";
import {
  addSettings,
  configuredConfinement,
  describeError,
  jsonLine,
  oneLine,
  positiveInteger,
  positiveNumber,
  type Settings,
} from "@fairlead/cli-kit";
import { requireIsolation } from "@fairlead/cli-kit/sandbox";
import type { WorkerEvent, WorkerOptions } from "@fairlead/fleet";
import { abortableOpening } from "@fairlead/internals";
import { onInterrupt, onTerminate } from "@fairlead/terminal";
import type { Command } from "commander";
import { requireUrl, STATE_FLAG } from "../fleet/connect.ts";
import { describeWaits } from "../fleet/describe-waits.ts";
import { openTask } from "../fleet/open-task.ts";
import { throughOutage } from "../fleet/outage.ts";
import { openState } from "../session/state.ts";

interface WorkerFlags extends Settings {
  concurrency: number;
  maxPerOwner?: number;
  grace: number;
  json?: boolean;
}

type Notice = WorkerEvent | { type: "worker_started"; id: string; concurrency: number };

export function addWorker(program: Command): void {
  addSettings(program.command("worker"), ["baseUrl", "headers", "isolation"])
    .option("--concurrency <n>", "sessions at a time", positiveInteger, 4)
    .option("--max-per-owner <n>", "one owner's tasks at a time, on all workers (default: no limit)", positiveInteger)
    .option("--grace <seconds>", "how long running commands may go on after SIGTERM or Ctrl-C", positiveNumber, 10)
    .option(...STATE_FLAG)
    .option("--json", "print one JSON event a line")
    .addHelpText("after", "\n--header goes with every task. --base-url and --isolation are for tasks that name none.")
    .action(work);
}

async function work(flags: WorkerFlags): Promise<void> {
  const url = requireUrl(flags.state);
  const { startWorker } = await import("@fairlead/fleet");
  const warned = new Set<string>();
  const report = (notice: Notice): void => {
    if (flags.json) process.stdout.write(jsonLine({ ...notice, at: Date.now() }));
    else console.error(`${new Date().toLocaleString("sv")} ${oneLine(describe(notice))}`);
  };
  // Every session would give the same warning, such as that there is no isolation.
  const warnOnce = (message: string): void => {
    if (!warned.has(message)) report({ type: "warning", message });
    if (warned.size < 1000) warned.add(message);
  };

  const { concurrency, isolation = configuredConfinement().isolation } = flags;
  await requireIsolation({ isolation }, warnOnce);
  const { promise: closed, resolve } = Promise.withResolvers<void>();
  const starting = new AbortController();
  let stop = (_options?: { graceMs?: number }): void => starting.abort();
  let interrupts = 0;
  using _interrupts = onInterrupt(() => stop(interrupts++ > 0 ? { graceMs: 0 } : {}));
  let terminations = 0;
  using _terminations = onTerminate(() => terminations++ === 0 && stop());

  const { signal } = starting;
  const waiting = { warn: warnOnce, signal };
  try {
    await using state = await throughOutage(() => abortableOpening(openState(flags.state), signal), waiting);
    const options: WorkerOptions = {
      url,
      store: state.store,
      folder: state.folder && join(state.folder, "tasks"),
      concurrency,
      maxTasksPerOwner: flags.maxPerOwner,
      graceMs: flags.grace * 1000,
      open: (task) =>
        openTask(task, { state, isolation, baseUrl: flags.baseUrl, headers: flags.headers, warn: warnOnce }),
      onEvent: report,
      signal,
    };
    await using worker = await throughOutage(() => startWorker(options), waiting);
    stop = (closeOptions) => resolve(worker.close(closeOptions));
    report({ type: "worker_started", id: worker.id, concurrency });
    await closed;
  } catch (error) {
    // A worker that is stopped before it has started has nothing to hand back.
    if (!signal.aborted) throw error;
  }
}

function describe(notice: Notice): string {
  if (notice.type === "worker_started") return `Worker ${notice.id} runs up to ${notice.concurrency} sessions`;
  if (notice.type === "warning") return `Warning: ${describeError(notice.message)}`;
  if (notice.type === "task_started") return `${notice.name}: ${notice.isTakeover ? "taken over" : "started"}`;
  if (notice.type === "task_waiting") return `${notice.name}: waiting for ${describeWaits(notice.waits)}`;
  if (notice.type === "task_lost") return `${notice.name}: no longer this worker's`;
  const what = notice.type === "task_ended" ? notice.status : "handed back";
  return `${notice.name}: ${what}${notice.problem ? `. ${notice.problem}` : ""}`;
}
