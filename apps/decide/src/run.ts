import { constants } from "node:os";
import { isReaderGone } from "@fairlead/cli-kit";
import { createPool, type DecisionError, decideAll, type Pool } from "@fairlead/primed-pool";
import { chooseRuntime } from "./choose-runtime.ts";
import type { Flags } from "./flags.ts";
import { openInput, type Row, readRows } from "./input/rows.ts";
import { chooseFormat } from "./output/choose-format.ts";
import type { Result } from "./output/record.ts";
import { Reporter } from "./output/reporter.ts";
import { type Sink, stdoutSink } from "./output/sink.ts";
import { openSpend, type Spend } from "./spend.ts";
import { readTask, type Task } from "./task.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const DRAIN_AFTER_SIGNAL_MS = 1000;
const LONGEST_TIMEOUT_SECONDS = 7 * 86_400;
/** With a bad key or address every row fails alike, and a long file should not be run to its end to show it. */
const MAX_SET_UP_FAILURES = 25;

export async function run(flags: Flags): Promise<number> {
  const runtime = await chooseRuntime(flags);
  const task = readTask(flags);
  const spend = await openSpend(flags);
  const source = openInput(flags);
  const pool: Pool = createPool({
    runtime,
    maxConcurrent: flags.concurrency,
    timeoutMs: Math.min(flags.timeout, LONGEST_TIMEOUT_SECONDS) * 1000,
    retries: flags.retries,
    onEvent: (event) => reporter.onEvent(event),
  });
  const reporter = new Reporter(() => pool.snapshot().totals, spend, flags.keep);

  const controller = new AbortController();
  const { signal } = controller;
  let stoppedBy: NodeJS.Signals | undefined;
  const stop = (name: NodeJS.Signals): void => {
    stoppedBy ??= name;
    controller.abort();
  };
  for (const name of STOP_SIGNALS) process.on(name, stop);
  process.stdout.on("error", (error: Error) => (isReaderGone(error) ? stop("SIGPIPE") : controller.abort(error)));
  process.stderr.on("error", () => {});

  let sink: Sink | undefined;
  try {
    sink = await openSink(flags, task, reporter, signal);
    const rows = readRows(source, flags);
    const objection = await decideRows({ pool, task, rows, sink, spend, reporter, signal });
    if (objection) {
      reporter.say(`${objection}${flags.out ? "; run the same command again to go on, with a new budget" : ""}`);
      return 1;
    }
    sink.finish(reporter.rows);
    reporter.onInputEnd();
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

async function openSink(flags: Flags, task: Task, reporter: Reporter, signal: AbortSignal): Promise<Sink> {
  if (flags.out === undefined) return stdoutSink(chooseFormat(flags, task), signal);
  // Loaded here, since older versions of Node print a warning for SQLite.
  const { openResumableFile } = await import("./output/resumable-file.ts");
  return openResumableFile(flags.out, { flags, task, say: (text) => reporter.say(text) });
}

interface Batch {
  pool: Pool;
  task: Task;
  rows: AsyncIterable<Row>;
  sink: Sink;
  spend: Spend;
  reporter: Reporter;
  signal: AbortSignal;
}

/** Gives the reason if it stopped for the cost. The rows in flight then end first, since they are paid for. */
async function decideRows({ pool, task, rows, sink, spend, reporter, signal }: Batch): Promise<string | undefined> {
  let stop: { row: number; objection: string } | undefined;
  async function* items(): AsyncGenerator<Result["item"]> {
    for await (const row of rows) yield { ...row, earlier: sink.recall(row) };
  }
  const results = decideAll(pool, {
    spec: task.spec,
    items: items(),
    request({ row, line, input, earlier }) {
      if (!input || earlier || stop) return undefined;
      const objection = spend.objection();
      if (!objection) return { input, outputSchema: task.outputSchema, onSpend: (tokens) => spend.add(tokens) };
      stop = { row, objection: `stopped before line ${line}: ${objection}` };
      return undefined;
    },
    onSettled(result) {
      if (result.decision && !result.decision.tokens) spend.add(undefined);
      sink.keep(result);
    },
    signal,
  });
  let setUpFailures = 0;
  for await (const result of results) {
    if (result.item.row === stop?.row) return stop.objection;
    reporter.onRow(result);
    await sink.write(result);
    if (result.decision) setUpFailures = 0;
    if (result.error && isSetUpFailure(result.error) && ++setUpFailures >= MAX_SET_UP_FAILURES) {
      throw new Error(
        `Stopped after ${setUpFailures} rows failed alike, with no answer between: ${result.error.message}`,
      );
    }
  }
  return undefined;
}

/** Whether the failure comes from the key, the address or the CLI, and not from the row. */
function isSetUpFailure({ reason, dispatch, status = 0 }: DecisionError): boolean {
  const isWrongAddress = status === 404 || status === 405 || (status >= 300 && status < 400);
  return reason === "auth" || dispatch === "not_dispatched" || isWrongAddress;
}
