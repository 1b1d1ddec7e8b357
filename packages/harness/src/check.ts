// A command that decides whether an agent's work is done. The journal tells how many failures have gone back to the
// model, so the limit holds across hosts. The last verdict is kept beside the journal, in a log of its own.
import type { Store } from "@fairlead/durable-outbox";
import { addUsage, noUsage, notify } from "@fairlead/internals";
import { readSession, type RunResult, type Session } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { runTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { parseSettings } from "./settings/schemas.ts";

const LOG_PREFIX = "check/";
const MESSAGE_PREFIX = "check-failed-";
const MAX_OUTPUT_BYTES = 16 * 1024;
const MAX_LISTED_FILES = 100;

type RunFiles = NonNullable<RunResult["files"]>;

export type CheckEvent =
  | { type: "check_started"; at: number; command: string }
  | { type: "check_result"; at: number; command: string; passed: boolean; output: string };

export interface CheckOptions {
  session: Session;
  sandbox: Sandbox<string>;
  /** The session's own. */
  store: Store;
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

const optionsSchema = z.object({
  command: z.string().regex(/\S/, "must not be empty"),
  maxRetries: z.int().nonnegative().default(3),
  timeoutMs: z.number().positive().default(600_000),
});

/** `check` is set only for a final verdict, after which no retry follows. `resultAt` identifies the run. */
const verdictSchema = z.object({
  resultAt: z.number(),
  check: z.object({ command: z.string(), passed: z.boolean(), output: z.string() }).optional(),
});
type Verdict = z.infer<typeof verdictSchema>;

interface Task {
  result: RunResult;
  resultAt: number;
  resultSeq: number;
  retries: number;
}

/**
 * Waits as `session.wait` does, then runs the check, and sends a failure back to the model until the check passes or
 * the retries are used up. The reason is `completed` only if it passed. Call it again after a crash to go on.
 */
export async function waitAndCheck(options: CheckOptions): Promise<CheckedResult | undefined> {
  const { session, sandbox, store, onEvent } = options;
  const { command, maxRetries, timeoutMs } = parseSettings(optionsSchema, { ...options, labels: undefined });
  const signal = AbortSignal.any([session.signal, ...(options.signal ? [options.signal] : [])]);
  const [bash] = workspaceTools(sandbox, { timeoutMs, maxOutputBytes: MAX_OUTPUT_BYTES, maxSavedOutputBytes: 0 });
  for (;;) {
    const last = await session.wait({ signal });
    const task = last && (await readTask(store, session.name, signal));
    if (!task) return last;
    const { resultAt } = task;
    const { turns, usage, files } = task.result;
    const result = { ...last, turns, usage, ...(files && { files }) };
    if (result.reason !== "completed") return result;

    await writeVerdict(store, session.name, { resultAt });
    notify(onEvent, { type: "check_started", at: Date.now(), command });
    const { isError, content: output } = await session.withFiles((files) =>
      runTool(bash as Tool, { command }, { signal, callId: "check", progress() {}, files }),
    );
    signal.throwIfAborted();
    const check = { command, passed: !isError, output };
    notify(onEvent, { type: "check_result", at: Date.now(), ...check });
    if (check.passed || task.retries >= maxRetries) {
      await writeVerdict(store, session.name, { resultAt, check });
      return judged(result, check);
    }
    const request = "Find the cause and fix it, without weakening the check. It runs again when you are done.";
    await session.send(`The work is not done, because this check fails: ${command}\n\n${output}\n\n${request}`, {
      id: `${MESSAGE_PREFIX}${task.resultSeq}`,
    });
  }
}

/** What `waitAndCheck` gave for the session's last run. Undefined if it has reached no verdict on that run. */
export async function readCheckedResult(store: Store, name: string): Promise<CheckedResult | undefined> {
  const verdict = verdictSchema.safeParse((await store.stat(LOG_PREFIX + name))?.cursor).data;
  if (!verdict?.check) return undefined;
  const task = await readTask(store, name);
  return task?.resultAt === verdict.resultAt ? judged(task.result, verdict.check) : undefined;
}

/** For a session as `listSessions` gives it. Undefined if its last run is not the one that was last checked. */
export async function checkStatus(
  store: Store,
  session: { name: string; updatedAt: number },
): Promise<"passed" | "failed" | "unfinished" | undefined> {
  const log = await store.stat(LOG_PREFIX + session.name);
  if (!log) return undefined;
  const { check, resultAt } = verdictSchema.safeParse(log.cursor).data ?? {};
  // A later record may be only of what the check or a background job wrote.
  if (log.updatedAt < session.updatedAt && (await readTask(store, session.name))?.resultAt !== resultAt)
    return undefined;
  if (!check) return "unfinished";
  return check.passed ? "passed" : "failed";
}

export async function deleteCheck(store: Store, name: string): Promise<void> {
  if (await store.stat(LOG_PREFIX + name)) await store.delete(LOG_PREFIX + name);
}

function judged(result: RunResult, check: NonNullable<Verdict["check"]>): CheckedResult {
  if (check.passed) return { ...result, check };
  return { ...result, reason: "error", error: `The check fails: ${check.command}`, check };
}

/** True for the message with which a failure goes back to the model. */
export function isCheckMessage(messageId: string): boolean {
  return messageId.startsWith(MESSAGE_PREFIX);
}

/** The runs since the user's last message, as one. Undefined while one is under way. */
async function readTask(store: Store, name: string, signal?: AbortSignal): Promise<Task | undefined> {
  // How the task stood after each event that changed it, since a rewind may go back to any.
  const points: { seq: number; task?: Task; isRunning?: boolean }[] = [];
  for await (const event of readSession(store, name, { signal })) {
    const { seq } = event;
    const { task } = points.at(-1) ?? {};
    if (event.type === "user_message") {
      const retried = task && isCheckMessage(event.messageId) ? { ...task, retries: task.retries + 1 } : undefined;
      points.push({ seq, task: retried, isRunning: true });
    } else if (event.type === "rewound") {
      const then = points.findLast((point) => point.seq <= event.to);
      // The next failure needs a message id that no run has had, not even one that was taken back.
      points.push({ ...then, seq, task: then?.task && { ...then.task, resultSeq: seq } });
    } else if (event.type === "result") {
      const { type: _type, messageId: _id, at: resultAt, seq: resultSeq, ...last } = event;
      const result = task ? joinRuns(task.result, last) : last;
      points.push({ seq, task: { result, resultAt, resultSeq, retries: task?.retries ?? 0 } });
    }
  }
  const now = points.at(-1);
  return now?.isRunning ? undefined : now?.task;
}

function joinRuns(earlier: RunResult, last: RunResult): RunResult {
  const usage = noUsage();
  for (const run of [earlier, last]) addUsage(usage, run.usage);
  const files = earlier.files && last.files ? joinFiles(earlier.files, last.files) : last.files;
  return { ...last, turns: earlier.turns + last.turns, usage, ...(files && { files }) };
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
  };
}

async function writeVerdict(store: Store, name: string, verdict: Verdict): Promise<void> {
  await using log = await store.openLog(LOG_PREFIX + name);
  await log.appendAll([{ resultAt: verdict.resultAt, passed: verdict.check?.passed }], { cursor: verdict });
}
