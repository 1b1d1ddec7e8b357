// Brings the records of earlier releases up to the present format as they are read. No other file knows an old format,
// and nothing stored is changed. One journal may hold records of all of them.
//   Format 1 has no record of a model call's start, and no ids or digests that tie effects together.
//   Format 2 lacks only what later formats added.
//   Format 3 takes all that changed while a call ran for the session's, and does not say which calls were at work.
import { attempt, isPlain } from "@fairlead/internals";
import { toolDigest } from "./digest.ts";
import type { JournalRecord, RecordOf } from "./records.ts";
import { mayChangeFiles, type SessionState } from "./state.ts";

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
    case "snapshot":
      return stored.isOwn ? { ...stored, steps: [] } : stored;
    default:
      return stored;
  }
}

/** The part that follows from the state. Give it each record, just before the state takes that in. */
export class Lifter {
  readonly #state: SessionState;
  /** A host of format 3 had stopped every call by its last snapshot. */
  #isAtRest = false;

  constructor(state: SessionState) {
    this.#state = state;
  }

  /** Completes `record` in place, and adds to the state what an old release did not write down. */
  lift(record: JournalRecord, stored: unknown): void {
    const { opened, files } = this.#state;
    if (record.type === "session_opened") return this.endHost();
    if (opened?.format === 1) this.#liftFormat1(record);
    if (record.type !== "snapshot" || !isPlain(stored)) return;
    const [from, to] = [files.lastSnapshot, record.id];
    if (stored.isOwn && from !== undefined && to !== undefined) record.steps = [{ from, to, by: [] }];
    this.#isAtRest = stored.isAtRest === true;
  }

  /** Call it after the last record too. */
  endHost(): void {
    const { run, opened, files } = this.#state;
    if (opened?.format !== 3 || !run.hasSnapshot || run.isWaiting || this.#isAtRest) return;
    files.suspects = run.effects.unsettledCalls().flatMap(({ id, call }) => (call && mayChangeFiles(call) ? id : []));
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
