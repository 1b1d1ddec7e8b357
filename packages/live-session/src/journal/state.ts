import { addUsage, noUsage } from "@fairlead/internals";
import { clip } from "../clip.ts";
import type { TranscriptChange } from "../protocol/frames.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import type { JournalRecord, RecordOf, RunResult, SessionUsage } from "./records.ts";

export interface OpenMessage {
  id: string;
  text: string;
  /** The message is in the checkpointed transcript. */
  isSeen: boolean;
}

export interface StepCall {
  call: RecordOf<"tool_call">;
  result?: RecordOf<"tool_result">;
}

/** With the API that it is written in. */
export type StepReply = RecordOf<"model_reply"> & { api: string | undefined };

/** What the host has done since the last checkpoint. A new runner asks for it again, and gets these answers. */
export interface Step {
  replies: StepReply[];
  calls: StepCall[];
}

export interface RunProgress {
  turns: number;
  toolCalls: number;
  /** Where a restored runner starts to count. Absent until the run's first checkpoint. */
  checkpointTurns?: number;
  submitted?: string;
  lastText: string;
  isLastReplyCutOff?: boolean;
  usage: SessionUsage;
}

const NOTE_CHARS_PER_CALL = 2000;

/** Everything that a host knows of a session: a fold over its journal, the same live as after a crash. */
export class SessionState {
  opened: RecordOf<"session_opened"> | undefined;
  readonly transcript: unknown[] = [];
  /** Accepted messages that no run has ended yet, oldest first. A run is under way while there are any. */
  messages: OpenMessage[] = [];
  /** Of every message ever accepted. */
  readonly messageIds = new Set<string>();
  step: Step = { replies: [], calls: [] };
  run: RunProgress = newRun();
  stop: RecordOf<"stop_requested"> | undefined;
  lastResult: RunResult | undefined;
  readonly usage: SessionUsage = noUsage();
  modelCalls = 0;
  toolCalls = 0;
  /** Tool calls that ran, but that the transcript lacks or may give as cancelled, because their run was stopped. */
  #unreported: string[] = [];
  /** How many of the step's calls came before its latest reply. */
  #earlierCalls = 0;

  get isRunning(): boolean {
    return this.messages.length > 0;
  }

  /** To put before the next message that the model is shown. */
  get interruptionNote(): string {
    if (this.#unreported.length === 0) return "";
    return `[You were interrupted before this message. These tool calls of yours had already been made:\n${this.#unreported.join("\n")}]\n\n`;
  }

  apply(record: JournalRecord): void {
    switch (record.type) {
      case "session_opened":
        this.opened = record;
        break;
      case "user_message":
        this.messageIds.add(record.messageId);
        this.messages.push({ id: record.messageId, text: record.text, isSeen: false });
        break;
      case "checkpoint":
        this.#changeTranscript(record);
        for (const message of this.messagesThrough(record.messageId)) message.isSeen = true;
        this.run.checkpointTurns = record.turns;
        this.#unreported = [];
        break;
      case "model_reply":
        this.#applyReply(record);
        break;
      case "model_failed":
        if (record.usage) this.#addUsage(record.usage);
        break;
      case "tool_call":
        this.toolCalls++;
        if (record.name !== SUBMIT_TOOL.name) this.run.toolCalls++;
        if (!record.parentCallId) this.step.calls.push({ call: record });
        break;
      case "tool_result":
        this.#applyToolResult(record);
        break;
      case "stop_requested":
        this.stop = record;
        break;
      case "result":
        this.#applyResult(record);
        break;
      default:
    }
  }

  /** The open messages up to and including this one; none if it is not open. */
  messagesThrough(id: string): OpenMessage[] {
    return this.messages.slice(0, this.messages.findIndex((message) => message.id === id) + 1);
  }

  #changeTranscript({ keep, append }: TranscriptChange): void {
    this.transcript.length = keep;
    for (const entry of append) this.transcript.push(entry);
    this.step = { replies: [], calls: [] };
  }

  #applyReply(reply: RecordOf<"model_reply">): void {
    this.step.replies.push({ ...reply, api: this.opened?.api });
    this.#earlierCalls = this.step.calls.length;
    this.modelCalls++;
    this.#addUsage(reply.usage);
    if (reply.isCompaction) return;
    this.run.turns++;
    this.run.isLastReplyCutOff = reply.isCutOff;
    // A turn after a submit means that a steer reopened the work.
    this.run.submitted = undefined;
    if (reply.text.trim()) this.run.lastText = reply.text;
  }

  #applyToolResult(result: RecordOf<"tool_result">): void {
    const entry = this.step.calls.findLast(({ call }) => call.callId === result.callId);
    if (!entry) return;
    entry.result = result;
    if (entry.call.name === SUBMIT_TOOL.name && !result.isError)
      this.run.submitted = String(entry.call.arguments.answer);
  }

  #applyResult({ type: _type, at: _at, messageId, transcript, ...result }: RecordOf<"result">): void {
    if (transcript) {
      // The note went with the run's first message.
      if (result.clearedMessages?.[0]?.messageId !== this.messages[0]?.id) this.#unreported = [];
      // A runner that is told to stop waits for no result, and gives each unanswered call as cancelled.
      const latest = this.stop ? this.step.calls.slice(this.#earlierCalls) : [];
      this.#unreported.push(...latest.filter(mayHaveSucceeded).map(describeCall));
      this.#changeTranscript(transcript);
    } else {
      this.#unreported.push(
        ...this.step.calls.filter((entry) => entry.result?.outcome !== "not_run").map(describeCall),
      );
      this.step = { replies: [], calls: [] };
    }
    this.messages = this.messages.slice(this.messagesThrough(messageId).length);
    this.run = newRun();
    this.stop = undefined;
    this.lastResult = result;
  }

  #addUsage(usage: SessionUsage): void {
    for (const total of [this.usage, this.run.usage]) {
      addUsage(total, usage);
    }
  }
}

function mayHaveSucceeded({ call, result }: StepCall): boolean {
  return call.name !== SUBMIT_TOOL.name && (!result?.isError || result.outcome === "unknown");
}

function describeCall({ call, result }: StepCall): string {
  const input = clip(JSON.stringify(call.arguments), NOTE_CHARS_PER_CALL);
  return `- ${call.name} ${input}: ${clip(result?.content ?? "outcome unknown", NOTE_CHARS_PER_CALL)}`;
}

function newRun(): RunProgress {
  return { turns: 0, toolCalls: 0, lastText: "", usage: noUsage() };
}
