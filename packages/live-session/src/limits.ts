import { z } from "zod";

const count = z.int().positive();
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const duration = z.number().positive().max(LONGEST_TIMER_MS);

export const limitsSchema = z.object({
  /** Model calls in one run. */
  maxTurns: count.default(2500),
  /** Tool calls in one run, `submit` aside. */
  maxToolCalls: z.int().nonnegative().default(25_000),
  /** Calls of `parallel` tools that run at once. */
  maxParallelToolCalls: count.max(128).default(8),
  /** How many generations of child sessions there may be below the first session. */
  maxChildDepth: z.int().nonnegative().max(8).default(2),
  /** A runner that has had nothing to do for this long is stopped. `Infinity` keeps it, in a waiting session too. */
  idleRunnerMs: duration.or(z.literal(Number.POSITIVE_INFINITY)).default(60_000),
  /** Time for one run, counted anew when a host resumes it. Time in the status `waiting` does not count. */
  maxRunMs: duration.optional(),
  /** For the whole session. Needs `model.price`, or `model.reportsCost`. */
  maxCost: z.number().nonnegative().optional(),
  /** Input and output tokens, for the whole session. */
  maxTotalTokens: count.optional(),
  /** Attempts at one model call. */
  maxModelAttempts: count.default(6),
  /** The wait before the second attempt. It doubles each time, up to a minute. */
  retryDelayMs: duration.default(1000),
  /** A provider that asks for a longer wait than this fails the run instead. */
  maxRetryAfterMs: duration.default(600_000),
  /** Runners that may be lost in a row, with no progress between them. */
  maxRunnerLosses: count.default(5),
  /** From the start of a runner until its agent is ready. */
  startTimeoutMs: duration.default(60_000),
  /** A runner that is silent for this long is replaced. A healthy one never is, since the host pings it. */
  runnerSilenceMs: duration.default(120_000),
  maxQueuedMessages: count.max(4096).default(1000),
  maxMessageBytes: count.max(32 * 2 ** 20).default(8 * 2 ** 20),
  maxToolResultBytes: count.max(32 * 2 ** 20).default(16 * 2 ** 20),
  /** The agent's transcript as JSON, which the host holds in memory. */
  maxTranscriptBytes: count.default(256 * 2 ** 20),
  /** Checkpoints and tool calls that runners send in one run, counted anew when a host resumes it. */
  maxRunnerBytes: count.default(4 * 2 ** 30),
});

export type SessionLimits = z.input<typeof limitsSchema>;
export type Limits = z.output<typeof limitsSchema>;
