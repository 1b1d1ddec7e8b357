import { closeSync, fsyncSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "@fairlead/internals";
import { OutboxError, type StorageProblem, storageError } from "../errors.ts";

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

/** A new or renamed entry survives a power cut only once its folder is synced. */
export function syncFolder(path: string): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** Takes an absolute path. */
export function makePrivateFolder(path: string): void {
  const topmost = mkdirSync(path, { recursive: true, mode: 0o700 });
  if (topmost === undefined) return;
  for (let made = path; made.length >= topmost.length; made = dirname(made)) syncFolder(dirname(made));
}

/** Never opens a file that exists: closing it would drop every lock that this process holds on it. */
export function makePrivateFile(path: string): void {
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if (codeOf(error) === "EEXIST") return;
    throw error;
  }
  syncFolder(dirname(path));
}
