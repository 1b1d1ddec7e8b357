import type { Agrees } from "@fairlead/internals";
import type { ToolPart } from "@fairlead/tool-stream";
import type { JournalRecord, RecordOf } from "./records.ts";
import type { CallFiles, RunResult, SessionUsage } from "./results.ts";
import type { Wait } from "./waits.ts";

/**
 * What happened in a session. These are journalled, so `readSession` gives them again later. Each is emitted once it is
 * durable.
 *
 * After `model_failed`, discard the deltas that you have shown for that call, and after `runner_lost` those of every
 * unfinished call. At most 20 `runner_reattached` are reported between one reply or tool call and the next. A call's
 * wait for its child session has the kind `child`.
 */
export type StoredEvent = {
  /** Its place in the journal. It rises from one event to the next, with gaps. */
  seq: number;
  /** In milliseconds since the epoch. */
  at: number;
} & (
  | {
      /** A host has opened the session, for the first time or again. */
      type: "session_opened";
      /** Of the journal. */
      format: number;
      name: string;
      api: string;
      model: string;
      metadata?: Record<string, unknown> | undefined;
      /** For a child session: the session and the tool call that started it. */
      parent?: { name: string; callId: string } | undefined;
    }
  | { type: "runner_started"; pid?: number | undefined; isRestart: boolean }
  | { type: "runner_lost"; message: string }
  | { type: "runner_reattached" }
  | {
      type: "user_message";
      messageId: string;
      text: string;
      /** Present if the message holds an image, which `text` only names. */
      parts?: ToolPart[] | undefined;
      /** The conversation before it is to be summarised. */
      compacts?: true | undefined;
      /** The host sent it to carry on the task of the run before it. */
      isFollowUp?: true | undefined;
    }
  | {
      /** The model is now shown this steer, and those before it. An agent without checkpoints does not tell. */
      type: "steer_taken";
      messageId: string;
    }
  | {
      type: "model_reply";
      callId: string;
      text: string;
      usage: SessionUsage;
      durationMs: number;
      firstTokenMs?: number | undefined;
      /** The reply is a summary that replaces the older part of the transcript. */
      isCompaction?: true | undefined;
      /** The reply is to a sub-agent of the agent's, or to a call on the side, such as for a title. */
      aside?: "subagent" | "side" | undefined;
      /** Set if it is another than the session's. */
      model?: string | undefined;
      /** The reply reached its limit of output tokens. */
      isCutOff?: true | undefined;
      /** The model, or the provider's filter, declined to answer. */
      isRefused?: true | undefined;
      /** The reply has no text and no tool call. */
      isEmpty?: true | undefined;
    }
  | {
      type: "model_failed";
      callId: string;
      message: string;
      /** The HTTP status that stands for the failure. Absent if the call was abandoned. */
      status?: number | undefined;
      attempt: number;
      /** Absent if the call is not made again. */
      retryInMs?: number | undefined;
      /** A failed call may still have cost something. */
      usage?: SessionUsage | undefined;
      /** What had come of the reply, if the call is not made again. */
      text?: string | undefined;
    }
  | {
      type: "tool_call";
      callId: string;
      name: string;
      arguments: Record<string, unknown>;
      /** The tool call that made this one. */
      parentCallId?: string | undefined;
      /** The `callId` of the model reply that asked for this call. */
      replyId?: string | undefined;
      /** The model made this call, and the agent answered it without asking the host. */
      isWithheld?: true | undefined;
      /** The agent runs this call itself. */
      runsInAgent?: true | undefined;
      /** It did so without telling the host, so the call had no approval, and its files are not known. */
      isUnannounced?: true | undefined;
    }
  | {
      type: "tool_result";
      callId: string;
      parentCallId?: string | undefined;
      content: string;
      isError: boolean;
      /** Present if the result holds an image. */
      parts?: ToolPart[] | undefined;
      /** Absent if the tool ran to its end. */
      outcome?: "not_run" | "unknown" | undefined;
      /** Present if the call changed something, in a session with snapshots. */
      files?: CallFiles | undefined;
    }
  | {
      type: "warning";
      /** `diverged`, `request_repaired`, `not_covered` or `taken_back`. */
      code: string;
      message: string;
      /** With `diverged`: the calls that a restored agent did not ask for again. */
      callIds?: string[] | undefined;
    }
  | (Wait & {
      type: "wait_opened";
      /** The call of this session's that waits. For a child's wait, it is the call that started the child. */
      callId: string;
    })
  | { type: "wait_settled"; id: string; outcome: "answered" | "expired" | "cancelled"; answer?: unknown }
  | {
      /** Nothing more can happen until one of these ends. */
      type: "waiting";
      waits: Wait[];
    }
  | {
      type: "rewound";
      /** The `seq` of the last record that still counts. */
      to: number;
      /** Only the conversation went back. */
      keepsFiles?: true | undefined;
      /** The workspace as it was at that point. */
      snapshot?: string | undefined;
    }
  | {
      /** The events before this one are copied from the session `from`. */
      type: "forked";
      from: string;
      snapshot?: string | undefined;
    }
  | (RunResult & {
      /** Ends a run, and with it every message up to `messageId`. */
      type: "result";
      messageId: string;
    })
);

/** These are seen only as they happen, and have no `seq`. */
export type LiveEvent =
  | {
      type: "text_delta" | "reasoning_delta";
      at: number;
      callId: string;
      text: string;
      /** All of the reply's text before this piece. Whoever starts to follow in mid-reply gets it with an empty `text_delta`. */
      before?: string;
    }
  | { type: "tool_output"; at: number; callId: string; text: string }
  | { type: "warning"; at: number; message: string }
  /** What happens in a child session, or in one of its own children. */
  | { type: "child_event"; at: number; session: string; event: SessionEvent };

export type SessionEvent = StoredEvent | LiveEvent;

const HIDDEN_FIELDS = {
  session_opened: ["settings", "setup", "owner", "nonce", "hasSnapshots", "hasNotes"],
  runner_started: [],
  runner_lost: [],
  runner_reattached: [],
  steer_taken: [],
  user_message: ["notes"],
  model_reply: ["native", "brokenCallIds", "ownCallIds"],
  model_failed: [],
  tool_call: ["key", "digest", "isOwnSubmit", "isReadOnly", "wasPutOff"],
  tool_result: ["value", "isHeld", "notes"],
  warning: ["repairs"],
  wait_opened: ["token", "needsHost"],
  wait_settled: [],
  waiting: ["usedMs"],
  rewound: ["unreported", "lastResult", "notes", "steps", "reverses", "hasFailed"],
  forked: ["idSuffix", "notes"],
  result: ["transcript", "unclaimedIds", "notes"],
} as const satisfies { [Type in StoredEvent["type"]]: readonly (keyof RecordOf<Type>)[] };

type Shown<Type> = Type extends keyof typeof HIDDEN_FIELDS
  ? Omit<RecordOf<Type>, (typeof HIDDEN_FIELDS)[Type][number]> & { seq: number }
  : never;
true satisfies Agrees<StoredEvent, Shown<StoredEvent["type"]>>;

/** Leaves out the records and fields that only recovery needs. */
export function toEvent(record: JournalRecord, seq: number): StoredEvent | undefined {
  const hidden = (HIDDEN_FIELDS as Record<string, readonly string[]>)[record.type];
  if (!hidden || (record.type === "tool_call" && record.wasPutOff)) return undefined;
  const shown = Object.entries(record).filter(([field]) => !hidden.includes(field));
  return { ...Object.fromEntries(shown), seq } as StoredEvent;
}
