import { constants } from "node:os";
import { createPool, type DecisionError, decideAll, type Pool } from "@fairlead/primed-pool";
import { chooseRuntime } from "./choose-runtime.ts";
import type { Flags } from "./flags.ts";
import { openInput, type Row, readRows } from "./input/rows.ts";
import { Reporter } from "./output/reporter.ts";
import { type Result, type Sink, stdoutSink } from "./output/sink.ts";
import { readTask, type Task } from "./task.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const DRAIN_AFTER_SIGNAL_MS = 1000;
const LONGEST_TIMEOUT_SECONDS = 7 * 86_400;
/** With a bad key or address every row fails alike, and a long file should not be run to its end to show it. */
const MAX_SET_UP_FAILURES = 25;

export async function run(flags: Flags): Promise<number> {
  const runtime = await chooseRuntime(flags);
  const task = readTask(flags);
  const source = openInput(flags);
  const pool: Pool = createPool({
    runtime,
    maxConcurrent: flags.concurrency,
    timeoutMs: Math.min(flags.timeout, LONGEST_TIMEOUT_SECONDS) * 1000,
    retries: flags.retries,
    onEvent: (event) => reporter.onEvent(event),
  });
  const reporter = new Reporter(() => pool.snapshot().totals);

  const controller = new AbortController();
  const { signal } = controller;
  let stoppedBy: NodeJS.Signals | undefined;
  const stop = (name: NodeJS.Signals): void => {
    stoppedBy ??= name;
    controller.abort();
  };
  for (const name of STOP_SIGNALS) process.on(name, stop);
  process.stdout.on("error", (error: NodeJS.ErrnoException) =>
    error.code === "EPIPE"
      ? stop("SIGPIPE")
      : controller.abort(new Error(`The output cannot be written: ${error.message}`)),
  );
  process.stderr.on("error", () => {});

  let sink: Sink | undefined;
  try {
    sink = await openSink(flags, task, signal);
    await decideRows({ pool, task, rows: readRows(source, flags), sink, reporter, signal });
    sink.finish(reporter.rows);
    if (reporter.rows === 0) reporter.say("the input has no rows");
    return reporter.failed > 0 ? 1 : 0;
  } catch (error) {
    if (!stoppedBy) throw signal.reason ?? error;
    if (flags.out) reporter.say("stopped; run the same command again to go on");
    return 128 + constants.signals[stoppedBy];
  } finally {
    source.destroy();
    await pool.close();
    sink?.close();
    reporter.end();
    for (const name of STOP_SIGNALS) process.off(name, stop);
    // Output that a stalled reader never takes would keep the process alive.
    if (stoppedBy && process.stdout.writableLength > 0) setTimeout(() => process.exit(), DRAIN_AFTER_SIGNAL_MS).unref();
  }
}

async function openSink({ out, model, effort }: Flags, task: Task, signal: AbortSignal): Promise<Sink> {
  if (out === undefined) return stdoutSink(signal);
  // Loaded here, since older versions of Node print a warning for SQLite.
  const { openResumableFile } = await import("./output/resumable-file.ts");
  return openResumableFile(out, { model, effort, ...task });
}

interface Batch {
  pool: Pool;
  task: Task;
  rows: AsyncIterable<Row>;
  sink: Sink;
  reporter: Reporter;
  signal: AbortSignal;
}

async function decideRows({ pool, task, rows, sink, reporter, signal }: Batch): Promise<void> {
  async function* items(): AsyncGenerator<Result["item"]> {
    for await (const row of rows) yield { ...row, earlier: sink.recall(row) };
  }
  const results = decideAll(pool, {
    spec: task.spec,
    items: items(),
    request: ({ input, earlier }) => (input && !earlier ? { input, outputSchema: task.outputSchema } : undefined),
    onSettled: (result) => sink.keep(result),
    signal,
  });
  let setUpFailures = 0;
  for await (const result of results) {
    reporter.onRow(result);
    await sink.write(result);
    if (result.decision) setUpFailures = 0;
    if (result.error && isSetUpFailure(result.error) && ++setUpFailures >= MAX_SET_UP_FAILURES) {
      throw new Error(
        `Stopped after ${setUpFailures} rows failed alike, with no answer between: ${result.error.message}`,
      );
    }
  }
}

/** Whether the row's own text had no part in it. */
function isSetUpFailure({ reason, dispatch, status = 0 }: DecisionError): boolean {
  const isWrongAddress = status === 404 || status === 405 || (status >= 300 && status < 400);
  return reason === "auth" || dispatch === "not_dispatched" || isWrongAddress;
}
