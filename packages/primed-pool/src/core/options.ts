import { describeIssues, MAX_TIMER_MS } from "@fairlead/internals";
import { z } from "zod";
import { DecisionError } from "../errors.ts";
import type { Runtime } from "../runtime.ts";
import type { PoolEvent } from "../types.ts";

export interface PoolOptions {
  runtime: Runtime;
  /** Goes before every key's own instructions. */
  baseInstructions?: string;
  /**
   * Decisions in flight. As many priming calls may run beside them, and waiting keys take turns. Default: the
   * runtime's, which is 8. For the Claude CLI it is 4, or 1 on a login.
   */
  maxConcurrent?: number;
  /** Calls that may wait. Default 16,384. */
  maxQueued?: number;
  /** Calls that may wait on one key, so that one key cannot fill the queue. Default: a quarter of `maxQueued`. */
  maxQueuedPerKey?: number;
  /** Keys primed at once. Default 256. To make room, the idle key that was used longest ago is evicted. */
  maxSessions?: number;
  /** A key unused for this long is evicted. Default 30 minutes. */
  idleMs?: number;
  /** The default deadline of a call. Default 30 s. */
  timeoutMs?: number;
  /** The longest that priming may take, however many callers wait for it. Default 5 minutes. */
  primeTimeoutMs?: number;
  /**
   * The lifetime of the provider's cache. Default: the runtime's. A key whose cache was not read for this long is
   * primed again.
   */
  cacheTtlMs?: number;
  /** Further attempts after a `retryable` error. Default 0. They back off, within the deadline. */
  retries?: number;
  /** What it throws is ignored. */
  onEvent?(event: PoolEvent): unknown;
}

const duration = z.number().positive().max(MAX_TIMER_MS);
const count = z.int().positive();
const callback = z.custom((value) => typeof value === "function", "expected a function");

export const poolSettings = z.object({
  runtime: callback,
  baseInstructions: z.string().default(""),
  maxConcurrent: count.optional(),
  maxQueued: z.int().nonnegative().default(16_384),
  maxQueuedPerKey: z.int().nonnegative().optional(),
  maxSessions: count.default(256),
  idleMs: duration.default(30 * 60_000),
  timeoutMs: duration.default(30_000),
  primeTimeoutMs: duration.default(5 * 60_000),
  cacheTtlMs: z.number().positive().optional(),
  retries: z.int().nonnegative().default(0),
  onEvent: callback.optional(),
});

// The schemas that every decision meets are compiled, here and in the runtimes.
export const specShape = z.compile(
  z.object({
    key: z.string().min(1),
    instructions: z.string(),
    context: z.string().optional(),
    hash: z.string().optional(),
  }),
);

export const waitShape = z.object({ timeoutMs: duration.optional(), signal: z.instanceof(AbortSignal).optional() });

export const requestShape = z.compile(
  waitShape.extend({
    input: z.string().regex(/\S/, "must not be blank"),
    retries: z.int().nonnegative().optional(),
    onAdmission: callback.optional(),
    onSpend: callback.optional(),
  }),
);

export function checked<Shape extends z.ZodType>(shape: Shape, value: unknown, what: string): z.output<Shape> {
  const result = shape.safeParse(value);
  if (result.success) return result.data;
  throw new DecisionError("invalid_option", describeIssues(result.error, what), { dispatch: "not_dispatched" });
}
