import { hash } from "node:crypto";
import { addUsage, noUsage, usageSince } from "@fairlead/internals";
import type { Step } from "@fairlead/snapshots";
import type { ToolPart } from "@fairlead/tool-stream";
import { clip } from "../clip.ts";
import type { TranscriptChange } from "../protocol/frames.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import { digestOf } from "./digest.ts";
import { Effects, type ModelEffect, type ToolEffect } from "./effects.ts";
import { addStep, FilesState } from "./files.ts";
import { NoteState } from "./notes.ts";
import type { JournalRecord, RecordOf, RunResult, SessionUsage } from "./records.ts";
import { Waits } from "./waits.ts";

export interface OpenMessage {
  id: string;
  text: string;
  parts?: ToolPart[];
  compacts?: true;
  isFollowUp?: true;
  /** The message is in the checkpointed transcript. */
  isSeen: boolean;
}

export interface RunProgress {
  readonly effects: Effects;
  turns: number;
  toolCalls: number;
  /** Where a restored runner starts to count. Absent until the run's first checkpoint. */
  checkpointTurns?: number;
  submitted?: { answer: unknown };
  /** The values of the calls that hold something for the run. */
  readonly held: unknown[];
  lastText: string;
  hasOfferedTools?: boolean;
  /** The last reply in the conversation itself, so not a summary or a side call. */
  lastReply?: RecordOf<"model_reply">;
  /** The transcript before the run first changed it. */
  startTranscript?: unknown[];
  usage: SessionUsage;
  /** Set once the run has been told to stop. `seq` is that of the first such record. */
  stop?: { request: RecordOf<"stop_requested">; seq: number };
  /** Nothing can happen until a wait ends. */
  isWaiting?: boolean;
  /** How much of `maxRunMs` the run had used when it last began to wait. */
  usedMs?: number;
  hasSnapshot?: boolean;
  /** What the session itself has changed in the workspace. */
  readonly fileSteps: Step[];
  /** Those of them that a call made after its result, by the call's id. */
  readonly lateSteps: Map<string, { resultSeq: number | undefined; steps: Step[] }>;
  /** It may have changed files that no snapshot shows. */
  isUncovered?: boolean;
}

/** None of these means that a waiting run has got any further. */
const WHILE_WAITING = new Set<JournalRecord["type"]>([
  "session_opened",
  "runner_started",
  "runner_lost",
  "runner_reattached",
  "user_message",
  "noted",
  "snapshot",
  "warning",
]);

const NOTICE_CHARS_PER_CALL = 2000;
const FIRST_MESSAGE_CHARS = 200;

/** What a session's journal says: a fold over its records, the same in a live host as after a crash. */
export class SessionState {
  /** Of the last record. */
  seq = 0;
  opened: RecordOf<"session_opened"> | undefined;
  /** The `seq` of that record. */
  openedSeq = 0;
  /** For the provider's prompt cache. It never changes, and reveals nothing about the session. */
  cacheKey = "";
  /** Whose session it is. Once set, it never changes. */
  owner: string | undefined;
  /** Neither a name nor a call's id is unique, since a fork copies calls, and a name can be used again. */
  nonce: string | undefined;
  /** The repairs that a model's provider has turned out to need. */
  learnt: { api?: string; model?: string; repairs: string[] } | undefined;
  readonly transcript: unknown[] = [];
  /** False if the session's agents have given no transcript, as against an empty one. */
  hasTranscript = false;
  /** Accepted messages that no run has ended yet, oldest first. A run is under way while there are any. */
  messages: OpenMessage[] = [];
  /** Every message that has ended, with the `seq` of its run's result. */
  readonly resultSeqs = new Map<string, number>();
  forkedFrom: string | undefined;
  /** Cut to `FIRST_MESSAGE_CHARS`. */
  firstMessage: string | undefined;
  run: RunProgress = newRun();
  lastResult: RunResult | undefined;
  /** Includes the usage of its child sessions. */
  usage: SessionUsage = noUsage();
  /** Every child session that it has started, with what that one has used. */
  readonly children = new Map<string, SessionUsage>();
  waits = new Waits();
  readonly files = new FilesState();
  readonly notes = new NoteState();
  /** Replies, and tool calls that reached the host. */
  modelCalls = 0;
  toolCalls = 0;
  /** What the transcript does not show: a list item for each call that it lacks or may give as cancelled, and other news. */
  unreported: string[] = [];
  /** The numbers in the newest ids. */
  readonly #lastIds = { model: 0, call: 0 };
  /** Keeps the ids of a fork or a child apart from those of the session that it came from. */
  #idSuffix = "";
  #lastModelIdOfEndedRuns = 0;

