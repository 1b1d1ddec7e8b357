import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "@fairlead/internals";
import { retryWhileLocked, sqliteProblem } from "@fairlead/internals/sqlite-files";
import { fileError, OutboxError, storageError } from "../errors.ts";

const PERM = 3;
const READONLY = 8;
const CANTOPEN = 14;

/** Runs `work` once no other process holds the lock, and gives its failure a code. */
export function whenUnlocked<T>(where: string, timeoutMs: number, work: () => T): Promise<T> {
  return retryWhileLocked(work, timeoutMs).catch((cause: unknown) => Promise.reject(sqliteError(where, cause)));
}

function sqliteError(where: string, cause: unknown): OutboxError {
  const { errcode } = cause as { errcode?: unknown };
  if (typeof errcode !== "number") return fileError(where, cause);
  const primary = errcode & 0xff;
  const folderError = primary === READONLY || primary === CANTOPEN ? readOnlyFolder(where, cause) : undefined;
  const problem = primary === PERM || primary === READONLY ? "read_only" : sqliteProblem(cause);
  return folderError ?? storageError(problem ?? "storage_failed", where, cause);
}

/** SQLite's own message does not say that the folder is the cause. */
function readOnlyFolder(where: string, cause: unknown): OutboxError | undefined {
  try {
    accessSync(dirname(where), constants.W_OK);
    return undefined;
  } catch (error) {
    const code = String(codeOf(error));
    if (!["EROFS", "EACCES", "EPERM"].includes(code)) return undefined;
    const problem = `is in a read-only folder (${code}), and SQLite writes files beside it even to read it`;
    const fix = "make the folder writable, or use a copy of it";
    return new OutboxError("read_only", `The store at ${where} ${problem}; ${fix}`, { cause });
  }
}
