// How the host reads a project's files for the model. A command may have written them, or a link or an import that leads to
// them, so none may reveal what commands cannot see.
import { constants, readdirSync, realpathSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { attempt, decodeText, isWithin } from "@fairlead/internals";
import { isSteerable } from "@fairlead/internals/host-files";
import { repositoryRoot } from "@fairlead/internals/project";

export interface Scope {
  /** A real path. */
  workspace: string;
  /** The real paths that the sandbox masks. */
  hidden: readonly string[];
  /** Whether the sandbox can read the whole repository. */
  seesRepository: boolean;
  /** For all files together. */
  maxBytes: number;
  warn(this: void, message: string): void;
}

export function rootOf({ workspace }: Scope): string {
  return repositoryRoot(workspace) ?? workspace;
}

export function foldersUpTo(root: string, folder: string): string[] {
  return folder === root ? [root] : [folder, ...foldersUpTo(root, dirname(folder))];
}

/** Sorted. A folder above the workspace may be one that can be entered but not listed. */
export function namesIn(folder: string): string[] {
  return attempt(() => readdirSync(folder).sort()) ?? [];
}

/** Gives the real path, or throws. `isChosen` says that a command could have named `path`. */
export function checkedTarget(path: string, scope: Scope, isChosen = false): string {
  const { workspace, hidden, seesRepository } = scope;
  const target = realpathSync.native(path);
  const what = target === path ? "it" : "it is a link that";
  if (hidden.some((masked) => isWithin(target, masked) && !isWithin(workspace, masked)))
    throw new Error("it is hidden from the sandbox");
  if (!isWithin(target, rootOf(scope))) throw new Error(`${what} leaves the project`);
  if ((isChosen || isSteerable(path, [workspace])) && !seesRepository && !isWithin(target, workspace))
    throw new Error(`${what} leaves the workspace, and the repository is not granted`);
  return target;
}

export async function readStart(
  path: string,
  maxBytes: number,
): Promise<{ text: string; bytes: number; isCut: boolean }> {
  // A FIFO must not block the opening.
  await using file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  const stats = await file.stat();
  if (!stats.isFile()) throw new Error("it is not a regular file");
  const { buffer, bytesRead: bytes } = await file.read(Buffer.alloc(Math.min(stats.size, maxBytes)));
  const isCut = stats.size > maxBytes;
  try {
    return { text: decodeText(buffer.subarray(0, bytes), { isCut }).replace(/\r\n?/g, "\n").trim(), bytes, isCut };
  } catch (cause) {
    throw new Error("it is not UTF-8 text, so save it as that", { cause });
  }
}
