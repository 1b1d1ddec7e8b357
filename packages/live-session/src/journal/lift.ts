// Brings the records of earlier releases up to the present format as they are read. No other file knows an old format,
// and nothing stored is changed. One journal may hold records of all of them.
//   Format 1 has no record of a model call's start, and no ids or digests that tie effects together.
//   Format 2 lacks only what later formats added.
//   Format 3 takes all that changed while a call ran for the session's, and does not say which calls were at work.
//   Before notes, which came within format 4, jobs show only in the words of `bash`, the files that the model had seen
//   have a field of their own, a failed check shows in its message's id, and the last verdict has a log of its own.
import type { Store } from "@fairlead/durable-outbox";
import { attempt, isPlain } from "@fairlead/internals";
import { z } from "zod";
import { toolDigest } from "./digest.ts";
import type { JournalRecord, NoteChange, RecordOf } from "./records.ts";
import { mayChangeFiles, type SessionState } from "./state.ts";

/** The kinds of notes that `@fairlead/sandbox` and `@fairlead/harness` define. */
const [JOB, SEEN, FAILED_RUN, CHECK_STATUS, VERDICT] = [
  "fairlead.job",
  "fairlead.seen",
  "fairlead.check.failed_run",
  "fairlead.check.status",
  "fairlead.check.verdict",
] as const;
const JOB_STATUS = /\[Job (\d{1,9}) (is running|is over)[^\n]*\]$/;
const seenSchema = z.array(z.tuple([z.string(), z.unknown()])).catch([]);
const verdictSchema = z.object({ resultAt: z.number(), check: z.looseObject({ passed: z.boolean() }).optional() });
type Verdict = z.infer<typeof verdictSchema>;

export async function readVerdictLog(store: Store, name: string): Promise<Verdict | undefined> {
  const log = await store.stat(`check/${name}`);
  return log && verdictSchema.safeParse(log.cursor).data;
}

export async function removeVerdictLog(store: Store, name: string): Promise<void> {
  if (await store.stat(`check/${name}`)) await store.delete(`check/${name}`);
}

/** True for a summary from before notes, if the journal may have a note that listings show. */
export async function isSummaryOutdated(
  store: Store,
  name: string,
  summary: { openedSeq?: number; lastReason?: string },
): Promise<boolean> {
  if (summary.openedSeq !== undefined || summary.lastReason !== "completed") return false;
  return (await readVerdictLog(store, name)) !== undefined;
}

/** The part that needs no earlier record, so that a read may start anywhere. It comes before validation. */
export function liftFields(stored: unknown, seq: number): unknown {
  if (!isPlain(stored)) return stored;
  switch (stored.type) {
    case "model_reply":
    case "model_failed":
      // Its number, 0, puts it before every call of a later format.
      return stored.callId === undefined ? { ...stored, callId: `model_0_${seq}` } : stored;
    case "tool_call":
      return stored.digest ? stored : { ...stored, digest: toolDigest(String(stored.name), stored.arguments) };
    case "user_message":
      return String(stored.messageId).startsWith("check-failed-") ? { ...stored, isFollowUp: true } : stored;
    case "snapshot":
      return stored.isOwn ? { ...stored, steps: [] } : stored;
    default:
      return stored;
  }
}

/** The part that follows from the state. Give it each record, just before the state takes that in. */
export class Lifter {
  readonly #state: SessionState;
  readonly #verdict: Verdict | undefined;
  /** A host of format 3 had stopped every call by its last snapshot. */
  #isAtRest = false;
  /** The calls of `bash` about a job that have no result yet, each with the command that it starts, if any. */
  readonly #jobCalls = new Map<string, string | undefined>();
  #lastJobId = 0;
  /** The notes of the check just before each record that may change them, for the rewinds that did not restore any. */
  readonly #checks: { seq: number; notes: NoteChange[] }[] = [];

  constructor(state: SessionState, verdict: Verdict | undefined) {
    this.#state = state;
    this.#verdict = verdict;
  }

  /** Completes `record` in place, and adds to the state what an old release did not write down. */
  lift(record: JournalRecord, stored: unknown, seq: number): void {
    const { opened, files } = this.#state;
    if (record.type === "session_opened") return this.endHost();
    if (opened?.hasNotes || !isPlain(stored)) return;
    if (opened?.format === 1) this.#liftFormat1(record);
    this.#liftNotes(record, stored.seen, seq);
    if (record.type !== "snapshot") return;
    const [from, to] = [files.lastSnapshot, record.id];
    if (stored.isOwn && from !== undefined && to !== undefined) record.steps = [{ from, to, by: [] }];
    this.#isAtRest = stored.isAtRest === true;
  }

