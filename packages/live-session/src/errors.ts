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
  | "closed";

export class SessionError extends Error {
  override readonly name = "SessionError";
  readonly code: SessionErrorCode;

  constructor(code: SessionErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
