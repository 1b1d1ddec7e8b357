// A command that decides whether an agent's work is done. All that it must remember is in notes that end with the task,
// so the limit on retries holds across hosts, and a rewind takes a verdict back.
import type { Store } from "@fairlead/durable-outbox";
import { addUsage, noUsage, notify } from "@fairlead/internals";
import { describeSession, inspectSession, readNotes, type RunResult, type Session } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { type NoteKind, type NoteReader, runTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { parseSettings } from "./settings/schemas.ts";

const MAX_OUTPUT_BYTES = 16 * 1024;
const MAX_LISTED_FILES = 100;

type RunFiles = NonNullable<RunResult["files"]>;

export type CheckEvent =
  | { type: "check_started"; at: number; command: string }
  | { type: "check_result"; at: number; command: string; passed: boolean; output: string };

export interface CheckOptions {
  session: Session;
  sandbox: Sandbox<string>;
  /** A shell command, run in the workspace. It passes by exiting with 0. */
  command: string;
  /** How many failures go back to the model, for each message of the user's. Default 3. */
  maxRetries?: number;
  /** For one run of the command, which then counts as failed. Default 10 minutes. */
  timeoutMs?: number;
  onEvent?(this: void, event: CheckEvent): void;
  /** Stops the command or the wait. A run that is under way goes on. */
  signal?: AbortSignal;
}

/** Its `turns`, `usage` and `files` cover the task and all its retries. */
export interface CheckedResult extends RunResult {
  /** Absent if the run did not complete, so that there was nothing to check. */
  check?: { command: string; passed: boolean; output: string };
}

/** `error` says why a check could not be run. */
export type CheckOutcome = { type: "verdict"; result: CheckedResult } | { type: "error"; error: unknown };

const optionsSchema = z.object({
  command: z.string().regex(/\S/, "must not be empty"),
  maxRetries: z.int().nonnegative().default(3),
  timeoutMs: z.number().positive().default(600_000),
});

type Verdict = NonNullable<CheckedResult["check"]>;
type Effort = Pick<RunResult, "turns" | "usage" | "files">;

const STATUS: NoteKind<"unfinished" | "passed" | "failed"> = {
  name: "fairlead.check.status",
  schema: z.enum(["unfinished", "passed", "failed"]),
  endsWithTask: true,
  isListed: true,
};
/** Only a final one, after which no retry follows. */
const VERDICT: NoteKind<Verdict> = {
  name: "fairlead.check.verdict",
  schema: z.object({ command: z.string(), passed: z.boolean(), output: z.string() }),
  endsWithTask: true,
};
/** Each run whose failure has gone back to the model. The session has checked its fields. */
const FAILED_RUN: NoteKind<Effort> = {
  name: "fairlead.check.failed_run",
  schema: z.object({ turns: z.int(), usage: z.custom<Effort["usage"]>(), files: z.custom<RunFiles>().optional() }),
  maxKeys: Number.POSITIVE_INFINITY,
  endsWithTask: true,
};

/**
 * Waits as `session.wait` does, then runs the check, and sends a failure back to the model until the check passes or
 * the retries are used up. The reason is `completed` only if it passed. Call it again after a crash to go on. The model
 * gets up to 16 KiB of the output, from its start and end. A new message stops the command, and its run is checked in
 * turn. An undo takes the retries back too.
 *
 * In `listSessions`, `notes?.["fairlead.check.status"]?.[""]` is then `passed`, `failed` or `unfinished`.
 */
export async function waitAndCheck(options: CheckOptions): Promise<CheckedResult | undefined> {
  const { session } = options;
  const { check, signal } = prepare(options);
  for (;;) {
    const last = await session.wait({ signal });
    if (last?.reason !== "completed") return last && wholeTask(last, session.notes);
    const result = await check(last);
    if (result) return result;
  }
}

/**
 * Checks each run that completes from now on, and goes on with a check that an earlier host left, until `signal` aborts
 * or the session closes. `isBusy` is true while the command runs, when the session itself is idle.
 */
export function checkEachRun(options: CheckOptions & { onOutcome(this: void, outcome: CheckOutcome): void }): {
  readonly isBusy: boolean;
} {
  const { session, onOutcome } = options;
  const { check, signal } = prepare(options);
  const state = { isBusy: false };
  const report = (error: unknown): void => (signal.aborted ? undefined : notify(onOutcome, { type: "error", error }));
  async function checkLastRun(): Promise<void> {
    if (session.status !== "idle" || session.notes.get(VERDICT, "")) return;
    state.isBusy = true;
    try {
      const last = await session.wait({ signal });
      const result = last?.reason === "completed" && (await check(last));
      if (result) notify(onOutcome, { type: "verdict", result });
    } finally {
      state.isBusy = false;
    }
  }
  async function follow(after: number): Promise<void> {
    if (session.notes.get(STATUS, "") === "unfinished") await checkLastRun().catch(report);
    for await (const { type } of session.events({ after, signal }))
      if (type === "result") await checkLastRun().catch(report);
  }
  follow(session.lastSeq).catch(report);
  return state;
}

/** `check` gives undefined if the work goes on: a failure has gone back to the model, or a new message has come. */
function prepare(options: CheckOptions): {
  check(this: void, last: RunResult): Promise<CheckedResult | undefined>;
  signal: AbortSignal;
} {
  const { session, sandbox, onEvent } = options;
  const { command, maxRetries, timeoutMs } = parseSettings(optionsSchema, { ...options, labels: undefined });
  const signal = AbortSignal.any([session.signal, ...(options.signal ? [options.signal] : [])]);
  const [bash] = workspaceTools(sandbox, { timeoutMs, maxOutputBytes: MAX_OUTPUT_BYTES, maxSavedOutputBytes: 0 });

  async function check(last: RunResult): Promise<CheckedResult | undefined> {
    if (session.status === "running") return undefined;
    const failures = session.notes.all(FAILED_RUN).size;
    using overtaken = watchForMessage(session);
    await session.note((notes) => {
      notes.set(STATUS, "", "unfinished");
      notes.set(VERDICT, "", undefined);
    });
    notify(onEvent, { type: "check_started", at: Date.now(), command });
    const context = { signal: AbortSignal.any([signal, overtaken.signal]), callId: "check", progress() {} };
    const { isError, content: output } = await session.withFiles((files) =>
      runTool(bash as Tool, { command }, { ...context, files }),
    );
    signal.throwIfAborted();
    if (overtaken.signal.aborted || session.status !== "idle") return undefined;
    const verdict = { command, passed: !isError, output };
    if (verdict.passed || failures >= maxRetries) {
      const result = judged(wholeTask(last, session.notes), verdict);
      const noted = session.note((notes) => {
        notes.set(STATUS, "", verdict.passed ? "passed" : "failed");
        notes.set(VERDICT, "", verdict);
      });
      notify(onEvent, { type: "check_result", at: Date.now(), ...verdict });
      return noted.then(() => result);
    }
    const request = "Find the cause and fix it, without weakening the check. It runs again when you are done.";
    const sent = session.send(`The work is not done, because this check fails: ${command}\n\n${output}\n\n${request}`, {
      isFollowUp: true,
      notes: (notes) => notes.set(FAILED_RUN, String(failures), last),
    });
    notify(onEvent, { type: "check_result", at: Date.now(), ...verdict });
    return sent.then(() => undefined);
  }
  return { check, signal };
}

/** Its signal aborts at the session's next message. */
function watchForMessage(session: Session): { signal: AbortSignal } & Disposable {
  const watch = new AbortController();
  const { signal } = watch;
  void (async () => {
    for await (const { type } of session.events({ after: session.lastSeq, signal }))
      if (type === "user_message") watch.abort();
  })().catch(() => {});
  return { signal, [Symbol.dispose]: () => watch.abort() };
}

/** What `waitAndCheck` gave for the session's last run. Undefined if it has reached no verdict on that run. */
export async function readCheckedResult(store: Store, name: string): Promise<CheckedResult | undefined> {
  const status = (await describeSession(store, name))?.notes?.[STATUS.name]?.[""];
  if (status === undefined || status === "unfinished") return undefined;
  const [summary, notes] = [await inspectSession(store, name), await readNotes(store, name)];
  const verdict = notes.get(VERDICT, "");
  return summary?.status === "idle" && summary.lastResult && verdict
    ? judged(wholeTask(summary.lastResult, notes), verdict)
    : undefined;
}

function judged(result: RunResult, check: Verdict): CheckedResult {
  if (check.passed) return { ...result, check };
  return { ...result, reason: "error", error: `The check fails: ${check.command}`, check };
}

/** The runs since the user's last message, as one. */
function wholeTask(last: RunResult, notes: NoteReader): RunResult {
  return { ...last, ...[...notes.all(FAILED_RUN).values(), last].reduce(joinRuns) };
}

function joinRuns(earlier: Effort, last: Effort): Effort {
  const usage = noUsage();
  for (const run of [earlier, last]) addUsage(usage, run.usage);
  const files = earlier.files && last.files ? joinFiles(earlier.files, last.files) : last.files;
  return { turns: earlier.turns + last.turns, usage, ...(files && { files }) };
}

/** `count` may be too high: a file that both runs changed counts twice, unless both results list it. */
function joinFiles(earlier: RunFiles, last: RunFiles): RunFiles {
  const byPath = new Map(earlier.changes.map((change) => [change.path, change]));
  for (const change of last.changes) {
    const [{ path, kind }, first = change] = [change, byPath.get(change.path)];
    if (first.kind === "added" && kind === "removed") byPath.delete(path);
    else
      byPath.set(path, {
        ...first,
        ...change,
        kind: first.kind === "added" ? "added" : kind === "added" ? "changed" : kind,
      });
  }
  const changes = [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  const unlisted = earlier.count - earlier.changes.length + last.count - last.changes.length;
  return {
    changes: changes.slice(0, MAX_LISTED_FILES),
    count: changes.length + unlisted,
    isCovered: earlier.isCovered && last.isCovered,
    leftOut: last.leftOut,
    ...((earlier.late ?? last.late) && { late: [...(earlier.late ?? []), ...(last.late ?? [])] }),
  };
}
