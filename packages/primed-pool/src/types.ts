import type { z } from "zod";
import type { DecisionError } from "./errors.ts";
import type { JsonSchema, LimitWindow, ProcessEvent, Tokens } from "./runtime.ts";

export interface PrimeSpec {
  key: string;
  /** Sent in the system role. */
  instructions: string;
  /** Sent in the user role, as data. */
  context?: string;
  /** If given, the pool compares this in place of the two texts to notice a change. */
  hash?: string;
}

export interface WaitOptions {
  /** Covers every wait: queue, priming, admission, the turn and retries. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Admission {
  admissionId: string;
  key: string;
  runtime: string;
  threadId?: string;
  /** Aborts when the decision does. */
  signal: AbortSignal;
}

export interface DecisionRequest<Value = unknown> extends WaitOptions {
  /** It is sent verbatim: a CLI does not expand `@file` or run `/cost`. */
  input: string;
  /**
   * The answer must be JSON that fits; it is returned as `value`. The schema is stated after the input, so all schemas
   * share one cached prefix.
   */
  schema?: z.ZodType<Value>;
  /** The same, as a JSON Schema. */
  outputSchema?: JsonSchema;
  retries?: number;
  /** Awaited just before each dispatch. If it throws, nothing is sent. */
  onAdmission?(admission: Admission): unknown;
  /**
   * Gets the tokens of each provider call made for this decision, rejected answers included. A shared priming call is
   * reported to one of the decisions that wait for it. After an abort, this may be called after the decision rejects.
   */
  onSpend?(tokens: Tokens): unknown;
}

/** The parts add up to `totalMs`. */
export interface Timing {
  waitMs: number;
  primeMs: number;
  branchMs: number;
  admissionMs: number;
  turnMs: number;
  totalMs: number;
}

/**
 * `hit`: the provider reported a cache read. `too_short`: nothing has been cached, and the context is below the
 * provider's usual minimum. On a server with no minimum, such as llama.cpp, that appears only until the first hit.
 */
export type CacheOutcome = "hit" | "miss" | "too_short" | "unreported";

export interface Decision<Value = unknown> {
  key: string;
  admissionId: string;
  content: string;
  /** The validated answer; undefined without a schema. */
  value: Value;
  /** Warm only when the provider reported a cache read. */
  prime: "warm" | "cold";
  cache: CacheOutcome;
  tokens?: Tokens;
  /** The provider's own usage object. */
  nativeUsage?: unknown;
  model?: string;
  threadId?: string;
  turnId?: string;
  attempts: number;
  timing: Timing;
}

export interface Limits {
  runtime: string;
  source: "poll" | "stream";
  observedAt: number;
  windows: LimitWindow[];
  blocked: boolean;
  /** While blocked: when decisions are let through again, in epoch milliseconds. */
  resetsAt?: number;
  plan?: string;
}

export interface Totals {
  decisions: number;
  failures: number;
  retries: number;
  primes: number;
  /** Decisions that were warm. */
  hits: number;
  /** `hits / decisions`. */
  hitRate: number;
  /** All that providers reported, for primers and rejected answers too. */
  tokens: Tokens;
  /** Prompt tokens that decisions read from the cache. */
  tokensSaved: number;
}

export interface Snapshot {
  runtime: string;
  closed: boolean;
  /** Keys that hold a session, those being primed or released included. */
  sessions: number;
  /** Decisions that hold a slot. */
  active: number;
  /** All other calls in progress, whatever they wait for. */
  waiting: number;
  processes: { running: number; spare: number };
  limits?: Limits;
  totals: Totals;
}

export type EvictionReason = "idle" | "capacity" | "reprime" | "expired" | "requested" | "lost" | "failing" | "close";

export type PoolEvent =
  | ProcessEvent
  | { type: "primed"; key: string; tokens?: Tokens }
  | { type: "context_too_short"; key: string; contextTokens: number }
  | { type: "evicted"; key: string; reason: EvictionReason }
  | { type: "decision"; key: string; decision: Decision }
  | { type: "failure" | "violation" | "cleanup_failed"; key: string; error: DecisionError }
  | { type: "retry"; key: string; attempt: number; delayMs: number; error: DecisionError }
  | { type: "limits"; limits: Limits };
