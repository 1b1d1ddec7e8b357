import { brandError, describeIssues } from "@fairlead/internals";
import type { z } from "zod";

/**
 * - `invalid_option`, `not_found`, `name_taken`: a bad argument, an unknown session or wait, or a name that another
 *   session has.
 * - `queue_full`: `maxQueuedMessages` is reached.
 * - `already_answered`: the wait has another answer.
 * - `busy`: a run is under way, so an undo, a rewind or the removal of a child is refused. Or the session has a live
 *   host, and `takeOver` is false.
 * - `not_covered`: an undo or rewind would pass a call that ran without snapshots.
 * - `taken_over`: another process opened or removed the session.
 * - `journal_failed`, `journal_unreadable`: the store cannot be written, or holds a newer or damaged journal.
 * - `runner_failed`, `agent_failed`, `not_restorable`: `ping` could not get a working runner. During a run, the same
 *   faults end it with `error`.
 */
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
