import type { JournalRecord, RecordOf } from "./records.ts";

type Shown<Type extends JournalRecord["type"], Hidden extends string = never> = Omit<RecordOf<Type>, Hidden> & {
  /** Its place in the journal. It rises from one event to the next, with gaps. */
  seq: number;
};

/** What happened in a session. These are journalled, so `readSession` gives them again later. */
export type StoredEvent =
  | Shown<"session_opened", "setup">
  | Shown<"runner_started">
  | Shown<"runner_lost">
  | Shown<"runner_reattached">
  | Shown<"user_message">
  | Shown<"model_reply", "native" | "brokenCallIds">
  | Shown<"model_failed">
  | Shown<"tool_call", "key" | "digest" | "isOwnSubmit">
  | Shown<"tool_result", "value">
  | Shown<"warning", "repairs">
  | Shown<"result", "transcript" | "unclaimedIds">;

/** These are seen only as they happen, and have no `seq`. */
export type LiveEvent =
  | { type: "text_delta" | "reasoning_delta"; at: number; callId?: string; text: string }
  | { type: "tool_output"; at: number; callId: string; text: string }
  | { type: "warning"; at: number; message: string };

export type SessionEvent = StoredEvent | LiveEvent;

/** Leaves out what only recovery needs. */
export function toEvent(record: JournalRecord, seq: number): StoredEvent | undefined {
  switch (record.type) {
    case "checkpoint":
    case "model_call":
    case "approval_requested":
    case "stop_requested":
      return undefined;
    case "session_opened": {
      const { setup: _setup, ...event } = record;
      return { ...event, seq };
    }
    case "model_reply": {
      const { native: _native, brokenCallIds: _broken, ...event } = record;
      return { ...event, seq };
    }
    case "tool_call": {
      const { key: _key, digest: _digest, isOwnSubmit: _own, ...event } = record;
      return { ...event, seq };
    }
    case "tool_result": {
      const { value: _value, ...event } = record;
      return { ...event, seq };
    }
    case "warning": {
      const { repairs: _repairs, ...event } = record;
      return { ...event, seq };
    }
    case "result": {
      const { transcript: _transcript, unclaimedIds: _unclaimed, ...event } = record;
      return { ...event, seq };
    }
    default:
      return { ...record, seq };
  }
}
