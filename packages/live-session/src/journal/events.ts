import type { JournalRecord, RecordOf } from "./records.ts";

/** What happened in a session. These are journalled, so `readSession` gives them again later. */
export type StoredEvent =
  | Exclude<JournalRecord, { type: "checkpoint" | "stop_requested" | "model_reply" | "result" }>
  | Omit<RecordOf<"model_reply">, "native" | "brokenCallIds">
  | Omit<RecordOf<"result">, "transcript">;

/** These are seen only as they happen. */
export type LiveEvent =
  | { type: "text_delta" | "reasoning_delta"; at: number; text: string }
  | { type: "tool_output"; at: number; callId: string; text: string }
  | { type: "warning"; at: number; message: string };

export type SessionEvent = StoredEvent | LiveEvent;

/** Leaves out what only recovery needs. */
export function toEvent(record: JournalRecord): StoredEvent | undefined {
  switch (record.type) {
    case "checkpoint":
    case "stop_requested":
      return undefined;
    case "model_reply": {
      const { native: _native, brokenCallIds: _broken, ...event } = record;
      return event;
    }
    case "result": {
      const { transcript: _transcript, ...event } = record;
      return event;
    }
    default:
      return record;
  }
}
