import { brandError, codeOf } from "@fairlead/internals";

export const STATUS_OF_CODE = {
  invalid_option: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  name_taken: 409,
  already_answered: 409,
  busy: 409,
  conflict: 409,
  moved_on: 409,
  not_covered: 409,
  too_large: 413,
  unsupported_type: 415,
  queue_full: 429,
  internal: 500,
  not_offered: 501,
  unavailable: 503,
} as const;

export type SessionHttpErrorCode = keyof typeof STATUS_OF_CODE;

/** What the client throws. Thrown by one of the handler's callbacks, it is sent to the client as it is. */
export class SessionHttpError extends Error {
  static {
    brandError(this, "SessionHttpError");
  }

  override readonly name = "SessionHttpError";
  readonly code: SessionHttpErrorCode;
  readonly status: number;

  constructor(code: SessionHttpErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.status = STATUS_OF_CODE[code];
  }
}

export function isErrorCode(code: unknown): code is SessionHttpErrorCode {
  return typeof code === "string" && Object.hasOwn(STATUS_OF_CODE, code);
}

export function notFound(name: string): SessionHttpError {
  return new SessionHttpError("not_found", `There is no session named "${name}"`);
}

export function nameTaken(name: string): SessionHttpError {
  return new SessionHttpError("name_taken", `There is already a session named "${name}"`);
}

export function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== "not_found") throw error;
}

export function hostedElsewhere(name: string): SessionHttpError {
  const advice = "close it there, or abort with force to take it over";
  return new SessionHttpError("busy", `Session "${name}" is open in another process: ${advice}`);
}
