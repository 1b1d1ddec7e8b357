import { brandError, messageOf } from "@fairlead/internals";
import { z } from "zod";

/** The status that a client gets for each code, unless the provider gave one. */
const STATUS = {
  // Refused by the bridge
  invalid_option: 500,
  listen_failed: 500,
  invalid_request: 400,
  invalid_token: 401,
  unknown_route: 404,
  request_too_large: 413,
  hosted_tool_refused: 403,
  budget_spent: 402,
  replay_mismatch: 400,
  // Said by the provider
  unauthorized: 401,
  not_found: 404,
  rate_limited: 429,
  quota_exhausted: 429,
  provider_error: 502,
  // On the way
  unreachable: 502,
  connection_lost: 502,
  timeout: 504,
  redirected: 502,
  truncated: 502,
  invalid_response: 502,
  host_failed: 500,
  aborted: 499,
} as const;

/**
 * - `invalid_option`, `listen_failed`: a bad option, a recording that cannot be read, or a port that is taken.
 * - `invalid_token`, `unknown_route`, `invalid_request`, `request_too_large`: the endpoint refused the request.
 * - `hosted_tool_refused`, `budget_spent`, `replay_mismatch`: the host refused it.
 * - `unauthorized`, `not_found`, `quota_exhausted`, `redirected`: a wrong key, URL or model, no credit, or a spend cap.
 * - `rate_limited`: status 429, which is retryable. A request that alone exceeds the rate limit is a `provider_error`.
 * - `provider_error`: any other. It is retryable after an overload, a malformed tool call, a 408, 409 or 498, or any
 *   5xx but 501, unless the header `x-should-retry` says otherwise.
 * - `unreachable`: a refused connection, DNS, TLS or the proxy. It is retryable if it looks like an outage, or if this
 *   address has answered before.
 * - `connection_lost`, `truncated`, `timeout`: the reply did not arrive whole. These are retryable.
 * - `invalid_response`: HTML, another API's reply, or a damaged stream. Only the last is retryable.
 * - `host_failed`: the host's own function or callback threw.
 * - `aborted`: the client left. Only `onFailure` sees this, and `call` rejects with the signal's reason.
 */
export type BridgeErrorCode = keyof typeof STATUS;

export interface BridgeErrorDetails {
  cause?: unknown;
  status?: number;
  retryable?: boolean;
  retryAfterMs?: number;
}

export class BridgeError extends Error {
  static {
    brandError(this, "BridgeError");
  }

  override readonly name = "BridgeError";
  readonly code: BridgeErrorCode;
  /** The HTTP status that stands for this failure. */
  readonly status: number;
  /** Whether the same request may succeed later. */
  readonly retryable: boolean;
  /** How long the provider asked to wait, in a header, a field of the error, or words such as "try again in 45s". */
  readonly retryAfterMs: number | undefined;

  constructor(code: BridgeErrorCode, message: string, details: BridgeErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.status = details.status ?? STATUS[code];
    this.retryable = details.retryable ?? false;
    this.retryAfterMs = details.retryAfterMs;
  }
}

/** Anything but a `BridgeError` was thrown by the host's own code. */
export function toBridgeError(thrown: unknown): BridgeError {
  return thrown instanceof BridgeError ? thrown : new BridgeError("host_failed", messageOf(thrown), { cause: thrown });
}

/** Other people's text, made fit for a one-line message in a terminal. */
export function oneLine(text: string, maxLength = 400): string {
  const line = text
    .slice(0, maxLength * 4)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > maxLength ? `${line.slice(0, maxLength)}…` : line;
}

export function checkLimit(name: string, value: number | undefined, least = 1): void {
  if (value !== undefined && !(typeof value === "number" && value >= least)) {
    throw new BridgeError("invalid_option", `${name} must be a number of at least ${least}, not ${value}`);
  }
}

/** An error as frames and recordings hold it. */
export type StoredError = z.output<ReturnType<typeof storedErrorSchema>>;

export function storedErrorSchema() {
  return z.object({
    /** Any string, since a later release may add codes. */
    code: z.string(),
    message: z.string(),
    status: z.int().min(200).max(599),
    retryable: z.boolean(),
    retry_after_ms: z.number().optional(),
  });
}

export function storeError({ code, message, status, retryable, retryAfterMs }: BridgeError): StoredError {
  return { code, message, status, retryable, retry_after_ms: retryAfterMs };
}

export function restoreError({ code, message, status, retryable, retry_after_ms }: StoredError): BridgeError {
  return new BridgeError(Object.hasOwn(STATUS, code) ? (code as BridgeErrorCode) : "host_failed", message, {
    status,
    retryable,
    retryAfterMs: retry_after_ms,
  });
}
