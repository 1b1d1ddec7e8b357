import { brandError, messageOf } from "@fairlead/internals";
import { classifyFailure } from "@fairlead/llm-sse-bridge/providers";
import type { Tokens } from "./runtime.ts";

/**
 * - `queue_full`: too many calls are waiting.
 * - `busy`, `timeout`: the deadline passed in the queue, or at a later stage.
 * - `aborted`: your signal. Its reason is the `cause`.
 * - `admission`: `onAdmission` threw.
 * - `rate_limited`: a limit holds until `resetsAt`. That is the time that the provider named, or else the end of a
 *   pause that doubles from 1 s to 60 s. On a login, the CLI is asked after a minute whether the limit has ended early.
 * - `auth`: a bad key or login, no credit, or a spend cap.
 * - `unavailable`: the CLI is missing, too old, or does not start.
 * - `transport`: the connection or the process failed.
 * - `prime_failed`, `native_failed`: the provider failed the priming call, or the decision.
 * - `session_lost`: a CLI's transcript was lost, and lost again after the key was primed anew.
 * - `violation`: the model used a tool. Codex asks it once more before the pool can end the turn.
 * - `invalid_answer`: the answer is cut short, refused, not JSON or does not fit the schema.
 *
 * A provider's error is `retryable` with status 408, 409, 429, 498 or any 5xx but 501, unless its header
 * `x-should-retry` says otherwise. A bad key, an empty balance, an unknown URL or model and an oversized request never
 * are.
 */
export type DecisionErrorCode =
  // The pool's own refusals
  | "invalid_option"
  | "closed"
  | "queue_full"
  | "busy"
  | "admission"
  | "timeout"
  | "aborted"
  // The runtime and the provider
  | "rate_limited"
  | "auth"
  | "unavailable"
  | "transport"
  | "session_lost"
  | "prime_failed"
  | "native_failed"
  // The answer
  | "violation"
  | "invalid_answer";

/** Whether this decision's input may have left the process. A primer does not count: it holds no input. */
export type Dispatch = "not_dispatched" | "attempted";

export interface FailureDetails {
  cause?: unknown;
  /** A runtime sets this only when it knows that a turn's input never left. */
  dispatch?: Dispatch;
  /** False when the provider may still be working on the turn. Default true. */
  settled?: boolean;
  /** The same request may succeed later. Default false. */
  retryable?: boolean;
  admissionId?: string;
  /** With `rate_limited`: when the limit lifts, in epoch milliseconds. */
  resetsAt?: number;
  /** With `invalid_answer`: what the model said. */
  content?: string;
  /** The provider's HTTP status, where it is known. */
  status?: number;
  /** What the failed call used, where the provider reported it. */
  tokens?: Tokens;
}

/**
 * `FailureDetails` describes its fields. An API key of 8 characters or more is masked as `[redacted]`, and a `cause`
 * that holds it is dropped.
 */
export class DecisionError extends Error {
  static {
    brandError(this, "DecisionError");
  }

  override readonly name = "DecisionError";
  readonly reason: DecisionErrorCode;
  /** The same as `reason`, under the name that other errors use. */
  readonly code: DecisionErrorCode;
  readonly dispatch: Dispatch | undefined;
  readonly settled: boolean;
  readonly retryable: boolean;
  readonly admissionId: string | undefined;
  readonly resetsAt: number | undefined;
  readonly content: string | undefined;
  readonly status: number | undefined;
  readonly tokens?: Tokens;

  constructor(reason: DecisionErrorCode, message: string, details: FailureDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.reason = reason;
    this.code = reason;
    this.dispatch = details.dispatch;
    this.settled = details.settled ?? true;
    this.retryable = details.retryable ?? false;
    this.admissionId = details.admissionId;
    this.resetsAt = details.resetsAt;
    this.content = details.content;
    this.status = details.status;
    this.tokens = details.tokens;
  }
}

/** A copy with some details replaced. One failure, of a primer say, can reach many decisions. */
export function amend(
  error: DecisionError,
  changes: FailureDetails & { reason?: DecisionErrorCode; message?: string },
): DecisionError {
  const { cause, dispatch, settled, retryable, admissionId, resetsAt, content, status, tokens } = error;
  const details = { cause, dispatch, settled, retryable, admissionId, resetsAt, content, status, tokens, ...changes };
  return new DecisionError(changes.reason ?? error.reason, changes.message ?? error.message, details);
}

export function asDecisionError(thrown: unknown): DecisionError {
  if (thrown instanceof DecisionError) return thrown;
  return new DecisionError("native_failed", messageOf(thrown), { cause: thrown, settled: false });
}

/** The error for a provider's HTTP status, for every runtime alike. `body` is its whole error, where that is known. */
export function statusError(
  status: number,
  message: string,
  { cause, body, headers }: { cause?: unknown; body?: unknown; headers?: Readonly<Record<string, string>> } = {},
): DecisionError {
  const codes = JSON.stringify(body, ["error", "type", "code", "details", "error_code"]);
  const header = (name: string): string | undefined => headers?.[name];
  const { kind, retryable, retryAfterMs } = classifyFailure({ status, message, codes, error: body, header });
  const resetsAt = retryAfterMs === undefined ? undefined : Date.now() + retryAfterMs;
  return new DecisionError(REASON_BY_KIND[kind], message, { cause, status, retryable, resetsAt });
}

const REASON_BY_KIND = {
  no_quota: "auth",
  unauthorized: "auth",
  rate_limited: "rate_limited",
  not_found: "native_failed",
  too_large: "native_failed",
  other: "native_failed",
} as const;