  get isRunning(): boolean {
    return this.messages.length > 0;
  }

  get status(): "idle" | "running" | "waiting" {
    if (!this.isRunning) return "idle";
    return this.run.isWaiting ? "waiting" : "running";
  }

  /** To put before the next message that the model is shown. */
  get notice(): string {
    const { calls, news = [] } = Object.groupBy(this.unreported, (line) => (line.startsWith("- ") ? "calls" : "news"));
    const made = `You were interrupted before this message. These tool calls of yours had already been made:\n${calls?.join("\n")}`;
    return (calls ? [made, ...news] : news).map((text) => `[${text}]\n\n`).join("");
  }

  nextId(kind: "model" | "call"): string {
    return `${kind}_${this.#lastIds[kind] + 1}${this.#idSuffix}`;
  }

  /** Other systems store these, so what goes into one must never change. */
  idempotencyKey(callId: string): string {
    return hash("sha256", `${this.nonce} ${callId}`, "hex").slice(0, 32);
  }

  isOpen(messageId: string): boolean {
    return this.messages.some(({ id }) => id === messageId);
  }

  /** The open messages up to and including this one; none if it is not open. */
  messagesThrough(id: string): OpenMessage[] {
    return this.messages.slice(0, this.messages.findIndex((message) => message.id === id) + 1);
  }

