import { brandError, codeOf, messageOf } from "@fairlead/internals";

export type OutboxErrorCode =
  // Callers
  | "invalid_option"
  | "invalid_name"
  | "invalid_record"
  | "record_too_large"
  | "queue_full"
  | "not_found"
  | "trimmed"
  | "closed"
  // Other writers
  | "fenced"
  | "held"
  | "locked"
  // Storage
  | "disk_full"
  | "read_only"
  | "damaged"
  | "newer_format"
  | "unsafe_storage"
  | "unavailable"
  | "storage_failed"
  // Links
  | "peer_changed"
  | "protocol_error";

export class OutboxError extends Error {
  static {
    brandError(this, "OutboxError");
  }

  override readonly name = "OutboxError";
  readonly code: OutboxErrorCode;

  constructor(code: OutboxErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown), { cause: thrown });
}

const STORAGE_PROBLEMS = {
  disk_full: "has no room left; free some space and open the log again",
  read_only: "cannot be written; check its permissions",
  damaged: "is damaged; restore it from a backup or move it aside",
  locked: "is locked by another process",
  unavailable: "cannot be reached",
  storage_failed: "failed",
} as const;

export type StorageProblem = keyof typeof STORAGE_PROBLEMS;

export function storageError(code: StorageProblem, where: string, cause: unknown): OutboxError {
  return new OutboxError(code, `The store at ${where} ${STORAGE_PROBLEMS[code]} (${messageOf(cause)})`, { cause });
}

const FILE_PROBLEMS: Record<string, StorageProblem> = {
  ENOSPC: "disk_full",
  EDQUOT: "disk_full",
  EFBIG: "disk_full",
  EROFS: "read_only",
  EACCES: "read_only",
  EPERM: "read_only",
};

export function fileError(where: string, cause: unknown): OutboxError {
  if (cause instanceof OutboxError) return cause;
  return storageError(FILE_PROBLEMS[String(codeOf(cause))] ?? "storage_failed", where, cause);
}

export function newerFormat(where: string, found: number, known: number): OutboxError {
  const message = `The store at ${where} has format ${found}, and this release knows only up to ${known}`;
  return new OutboxError("newer_format", `${message}; upgrade @fairlead/durable-outbox`);
}
