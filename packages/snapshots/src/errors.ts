import { brandError, messageOf } from "@fairlead/internals";
import { sqliteProblem } from "@fairlead/internals/sqlite-files";

/**
 * - `invalid_option`, `not_empty`, `not_a_file`, `unknown_snapshot`: a bad argument.
 * - `no_workspace`: the workspace is missing, or has become a link.
 * - `conflict`, `uncertain`, `in_use`: someone else changed `paths`, may have changed them, or has them open for
 *   writing.
 * - `too_large`, `store_full`, `disk_full`, `locked`: a limit was reached. The store stays usable.
 * - `unsafe_storage`: the store is on a network file system, or the runtime's SQLite can lose a commit.
 * - `damaged`, `newer_format`, `invalid_archive`: the store or archive cannot be read.
 * - `restore_incomplete`: a restore failed and could not be taken back. The message names its backup.
 * - `io_failed`: another failure of the system.
 */
export type SnapshotErrorCode =
  | "invalid_option"
  | "no_workspace"
  | "unknown_snapshot"
  | "not_a_file"
  | "not_empty"
  | "conflict"
  | "uncertain"
  | "in_use"
  | "too_large"
  | "store_full"
  | "disk_full"
  | "locked"
  | "damaged"
  | "newer_format"
  | "unsafe_storage"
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
  /** With `conflict`, `uncertain` and `in_use`: the paths that are in the way. */
  readonly paths: readonly string[];

  constructor(code: SnapshotErrorCode, message: string, details: { cause?: unknown; paths?: string[] } = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.paths = details.paths ?? [];
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** Gives a failure of the system or of SQLite its code. */
export function toSnapshotError(cause: unknown, doing: string): SnapshotError {
  if (cause instanceof SnapshotError) return cause;
  const code = hasCode(cause, "ENOSPC", "EDQUOT") ? "disk_full" : sqliteProblem(cause);
  return new SnapshotError(code ?? "io_failed", `Could not ${doing}: ${messageOf(cause)}`, { cause });
}

const OBSTACLES = {
  conflict: "Changed by someone else too",
  uncertain: "Changed while a tool ran, by it or by someone else",
  in_use: "Open for writing in a running program",
};

/** Its code is that of the first kind that has a path, and its message names those of each kind. */
export function obstacleError(found: Partial<Record<keyof typeof OBSTACLES, string[]>>): SnapshotError | undefined {
  const kinds = (Object.entries(found) as [keyof typeof OBSTACLES, string[]][]).filter(([, paths]) => paths.length > 0);
  const sentences = kinds.map(([kind, paths]) => {
    const more = paths.length > 20 ? ` and ${paths.length - 20} more` : "";
    return `${OBSTACLES[kind]}: ${paths.slice(0, 20).join(", ")}${more}`;
  });
  return kinds[0] && new SnapshotError(kinds[0][0], sentences.join(". "), { paths: kinds[0][1] });
}

export function unreachable(path: string): SnapshotError {
  const message = `${path} lies in a folder that you may not enter. Give yourself that right with chmod, and try again`;
  return new SnapshotError("io_failed", message, { paths: [path] });
}
