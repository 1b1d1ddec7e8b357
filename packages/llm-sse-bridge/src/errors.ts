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
  /** How long the provider asked to wait. */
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
