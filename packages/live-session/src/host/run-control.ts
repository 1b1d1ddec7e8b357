import type { RunReason } from "../journal/records.ts";

/** The run that is under way, as its model and tool calls see it. */
export interface RunControl {
  /** Aborted when the run is stopped or over. It outlives a runner, and so do the tools that hang on it. */
  readonly signal: AbortSignal;
  /** True once the session is closing, which leaves the run to be resumed. */
  readonly isSuspended: boolean;
  /** How much its runners have sent to be journalled. */
  runnerBytes: number;
  stop(reason: RunReason, error?: string): void;
}
