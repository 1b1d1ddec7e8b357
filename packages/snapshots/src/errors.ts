import { brandError, messageOf } from "@fairlead/internals";

export type SnapshotErrorCode =
  | "invalid_option"
  | "no_workspace"
  | "unknown_snapshot"
  | "not_a_file"
  | "not_empty"
  | "conflict"
  | "too_large"
  | "store_full"
  | "disk_full"
  | "locked"
  | "damaged"
  | "newer_format"
  | "invalid_archive"
  | "restore_incomplete"
  | "io_failed"
  | "closed";

export class SnapshotError extends Error {
  static {
    brandError(this, "SnapshotError");
  }

  override readonly name = "SnapshotError";
  readonly code: SnapshotErrorCode;
  /** With `conflict`: the paths that someone else changed. */
  readonly paths: readonly string[];

  constructor(code: SnapshotErrorCode, message: string, details: { cause?: unknown; paths?: string[] } = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.paths = details.paths ?? [];
  }
}

const SQLITE_CODES: Record<number, SnapshotErrorCode> = {
  5: "locked",
  6: "locked",
  11: "damaged",
  13: "disk_full",
  15: "locked",
  26: "damaged",
  4874: "disk_full",
};

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** Gives a failure of the system or of SQLite its code. */
export function toSnapshotError(cause: unknown, doing: string): SnapshotError {
  if (cause instanceof SnapshotError) return cause;
  const number = cause instanceof Error && "errcode" in cause ? Number(cause.errcode) : 0;
  const code = hasCode(cause, "ENOSPC", "EDQUOT") ? "disk_full" : (SQLITE_CODES[number] ?? SQLITE_CODES[number & 0xff]);
  return new SnapshotError(code ?? "io_failed", `Could not ${doing}: ${messageOf(cause)}`, { cause });
}

export function conflict(paths: string[]): SnapshotError {
  const more = paths.length > 20 ? ` and ${paths.length - 20} more` : "";
  return new SnapshotError("conflict", `Changed by someone else too: ${paths.slice(0, 20).join(", ")}${more}`, {
    paths,
  });
}
