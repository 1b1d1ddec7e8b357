import { brandError, codeOf, messageOf } from "@fairlead/internals";

/**
 * - `invalid_option`, `invalid_name`, `invalid_record`, `record_too_large`: refused before anything was written.
 * - `queue_full`: too much is waiting to be committed.
 * - `not_found`: there is no such log with `create: false`, or it was deleted during a read.
 * - `trimmed`: a read would have skipped records that are gone.
 * - `fenced`: another writer opened the log, or it was deleted.
 * - `held`: the log has a live writer, and `takeOver` is false.
 * - `locked`: another process held the lock for too long.
 * - `disk_full`, `read_only`: the write failed. Records that were already durable are safe.
 * - `damaged`: a bad file, head or checksum, a missing record, or another program's data.
 * - `newer_format`: written by a later release, and left untouched.
 * - `unsafe_storage`: a network file system, or a SQLite that can lose a commit.
 * - `unavailable`: Postgres cannot be reached.
 * - `storage_failed`: any other failure of the storage. See its `cause`.
 * - `peer_changed`: one end of the link has lost its state. A channel gives this as the `cause` of its close.
 * - `protocol_error`: the peer speaks another version.
 *
 * A transport's `send` rejects with a `FrameError` instead.
 */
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