  /** Call it after the last record too. */
  endHost(): void {
    const { run, opened, files, notes } = this.#state;
    // The host died while such a call waited for its job's first words.
    for (const command of this.#jobCalls.values()) {
      if (command !== undefined)
        notes.apply([{ kind: JOB, key: String(++this.#lastJobId), value: { command, isRunning: true } }]);
    }
    this.#jobCalls.clear();
    if (opened?.format !== 3 || !run.hasSnapshot || run.isWaiting || this.#isAtRest) return;
    files.suspects = run.effects.unsettledCalls().flatMap(({ id, call }) => (call && mayChangeFiles(call) ? id : []));
  }

  #liftNotes(record: JournalRecord, seenFiles: unknown, seq: number): void {
    const { notes, lastResult } = this.#state;
    const seen = seenFiles ? seenSchema.parse(seenFiles).map(([key, value]) => ({ kind: SEEN, key, value })) : [];
    if (["user_message", "result", "rewound"].includes(record.type)) this.#checks.push({ seq, notes: notes.ofTask() });
    if (record.type === "tool_call" && record.name === "bash") {
      const { job, background, command } = record.arguments;
      if (job || background) this.#jobCalls.set(record.callId, job ? undefined : String(command).slice(0, 120));
    } else if (record.type === "tool_result") {
      record.notes = [...seen, ...this.#jobIn(record)];
    } else if (record.type === "user_message" && record.isFollowUp) {
      record.notes = [{ kind: FAILED_RUN, key: record.messageId, value: lastResult, endsWithTask: true }];
    } else if (record.type === "result" && record.at === this.#verdict?.resultAt) {
      const { check } = this.#verdict;
      const status = !check ? "unfinished" : check.passed ? "passed" : "failed";
      record.notes = [
        { kind: CHECK_STATUS, key: "", value: status, endsWithTask: true, isListed: true },
        { kind: VERDICT, key: "", value: check, endsWithTask: true },
      ];
    } else if (record.type === "rewound" && !record.notes) {
      const check = this.#checks.find((before) => before.seq > record.to)?.notes ?? [];
      record.notes = notes.changesTo([...notes.toChanges().filter(({ kind }) => kind === JOB), ...seen, ...check]);
    }
  }

  #jobIn({ callId, content }: RecordOf<"tool_result">): NoteChange[] {
    const started = this.#jobCalls.get(callId);
    if (!this.#jobCalls.delete(callId)) return [];
    const [, key, status] = JOB_STATUS.exec(content.slice(-200)) ?? [];
    if (key === undefined || (status === "is running" && started === undefined)) return [];
    this.#lastJobId = Math.max(this.#lastJobId, Number(key));
    return [{ kind: JOB, key, value: { command: started ?? "", isRunning: status === "is running" } }];
  }

  #liftFormat1(record: JournalRecord): void {
    const state = this.#state;
    if (record.type === "model_reply") this.#beginModelCall(record);
    // Its cost belongs to the present run.
    if (record.type === "model_failed") record.callId = state.nextId("model");
    if (record.type === "tool_call" && record.parentCallId === undefined)
      record.replyId = state.run.effects.newestReply?.id;
    if (record.type !== "tool_result" || record.isError) return;
    // No values were kept, but a tool that returned one has it as its content.
    const effect = state.run.effects.get(record.callId);
    if (effect?.kind === "tool" && effect.isNested) record.value = attempt((): unknown => JSON.parse(record.content));
  }

  #beginModelCall({ callId, at, durationMs, isCompaction }: RecordOf<"model_reply">): void {
    const state = this.#state;
    const { effects } = state.run;
    const before = effects.newestReply;
    const hasTools = !isCompaction || undefined;
    state.apply({ type: "model_call", at, callId, digest: "", gist: "", isCompaction, hasTools }, state.seq);
    // Only their times can show that two calls overlapped.
    const isConcurrent = before?.reply !== undefined && at - durationMs < before.reply.at - 1;
    for (const effect of isConcurrent ? [before, effects.get(callId)] : []) if (effect) effect.isConcurrent = true;
  }
}
