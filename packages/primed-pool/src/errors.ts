import { messageOf, saysNoQuota, saysTooLarge } from "@fairlead/internals";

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
}

export class DecisionError extends Error {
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
  }
}

/** A copy with some details replaced. One failure, of a primer say, can reach many decisions. */
export function amend(
  error: DecisionError,
  changes: FailureDetails & { reason?: DecisionErrorCode; message?: string },
): DecisionError {
  const { cause, dispatch, settled, retryable, admissionId, resetsAt, content, status } = error;
  const details = { cause, dispatch, settled, retryable, admissionId, resetsAt, content, status, ...changes };
  return new DecisionError(changes.reason ?? error.reason, changes.message ?? error.message, details);
}

export function asDecisionError(thrown: unknown): DecisionError {
  if (thrown instanceof DecisionError) return thrown;
  return new DecisionError("native_failed", messageOf(thrown), { cause: thrown, settled: false });
}

/** Classifies a provider's HTTP status, for every runtime alike. `body` is its whole error, where that is known. */
export function statusError(
  status: number,
  message: string,
  given: FailureDetails = {},
  body?: unknown,
): DecisionError {
  const details = { ...given, status };
  // Its other fields may quote the user's text, or the model's.
  const codes = JSON.stringify(body, ["error", "type", "code", "details", "error_code"]);
  const isBroke = status === 402 || saysNoQuota(`${message} ${codes}`);
  if (status === 401 || status === 403 || isBroke)
    return new DecisionError("auth", message, { ...details, resetsAt: undefined });
  if (status === 429) {
    return saysTooLarge(message)
      ? new DecisionError("native_failed", message, { ...details, resetsAt: undefined })
      : new DecisionError("rate_limited", message, { ...details, retryable: true });
  }
  return new DecisionError("native_failed", message, { ...details, retryable: status === 408 || status >= 500 });
}
