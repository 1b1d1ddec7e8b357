import { brandError, describeIssues } from "@fairlead/internals";
import type { z } from "zod";

export type SessionErrorCode =
  | "invalid_option"
  | "not_found"
  | "taken_over"
  | "journal_failed"
  | "journal_unreadable"
  | "queue_full"
  | "runner_failed"
  | "agent_failed"
  | "not_restorable"
  | "already_answered"
  | "busy"
  | "not_covered"
  | "name_taken"
  | "closed";

export class SessionError extends Error {
  static {
    brandError(this, "SessionError");
  }

  override readonly name = "SessionError";
  readonly code: SessionErrorCode;

  constructor(code: SessionErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function invalid(message: string, options?: ErrorOptions): SessionError {
  return new SessionError("invalid_option", message, options);
}

/** Parses options, or throws `invalid_option` with the name of each bad one. */
export function parseOptions<Output>(schema: z.ZodType<Output>, options: unknown, ...place: string[]): Output {
  const result = schema.safeParse(options);
  if (result.success) return result.data;
  throw invalid(describeIssues(result.error, ...place), { cause: result.error });
}
