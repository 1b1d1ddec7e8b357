import { MAX_TIMER_MS } from "@fairlead/internals";
import type { Agrees } from "@fairlead/internals";
import { z } from "zod";

const count = z.int().positive();
const duration = z.number().positive().max(MAX_TIMER_MS);

export const limitsSchema = z.object({
  maxTurns: count.default(2500),
  maxToolCalls: z.int().nonnegative().default(25_000),
  maxParallelToolCalls: count.max(128).default(8),
  maxChildDepth: z.int().nonnegative().max(8).default(2),
  idleRunnerMs: duration.or(z.literal(Number.POSITIVE_INFINITY)).default(60_000),
  maxRunMs: duration.optional(),
  maxCost: z.number().nonnegative().optional(),
  maxTotalTokens: count.optional(),
  maxModelAttempts: count.default(6),
  retryDelayMs: duration.default(1000),
  maxRetryAfterMs: duration.default(600_000),
  maxRunnerLosses: count.default(5),
  startTimeoutMs: duration.default(60_000),
  runnerSilenceMs: duration.default(120_000),
  maxQueuedMessages: count.max(4096).default(1000),
  maxMessageBytes: count.max(32 * 2 ** 20).default(8 * 2 ** 20),
  maxToolResultBytes: count.max(32 * 2 ** 20).default(16 * 2 ** 20),
  maxTranscriptBytes: count.default(256 * 2 ** 20),
  maxRunnerBytes: count.default(4 * 2 ** 30),
});

/** The bounds of a run, and of the whole session. */
export type SessionLimits = {
  /** Model calls in one run. Default 2,500. */
  maxTurns?: number | undefined;
  /** Tool calls in one run, `submit` aside. Default 25,000. */
  maxToolCalls?: number | undefined;
  /** Calls of `parallel` tools that run at once. Default 8, and at most 128. */
  maxParallelToolCalls?: number | undefined;
  /** How many generations of child sessions there may be below the first session. Default 2, and at most 8. */
  maxChildDepth?: number | undefined;
  /**
   * A runner that has had nothing to do for this long is stopped, if its agent can be restored. `Infinity` keeps it, in
   * a waiting session too. Default 60 s.
   */
  idleRunnerMs?: number | undefined;
  /** Time for one run, counted anew when a host resumes it. Time in the status `waiting` does not count. */
  maxRunMs?: number | undefined;
  /**
   * For the session with its children, across hosts. Needs `model.price`, or `model.reportsCost`. With no price, a
   * reply that reports no cost ends the run.
   */
  maxCost?: number | undefined;
  /** Input and output tokens, for the whole session. */
  maxTotalTokens?: number | undefined;
  /** Attempts at one model call, after a 429, a 5xx or a broken stream. Default 6. */
  maxModelAttempts?: number | undefined;
  /** The wait before the second attempt. It doubles each time, up to a minute. Default 1 s. */
  retryDelayMs?: number | undefined;
  /** A provider that asks for a longer wait than this fails the run instead. Default 10 minutes. */
  maxRetryAfterMs?: number | undefined;
  /** Runners that may be lost in a row, with no progress between them. Default 5. */
  maxRunnerLosses?: number | undefined;
  /** From the start of a runner until its agent is ready. Default 60 s. */
  startTimeoutMs?: number | undefined;
  /**
   * A runner that is silent for this long is replaced. A healthy one never is, since the host pings it. Default 120 s.
   */
  runnerSilenceMs?: number | undefined;
  /** Messages that wait for the model. Default 1,000, and at most 4,096. */
  maxQueuedMessages?: number | undefined;
  /** Default 8 MiB, and at most 32 MiB. */
  maxMessageBytes?: number | undefined;
  /** A larger result becomes an error result. Default 16 MiB, and at most 32 MiB. */
  maxToolResultBytes?: number | undefined;
  /** The agent's transcript as JSON, which the host holds in memory. One checkpoint may add 48 MiB. Default 256 MiB. */
  maxTranscriptBytes?: number | undefined;
  /** Checkpoints and tool calls that runners send in one run, counted anew when a host resumes it. Default 4 GiB. */
  maxRunnerBytes?: number | undefined;
};
true satisfies Agrees<SessionLimits, z.input<typeof limitsSchema>>;
export type Limits = z.output<typeof limitsSchema>;
