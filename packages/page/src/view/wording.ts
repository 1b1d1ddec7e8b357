import type { Entry, EntryOf } from "@fairlead/live-session/story";
import { count, duration } from "../format.ts";

const STATUSES: Record<string, string> = {
  completed: "Done",
  aborted: "Stopped",
  error: "Failed",
  turn_limit: "Out of turns",
  budget: "Out of budget",
  waiting: "Needs you",
  rewound: "Taken back",
};

export function describeStatus(status: string): string {
  return STATUSES[status] ?? status.charAt(0).toUpperCase() + status.slice(1);
}

/** What a call is about, in a line. */
export function subjectOf({ arguments: input }: Pick<EntryOf<"tool_call">, "arguments">): string {
  const main =
    input.command ?? input.path ?? input.file_path ?? Object.values(input).find((value) => typeof value === "string");
  return (typeof main === "string" ? main : Object.keys(input).length > 0 ? JSON.stringify(input) : "").slice(0, 200);
}

/** For the entries that are one line of bookkeeping. Undefined for those that say nothing new. */
export function describeEntry(entry: Entry): string | undefined {
  switch (entry.type) {
    case "wait_opened":
      return entry.kind === "approval"
        ? undefined
        : `${entry.name} asked: ${JSON.stringify(entry.details ?? entry.arguments)}`;
    case "wait_settled":
      if (entry.verdict === "answered") return `Answered: ${JSON.stringify(entry.answer)}`;
      return entry.verdict === "expired" ? "The time for an answer ran out." : undefined;
    case "host_lost":
      return "The host stopped in mid-run.";
    case "runner_lost":
      return `The runner was lost. ${entry.message}`;
    case "model_failed":
      if (entry.retryInMs === undefined) return undefined;
      return `${entry.message} (attempt ${entry.attempt}, and the next after ${duration(entry.retryInMs)})`;
    case "warning":
      return entry.message;
    case "session_opened":
      return entry.isRecovery ? "A new host goes on from the journal." : undefined;
    case "runner_started":
      return "A new runner goes on from the journal.";
    case "runner_reattached":
      return "The connection to the runner broke, and was made again.";
    case "rewound":
      return entry.keepsFiles ? "The conversation went back, and the files stayed." : undefined;
    case "forked":
      return `Forked from session ${entry.from} here.`;
    default:
      return undefined;
  }
}

export function summariseSteps(entries: readonly Entry[]): string {
  const calls = entries.filter((entry) => entry.type === "tool_call");
  const number = (...types: Entry["type"][]): number => entries.filter(({ type }) => types.includes(type)).length;
  const failed = calls.filter(({ result }) => result?.isError).length;
  const names = Array.from(
    Map.groupBy(calls, ({ name }) => name),
    ([name, { length }]) => (length > 1 ? `${name} ×${length}` : name),
  );
  const parts = [
    calls.length > 0 && `${count(calls.length, "call")}: ${names.join(", ")}`,
    failed > 0 && `${failed} failed`,
    number("model_failed") > 0 && count(number("model_failed"), "failed model call"),
    number("host_lost", "runner_lost") > 0 && "recovered from a crash",
  ];
  return parts.filter(Boolean).join(" · ") || count(entries.length, "step");
}
