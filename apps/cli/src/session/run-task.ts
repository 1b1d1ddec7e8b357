import { describeError, jsonLine, safeText } from "@fairlead/cli-kit";
import { type CheckEvent, waitAndCheck } from "@fairlead/harness";
import { addUsage, codeOf, noUsage } from "@fairlead/internals";
import type { Approve, RunResult, Session, SessionEvent, Wait } from "@fairlead/live-session/host";
import {
  beginClosing,
  EventPrinter,
  exitStatus,
  LineInput,
  onInterrupt,
  onTerminate,
  STOPPING,
} from "@fairlead/terminal";
import type { SessionRecipe } from "../recipes.ts";
import { commandFor, type PlaceFlags } from "./commands.ts";
import type { SessionFlags } from "./flags.ts";
import { composeMessage, mayHaveInput, readsStdin } from "./message.ts";
import { startSession } from "./start.ts";

/** Past this much unread output, live deltas are left out; the events that hold their whole text never are. */
const MAX_UNREAD_BYTES = 16 * 2 ** 20;
const WAITING_STATUS = 3;

export interface Watch {
  onEvent?(event: SessionEvent): void;
  progress?: NodeJS.WriteStream;
  hintsAtStdin?: boolean;
  /** Called in place of failing, if another process has the session. */
  onHostedElsewhere?(): void;
}

/**
 * Sends `task`, or with none goes on with what the session was doing, and gives the exit status. Progress goes to
 * stderr and the answer to stdout. Ctrl-C aborts the run; a second one, or SIGTERM, leaves it to be resumed.
 * SIGTERM first lets running tool calls finish.
 */
export async function runTask(
  task: string | undefined,
  flags: SessionFlags,
  recipe: SessionRecipe,
  watch: Watch = {},
): Promise<number> {
  const { progress = process.stderr } = watch;
  const leave = new AbortController();
  let session: Session | undefined;
  let isAborting = false;
  const stop = (graceMs?: number): void => {
    leave.abort();
    beginClosing(session, graceMs);
  };
  const interrupt = (): void => {
    // While a check runs the session is idle, and there is no run to abort.
    if (isAborting || !session || session.status === "idle" || leave.signal.aborted) return stop(0);
    isAborting = true;
    void session.abort();
  };
  using _interrupts = onInterrupt(interrupt);
  using _terminations = onTerminate(() => {
    if (session?.status === "running") printer.line(STOPPING, "dim");
    stop();
  });
  using input = new LineInput({ output: progress, onInterrupt: interrupt });
  const printer = new EventPrinter({ stream: progress, write: input.write });
  let lastText = "";
  // The turns and usage that this command saw, for when it exits before the run has a result.
  const seen = { turns: 0, usage: noUsage() };
  const show = (event: SessionEvent | CheckEvent): void => {
    if (event.type === "model_reply") lastText = event.text;
    if (event.type === "model_reply" && !event.isCompaction) seen.turns++;
    if ((event.type === "model_reply" || event.type === "model_failed") && event.usage)
      addUsage(seen.usage, event.usage);
    if (event.type === "result" || event.type === "waiting") return;
    const isElsewhere = event.type === "session_opened" && !flags.workspace && event.metadata?.label !== process.cwd();
    if (flags.json && (event.type === "warning" || isElsewhere)) printer.print(event);
    if (!flags.json) return printer.print(event);
    const { type } = event.type === "child_event" ? event.event : event;
    const isLive = type.endsWith("_delta") || type === "tool_output";
    if (!isLive || process.stdout.writableLength < MAX_UNREAD_BYTES) process.stdout.write(jsonLine(event));
  };

  const pause = new AbortController();
  let leavesOnWait = false;
  let waits: Wait[] = [];
  const leaveIfWaiting = (): void => {
    if (!leavesOnWait || session?.status !== "waiting") return;
    waits = session.waits;
    pause.abort();
  };
  const onEvent = (event: SessionEvent): void => {
    show(event);
    if (event.type === "waiting") leaveIfWaiting();
    watch.onEvent?.(event);
  };

  const isStdinTaken = readsStdin(task, flags);
  const approve: Approve = isStdinTaken ? () => "nobody was there to answer" : input.approve;

  let result: RunResult;
  let hasSchema = false;
  try {
    const message = await composeMessage(task, flags, leave.signal);
    await using started = await startSession(flags, recipe, {
      onEvent,
      approve,
      leavesOnWait: true,
      preparesRunner: Boolean(message),
      isAttended: !isStdinTaken && process.stdin.isTTY && progress.isTTY && !flags.askLater,
      signal: leave.signal,
    });
    session = started.session;
    const { check, checkRetries, checkTimeoutMs: timeoutMs } = started.flags;
    const ask = started.flags.ask === true;
    if (ask && isStdinTaken) printer.line("stdin was read for the message, so no call can be approved.", "yellow");
    if (watch.hintsAtStdin && !ask && !isStdinTaken && mayHaveInput())
      printer.line('stdin is not read: add "--attach -" to send it with the task, or give - as the task.', "yellow");
    if (message) await session.send(message);
    leavesOnWait = !ask;
    hasSchema = Boolean(started.flags.outputSchema);
    leaveIfWaiting();
    const signal = AbortSignal.any([leave.signal, pause.signal]);
    const ending = check
      ? waitAndCheck({ ...started, command: check, maxRetries: checkRetries, timeoutMs, onEvent: show, signal })
      : session.wait({ signal });
    result = (await ending) ?? failed("error", "The session has no message yet: give it one");
  } catch (error) {
    if (session && pause.signal.aborted && error === pause.signal.reason)
      return printWaiting(session.name, waits, { ...flags, printer });
    if (!session && codeOf(error) === "busy" && watch.onHostedElsewhere) {
      watch.onHostedElsewhere();
      return 0;
    }
    if (!leave.signal.aborted) failRun(error, flags);
    const advice = session
      ? `Stopped. Go on with: ${commandFor(["resume"], [session.name], flags)}`
      : "Stopped before the session began";
    result = { ...failed("aborted", advice), ...seen };
  }
  printResult(result, {
    json: flags.json,
    printer,
    hasSchema,
    isAnswerShown: progress.isTTY && lastText === result.answer,
  });
  return exitStatus(result);
}

