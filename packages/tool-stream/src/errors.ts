import { brandError, MAX_TIMER_MS } from "@fairlead/internals";

/**
 * - `unreachable`, `refused`: no connection, or an HTTP error. The server's own refusals come before the tool runs.
 * - `stalled`, `no_result`: the ticks stopped, or the stream ended early. The tool may have run.
 * - `invalid_response`: a line is not JSON, has the wrong shape or is too long.
 * - `action_failed`: the message is the action's own.
 */
export type ToolStreamErrorCode =
  | "invalid_option"
  | "listen_failed"
  | "unreachable"
  | "refused"
  | "stalled"
  | "no_result"
  | "invalid_response"
  | "action_failed"
  | "closed";

export class ToolStreamError extends Error {
  static {
    brandError(this, "ToolStreamError");
  }

  override readonly name = "ToolStreamError";
  readonly code: ToolStreamErrorCode;
  /** With `refused`: the HTTP status. */
  readonly status: number | undefined;

  constructor(code: ToolStreamErrorCode, message: string, details: { cause?: unknown; status?: number } = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.status = details.status;
  }
}

export function positive(name: string, value: number): number {
  if (!(value > 0)) throw new ToolStreamError("invalid_option", `${name} must be a positive number, not ${value}`);
  return value;
}

export function timerDuration(name: string, ms: number): number {
  return Math.min(positive(name, ms), MAX_TIMER_MS);
}
