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

/** The README gives the default of each. */
export type SessionLimits = {
  /** Model calls in one run. */
  maxTurns?: number | undefined;
  /** Tool calls in one run, `submit` aside. */
  maxToolCalls?: number | undefined;
  /** Calls of `parallel` tools that run at once. */
  maxParallelToolCalls?: number | undefined;
  /** How many generations of child sessions there may be below the first session. */
  maxChildDepth?: number | undefined;
  /** A runner that has had nothing to do for this long is stopped. `Infinity` keeps it, in a waiting session too. */
  idleRunnerMs?: number | undefined;
  /** Time for one run, counted anew when a host resumes it. Time in the status `waiting` does not count. */
  maxRunMs?: number | undefined;
  /** For the whole session. Needs `model.price`, or `model.reportsCost`. */
  maxCost?: number | undefined;
  /** Input and output tokens, for the whole session. */
  maxTotalTokens?: number | undefined;
  /** Attempts at one model call. */
  maxModelAttempts?: number | undefined;
  /** The wait before the second attempt. It doubles each time, up to a minute. */
  retryDelayMs?: number | undefined;
  /** A provider that asks for a longer wait than this fails the run instead. */
  maxRetryAfterMs?: number | undefined;
  /** Runners that may be lost in a row, with no progress between them. */
  maxRunnerLosses?: number | undefined;
  /** From the start of a runner until its agent is ready. */
  startTimeoutMs?: number | undefined;
  /** A runner that is silent for this long is replaced. A healthy one never is, since the host pings it. */
  runnerSilenceMs?: number | undefined;
  maxQueuedMessages?: number | undefined;
  maxMessageBytes?: number | undefined;
  maxToolResultBytes?: number | undefined;
  /** The agent's transcript as JSON, which the host holds in memory. */
  maxTranscriptBytes?: number | undefined;
  /** Checkpoints and tool calls that runners send in one run, counted anew when a host resumes it. */
  maxRunnerBytes?: number | undefined;
};
true satisfies Agrees<SessionLimits, z.input<typeof limitsSchema>>;
export type Limits = z.output<typeof limitsSchema>;