/** Gives the exit status. Each command names its call, so that giving it twice cannot answer the next one. */
export function printWaiting(
  name: string,
  waits: readonly Wait[],
  options: PlaceFlags & { json?: boolean; printer: EventPrinter },
): number {
  const { json, printer } = options;
  if (json) process.stdout.write(jsonLine({ type: "waiting", at: Date.now(), session: name, waits }));
  for (const wait of waits) {
    printer.waits([wait]);
    if (wait.kind !== "approval") continue;
    printer.line(`Answer with: ${commandFor(["approve"], [name, wait.id], options)}`, "yellow");
    printer.line(`         or: ${commandFor(["deny"], [name, wait.id], options)}`, "yellow");
  }
  return WAITING_STATUS;
}

export function printResult(
  result: RunResult,
  options: { json?: boolean; printer?: EventPrinter; hasSchema?: boolean; isAnswerShown?: boolean },
): void {
  const { json, printer = new EventPrinter({ stream: process.stderr }), isAnswerShown = false } = options;
  if (json) {
    if (result.error !== undefined) console.error(`fairlead: ${describeError(result.error)}`);
    process.stdout.write(jsonLine({ type: "result", at: Date.now(), ...result }));
    return;
  }
  const { isTTY } = process.stdout;
  if (result.value !== undefined) process.stdout.write(jsonLine(result.value));
  // A program that asked for JSON gets that or nothing.
  else if (result.answer && !options.hasSchema && !(isTTY && isAnswerShown))
    process.stdout.write(`${safeText(result.answer).replace(/\n$/, "")}\n`);
  printer.result(result);
}

/** Throws `error`. With `--json` the output still ends in a result. */
export function failRun(error: unknown, { json }: { json?: boolean }): never {
  if (json)
    process.stdout.write(jsonLine({ type: "result", at: Date.now(), ...failed("error", describeError(error)) }));
  throw error;
}

function failed(reason: "aborted" | "error", error: string): RunResult {
  return {
    reason,
    answer: "",
    error,
    turns: 0,
    usage: noUsage(),
  };
}
