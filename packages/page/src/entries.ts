// How the page names and colours the entries of a story.
import type { Entry, EntryOf, Story } from "@fairlead/live-session/story";

export type CallFiles = NonNullable<NonNullable<EntryOf<"tool_call">["result"]>["files"]>;

/** The class of each entry, which gives it its colour and its lane in the timeline. */
export const LOOKS = {
  user_message: "user",
  model_reply: "model",
  tool_call: "tool",
  result: "result",
  wait_opened: "wait",
  wait_settled: "wait",
  host_lost: "fault",
  runner_lost: "fault",
  model_failed: "fault",
  warning: "fault",
  session_opened: "recovery",
  runner_started: "recovery",
  runner_reattached: "recovery",
  rewound: "recovery",
  forked: "recovery",
} as const satisfies Record<Entry["type"], string>;

export function isShown(entry: Entry): boolean {
  return entry.type !== "session_opened" || entry.isRecovery;
}

export function describeStatus({ status }: Story): string {
  return status === "running" ? "unfinished" : status === "rewound" ? "taken back" : status.replace("_", " ");
}

export function describeEntry(entry: Exclude<Entry, EntryOf<"model_reply" | "tool_call" | "result">>): string {
  switch (entry.type) {
    case "user_message":
      return entry.text;
    case "wait_opened":
      return `Waits for ${entry.kind} ${entry.id}: ${entry.name} ${JSON.stringify(entry.details ?? entry.arguments)}`;
    case "wait_settled": {
      const hasWords = entry.verdict === "answered" || typeof entry.answer === "string";
      return `${entry.id} ${entry.verdict}${hasWords ? `: ${JSON.stringify(entry.answer)}` : ""}`;
    }
    case "host_lost":
      return "The host stopped in mid-run.";
    case "runner_lost":
      return `The runner was lost. ${entry.message}`;
    case "model_failed":
      return `Model call, attempt ${entry.attempt}: ${entry.message}`;
    case "warning":
      return entry.message;
    case "session_opened":
      return "A new host goes on from the journal.";
    case "runner_started":
      return "A new runner goes on from the journal.";
    case "runner_reattached":
      return "The connection to the runner broke, and was made again.";
    case "rewound":
      return `Taken back to event ${entry.to}. What lies between no longer counts.`;
    case "forked":
      return `Forked from session ${entry.from} here.`;
  }
}