  apply(record: JournalRecord, seq = this.seq + 1): void {
    const { run } = this;
    this.seq = seq;
    if (!WHILE_WAITING.has(record.type)) run.isWaiting = record.type === "waiting";
    switch (record.type) {
      case "session_opened":
        // Each call of an earlier session of this name had a record before this one.
        if (!this.opened) this.#lastIds.call = seq - 1;
        [this.opened, this.openedSeq] = [record, seq];
        run.effects.dropModelCallsUnderWay();
        if (record.parent) this.#idSuffix = record.parent.callId.replace(/^call/, "");
        this.owner ??= record.owner;
        this.nonce ??= record.nonce;
        this.cacheKey ||= digestOf(`${record.name} ${record.at}`);
        break;
      case "user_message":
        this.firstMessage ??= clip(record.text, FIRST_MESSAGE_CHARS);
        if (!record.isFollowUp) this.notes.endTask();
        this.messages.push({
          id: record.messageId,
          text: record.text,
          parts: record.parts,
          compacts: record.compacts,
          isFollowUp: record.isFollowUp,
          isSeen: false,
        });
        break;
      case "checkpoint":
        run.startTranscript ??= this.transcript.slice();
        this.#changeTranscript(record);
        for (const message of this.messagesThrough(record.messageId)) message.isSeen = true;
        run.effects.closeStep(record.pendingIds ?? []);
        run.checkpointTurns = record.turns;
        this.unreported = [];
        break;
      case "model_call":
        this.#countId("model", record.callId);
        run.effects.beginModelCall(record, this.opened?.setup);
        // A turn after a submit means that a steer reopened the work.
        if (record.hasTools) run.submitted = undefined;
        run.hasOfferedTools ||= record.hasTools;
        break;
      case "model_reply":
        this.#applyReply(record);
        break;
      case "model_failed":
        this.#applyFailure(record);
        break;
      case "approval_requested":
        this.#countId("call", record.callId);
        run.effects.beginToolCall(record);
        break;
      case "tool_call":
        this.#countId("call", record.callId);
        run.effects.beginToolCall(record);
        if (record.isWithheld) break;
        this.toolCalls++;
        if (!isSubmit(record)) run.toolCalls++;
        if (!this.opened?.hasSnapshots) run.isUncovered ||= mayChangeFiles(record);
        break;
      case "tool_put_off":
        run.effects.putOff(record.callId);
        this.toolCalls--;
        run.toolCalls--;
        break;
      case "tool_result": {
        const call = run.effects.settleToolCall(record, seq)?.call;
        if (call && isSubmit(call) && !record.isError) run.submitted = { answer: call.arguments.answer };
        if (record.isHeld) run.held.push(record.value);
        break;
      }
      case "warning":
        for (const id of record.callIds ?? []) Object.assign(run.effects.get(id) ?? {}, { isSkipped: true });
        if (record.repairs) this.learnt = { api: this.opened?.api, model: this.opened?.model, repairs: record.repairs };
        run.isUncovered ||= record.code === "not_covered";
        if (record.code === "taken_back") this.unreported.push(record.message);
        break;
      case "snapshot":
        this.#applySnapshot(record);
        break;
      case "wait_opened":
        this.waits.open(record);
        for (const name of this.waits.children()) if (!this.children.has(name)) this.children.set(name, noUsage());
        break;
      case "waiting":
        run.usedMs = record.usedMs;
        break;
      case "wait_settled":
        this.waits.settle(record);
        break;
      case "child_spent": {
        const added = usageSince(this.children.get(record.session) ?? noUsage(), record.usage);
        for (const total of [this.usage, run.usage]) addUsage(total, added);
        this.children.set(record.session, record.usage);
        break;
      }
      case "transcript_set":
        this.#changeTranscript(record);
        break;
      case "rewound":
        this.unreported = [...record.unreported];
        this.lastResult = record.lastResult;
        this.files.applyRewind(record);
        this.run = newRun();
        break;
      case "forked":
        this.cutRunShort();
        [this.#idSuffix, this.forkedFrom] = [record.idSuffix, record.from];
        this.nonce = undefined;
        Object.assign(this.files, { lastSnapshot: record.snapshot, suspects: [], unfinished: undefined });
        // The cost, the children and the waits stay with the session that it was copied from.
        [this.usage, this.waits] = [noUsage(), new Waits()];
        this.children.clear();
        break;
      case "stop_requested":
        run.stop = { request: record, seq: run.stop?.seq ?? seq };
        break;
      case "result":
        this.#applyResult(record);
        break;
      default:
    }
    if ("notes" in record && record.notes) this.notes.apply(record.notes);
  }

  /** Leaves the conversation at its last checkpoint. The model is told of the tool calls that were made since. */
  cutRunShort(): void {
    if (this.isRunning) this.lastResult = undefined;
    this.unreported.push(...this.#callsOfStep().map(describeCall));
    this.messages = [];
    this.#endRun();
  }

  #endRun(): void {
    this.run = newRun();
    this.waits.endRun();
    this.#lastModelIdOfEndedRuns = this.#lastIds.model;
  }

  #callsOfStep(): ToolEffect[] {
    return this.run.effects
      .ofAgent()
      .filter((effect): effect is ToolEffect => effect.kind === "tool" && effect.isInStep && hasBegun(effect));
  }

