import type { StoredEvent } from "../journal/events.ts";

export type EventOf<Type extends StoredEvent["type"]> = Extract<StoredEvent, { type: Type }>;

/** One thing that happened: a stored event, with what other events say about it. Later events may change it. */
export type Entry = {
  /** Its stretch of time, in milliseconds since the epoch. */
  start: number;
  end: number;
  /** A rewind has taken it back. A later rewind may take that one back. */
  isUndone: boolean;
} & (
  | (EventOf<"session_opened"> & {
      /** The host before it stopped in mid-run. */
      isRecovery: boolean;
    })
  /** A host's death has no event. It shows when the next one opens the session, and has the `seq` of that. */
  | { type: "host_lost"; seq: number; at: number }
  /** Only a runner that takes the place of a lost one has an entry. */
  | EventOf<"runner_started">
  | (EventOf<"user_message"> & {
      /** It came during a run. */
      isSteer: boolean;
      /** The run ended before the model was shown it. */
      isCleared: boolean;
      /** It is a steer, and as far as is known the model has not been shown it yet. */
      isQueued: boolean;
      /** For a steer that is no longer queued: the `seq` after which it belongs in the conversation. */
      comesAfter?: number;
    })
  | (EventOf<"tool_call"> & {
      /** How its wait for approval ended, if it had one. */
      approval?: EntryOf<"wait_settled">;
      /** One of the agent's own sub-agents made it. */
      isSubagents?: true;
      /** The child session that works on it. */
      child?: string | undefined;
      result?: EventOf<"tool_result">;
      /** It will get no result, since its run has ended, or was rewound or forked. */
      isAbandoned: boolean;
    })
  /** A call's wait for its child session has no entry. */
  | EventOf<"wait_opened">
  | (EventOf<"wait_settled"> & {
      /** `outcome`, with the answer to an approval told as what it means. */
      verdict: "approved" | "denied" | "answered" | "expired" | "cancelled";
    })
  | (EventOf<"result"> & {
      /** The messages that the run dealt with. A steer that missed it starts the next run. */
      messages: EntryOf<"user_message">[];
      /** The last reply's text is the answer, which therefore need not be shown again. */
      isSaid: boolean;
    })
  | EventOf<"model_reply" | "model_failed" | "runner_lost" | "runner_reattached" | "warning" | "rewound" | "forked">
);

export type EntryOf<Type extends Entry["type"]> = Extract<Entry, { type: Type }>;

/** What an event adds to a story: a new entry, or one of the others here. */
export type Update =
  | Entry
  /** The next piece of a reply. One that was not streamed comes as one piece, before its entry. */
  | { type: "text"; text: string; isFirst: boolean }
  | { type: "reasoning"; text: string }
  /** The text of a reply that was under way does not count. */
  | { type: "broke_off"; message: string }
  /** `tail` is what `outputs` now holds for the call. */
  | { type: "output"; callId: string; text: string; tail: string }
  /** `call` is absent if the story began after it. */
  | { type: "call_ended"; result: EventOf<"tool_result">; call: EntryOf<"tool_call"> | undefined }
  | { type: "child_started"; session: string }
  | { type: "child_update"; session: string; update: Update }
  | EventOf<"waiting">
  /** A warning that is not stored. */
  | { type: "notice"; message: string }
  /** An earlier entry is now different. */
  | { type: "changed"; entry: Entry };
