// What a run comes to, as users see it. `records.ts` has the schemas, and checks that they agree with these.
import type { Change } from "@fairlead/snapshots";

export type RunReason = "completed" | "aborted" | "turn_limit" | "budget" | "error";

export type SessionUsage = {
  /** Without those that were read from the provider's cache, or written to it. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** In dollars, as the provider reported it, or else by the price. Absent with neither. */
  cost?: number | undefined;
  /** A provider did not report some of it, as for a call that was stopped. That part is worked out from lengths and time. */
  isEstimated?: true | undefined;
};

/** What a tool call changed in the workspace. */
export type CallFiles = {
  /** The first 100 of them, and any beyond those that cannot be undone. */
  changes: Change[];
  count: number;
  /** Snapshots without and with the call's changes. With `edits`, they are a `Step`. */
  from: string;
  to: string;
  edits?: string | undefined;
};

/** What a run changed in the workspace. */
export type RunFiles = {
  /** The first 100 of them, and any beyond those that cannot be undone. */
  changes: Change[];
  count: number;
  /** False if not all that the run did can be undone: a change has `isLost`, or it may have changed more. */
  isCovered: boolean;
  /** The first 100 paths that snapshots leave out, such as ignored folders. `.git` is always left out. */
  leftOut: string[];
  /** What calls changed in the background after their results, for the last 20. `resultSeq` is absent for an old call. */
  late?: { callId: string; resultSeq?: number | undefined; changes: Change[]; count: number }[] | undefined;
};

export type RunResult = {
  /**
   * Unless the model called `submit`, a run is not `completed` if its last model call failed, or its last reply was
   * empty, cut off or a refusal. A call on the side, such as for a title, does not count.
   */
  reason: RunReason;
  /** Why the run ended, for every reason but `completed` and `aborted`. */
  error?: string | undefined;
  /** With the reason `error`: whether another run may well succeed, as after a provider's outage or lost runners. */
  retryable?: boolean | undefined;
  /** With the reason `error`: the last reply reached its limit of output tokens, and `answer` is what there was of it. */
  isCutOff?: true | undefined;
  /** With the reason `error`: the model declined to answer. The run is left out of the conversation from now on. */
  isRefused?: true | undefined;
  /** What was submitted, or else the model's last text. */
  answer: string;
  /** In a session with `output`: the answer as a value that fits that schema. */
  value?: unknown;
  turns: number;
  usage: SessionUsage;
  /** Messages that the model was never shown, because the run ended first. A long `text` is cut. */
  clearedMessages?: { messageId: string; text: string }[] | undefined;
  /** Present in a session with snapshots. */
  files?: RunFiles | undefined;
};