  #applySnapshot(record: RecordOf<"snapshot">): void {
    const { run, files } = this;
    for (const step of record.steps ?? []) {
      if (this.isRunning) addStep(run.fileSteps, step);
      for (const id of new Set(step.by.flatMap((writer) => writer.split("/")))) {
        const effect = run.effects.get(id);
        if (effect?.kind === "tool" && !effect.result) (effect.steps ??= []).push(step);
      }
      const [callId = ""] = step.by.length === 1 ? (step.by[0]?.split("/") ?? []) : [];
      const call = run.effects.get(callId);
      if (!this.isRunning || ["", "host"].includes(callId) || (call && call.settledAt === undefined)) continue;
      const late = run.lateSteps.get(callId) ?? { resultSeq: call?.settledAt, steps: [] };
      addStep(late.steps, step);
      run.lateSteps.set(callId, late);
    }
    files.applyLook(record);
    run.hasSnapshot = this.isRunning;
  }

  #countId(kind: "model" | "call", id: string): void {
    this.#lastIds[kind] = Math.max(this.#lastIds[kind], numberOf(id));
  }

  #changeTranscript({ keep, append }: TranscriptChange): void {
    this.transcript.length = keep;
    this.hasTranscript ||= append.length > 0;
    for (const entry of append) this.transcript.push(entry);
  }

  #applyReply(reply: RecordOf<"model_reply">): void {
    const { run } = this;
    const effect = run.effects.settleModelCall(reply, this.opened?.api, this.seq);
    this.modelCalls++;
    for (const total of [this.usage, run.usage]) addUsage(total, reply.usage);
    if (reply.isCompaction) return;
    run.turns++;
    if (effect && isOnTheSide(effect, run)) return;
    // Of concurrent replies the one that was asked for last counts, whichever came last.
    if (numberOf(reply.callId) < numberOf(run.lastReply?.callId ?? "")) return;
    run.lastReply = reply;
    if (reply.text.trim()) run.lastText = reply.text;
  }

  #applyFailure(failure: RecordOf<"model_failed">): void {
    const { run } = this;
    const { callId, retryInMs, usage } = failure;
    if (retryInMs === undefined) run.effects.failModelCall(failure, this.seq);
    if (!usage) return;
    addUsage(this.usage, usage);
    // A call that was abandoned at the end of a run may report its cost only once the next has begun.
    if (numberOf(callId) > this.#lastModelIdOfEndedRuns) addUsage(run.usage, usage);
  }

  #applyResult(record: RecordOf<"result">): void {
    const { messageId, transcript, unclaimedIds = [] } = record;
    const calls = this.#callsOfStep();
    // `notice` was sent with the run's first message. If the agent took that message, the notice is done.
    if (transcript && record.clearedMessages?.[0]?.messageId !== this.messages[0]?.id) this.unreported = [];
    const isUnreported = (call: ToolEffect): boolean =>
      !transcript || unclaimedIds.includes(call.id) || this.#mayPassForCancelled(call);
    for (const call of calls) if (isUnreported(call)) this.unreported.push(describeCall(call));
    if (record.isRefused && this.run.toolCalls > 0)
      this.unreported.push(`- ${this.run.toolCalls} calls for a request that was then refused, and is not shown here`);
    if (transcript) this.#changeTranscript(transcript);

    const ended = this.messagesThrough(messageId);
    for (const { id } of ended) this.resultSeqs.set(id, this.seq);
    this.messages = this.messages.slice(ended.length);
    this.#endRun();
    this.lastResult = resultOf(record);
  }

  /** A runner that is told to stop waits for no result, and gives each unanswered call as cancelled. */
  #mayPassForCancelled({ call, result, settledAt = Number.POSITIVE_INFINITY }: ToolEffect): boolean {
    const { stop, effects } = this.run;
    if (!stop || (call && isSubmit(call))) return false;
    // Any other call that failed may have had part of its effect.
    if (call?.isReadOnly && result?.isError && result.outcome !== "unknown") return false;
    return settledAt > Math.min(stop.seq, effects.newestReply?.settledAt ?? 0);
  }
}

export function resultOf(record: RecordOf<"result">): RunResult {
  const {
    type: _type,
    at: _at,
    messageId: _id,
    transcript: _transcript,
    unclaimedIds: _ids,
    notes: _notes,
    ...result
  } = record;
  return result;
}

/** A call such as one for a title, made beside the conversation. Its outcome is not the run's. */
export function isOnTheSide({ isConcurrent, hasTools, aside }: ModelEffect, run: RunProgress): boolean {
  return Boolean(aside ?? (isConcurrent && !hasTools && run.hasOfferedTools));
}

/** False for a call that still waits for approval, or that was refused. */
export function hasBegun({ call, result }: ToolEffect): boolean {
  return call !== undefined && result?.outcome !== "not_run";
}

/** One line, for the model. */
export function describeCall({ name, call, result }: ToolEffect): string {
  const input = clip(JSON.stringify(call?.arguments), NOTICE_CHARS_PER_CALL);
  return `- ${name} ${input}: ${clip(result?.content ?? "outcome unknown", NOTICE_CHARS_PER_CALL)}`;
}

export function mayChangeFiles(call: RecordOf<"tool_call">): boolean {
  return !call.isReadOnly && !call.isWithheld && !isSubmit(call);
}

function isSubmit({ name, isOwnSubmit }: RecordOf<"tool_call">): boolean {
  return name === SUBMIT_TOOL.name && !isOwnSubmit;
}

function numberOf(id: string): number {
  return Number.parseInt(id.slice(id.indexOf("_") + 1), 10) || 0;
}

function newRun(): RunProgress {
  return {
    effects: new Effects(),
    turns: 0,
    toolCalls: 0,
    held: [],
    lastText: "",
    usage: noUsage(),
    fileSteps: [],
    lateSteps: new Map(),
  };
}
