import type { JournalRecord, RecordOf } from "./records.ts";

type Shown<Type extends JournalRecord["type"], Hidden extends string = never> = Omit<RecordOf<Type>, Hidden> & {
  /** Its place in the journal. It rises from one event to the next, with gaps. */
  seq: number;
};

/** What happened in a session. These are journalled, so `readSession` gives them again later. */
export type StoredEvent =
  | Shown<"session_opened", "setup" | "hasSnapshots">
  | Shown<"runner_started">
  | Shown<"runner_lost">
  | Shown<"runner_reattached">
  | Shown<"user_message">
  | Shown<"model_reply", "native" | "brokenCallIds">
  | Shown<"model_failed">
  | Shown<"tool_call", "key" | "digest" | "isOwnSubmit" | "isReadOnly">
  | Shown<"tool_result", "value">
  | Shown<"warning", "repairs">
  | Shown<"wait_opened", "token" | "needsHost">
  | Shown<"wait_settled">
  | Shown<"waiting">
  | Shown<"rewound", "unreported" | "lastResult">
  | Shown<"forked", "idSuffix">
  | Shown<"result", "transcript" | "unclaimedIds">;

/** These are seen only as they happen, and have no `seq`. */
export type LiveEvent =
  | { type: "text_delta" | "reasoning_delta"; at: number; callId?: string; text: string }
  | { type: "tool_output"; at: number; callId: string; text: string }
  | { type: "warning"; at: number; message: string }
  /** What happens in a child session, or in one of its own children. */
  | { type: "child_event"; at: number; session: string; event: SessionEvent };

export type SessionEvent = StoredEvent | LiveEvent;

const HIDDEN_FIELDS: { [Type in StoredEvent["type"]]: readonly (keyof RecordOf<Type>)[] } = {
  session_opened: ["setup", "hasSnapshots"],
  runner_started: [],
  runner_lost: [],
  runner_reattached: [],
  user_message: [],
  model_reply: ["native", "brokenCallIds"],
  model_failed: [],
  tool_call: ["key", "digest", "isOwnSubmit", "isReadOnly"],
  tool_result: ["value"],
  warning: ["repairs"],
  wait_opened: ["token", "needsHost"],
  wait_settled: [],
  waiting: [],
  rewound: ["unreported", "lastResult"],
  forked: ["idSuffix"],
  result: ["transcript", "unclaimedIds"],
};

/** Leaves out the records and fields that only recovery needs. */
export function toEvent(record: JournalRecord, seq: number): StoredEvent | undefined {
  const hidden = (HIDDEN_FIELDS as Record<string, readonly string[]>)[record.type];
  if (!hidden) return undefined;
  const shown = Object.entries(record).filter(([field]) => !hidden.includes(field));
  return { ...Object.fromEntries(shown), seq } as StoredEvent;
}
