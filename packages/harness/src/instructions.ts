import { constants, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { decodeText, isWithin, messageOf } from "@fairlead/internals";
import { repositoryRoot } from "@fairlead/internals/project";

const NAMES = ["AGENTS.md", "CLAUDE.md"];

interface Scope {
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

interface InstructionFile {
  /** Relative to the workspace. */
  name: string;
  text: string;
}

/**
 * The project's instructions for agents: one file a folder, from the repository's root down to the workspace.
 * A file that is left out or cut gives a warning.
 */
export async function readInstructions(scope: Scope): Promise<InstructionFile[]> {
  const { workspace, maxBytes, warn } = scope;
  const root = repositoryRoot(workspace) ?? workspace;
  const files: InstructionFile[] = [];
  const seen = new Set<string>();
  let room = maxBytes;
  // The nearest file says most about the work, so it has the first claim on the room.
  for (const folder of foldersUpTo(root, workspace)) {
    for (const path of candidatesIn(folder)) {
      try {
        const target = realpathSync.native(path);
        if (seen.has(target)) break;
        checkTarget(path, target, root, scope);
        const { text, bytes, isCut } = await readStart(target, room);
        if (text === "" && !isCut) continue;
        if (isCut) warn(`The model gets only the first ${bytes} bytes of ${path}: instructions may total ${maxBytes}`);
        files.unshift({ name: relative(workspace, path), text: isCut ? `${text}\n[The rest is left out.]` : text });
        seen.add(target);
        room -= bytes;
        break;
      } catch (error) {
        warn(`${path} is not given to the model: ${messageOf(error)}`);
      }
    }
  }
  return files;
}

function foldersUpTo(root: string, folder: string): string[] {
  return folder === root ? [root] : [folder, ...foldersUpTo(root, dirname(folder))];
}

/** In any letter case, as on macOS and Windows. */
function candidatesIn(folder: string): string[] {
  let entries: string[];
  try {
    entries = readdirSync(folder).sort();
  } catch {
    // A folder above the workspace may be one that can be entered but not listed.
    return [];
  }
  return NAMES.flatMap((name) => entries.filter((entry) => entry.toLowerCase() === name.toLowerCase())).map((entry) =>
    join(folder, entry),
  );
}

/**
 * The host reads these files, so a link, which a command may have made, must not lead to anything hidden from commands.
 */
function checkTarget(path: string, target: string, root: string, { workspace, hidden, seesRepository }: Scope): void {
  if (hidden.some((masked) => isWithin(target, masked) && !isWithin(workspace, masked)))
    throw new Error("it is hidden from the sandbox");
  if (!lstatSync(path).isSymbolicLink()) return;
  if (!isWithin(target, root)) throw new Error("it is a link that leaves the project");
  const passesWorkspace = [path, resolve(dirname(path), readlinkSync(path))].some((step) => isWithin(step, workspace));
  if (passesWorkspace && !seesRepository && !isWithin(target, workspace))
    throw new Error("it is a link that leaves the workspace, and the repository is not granted");
}

async function readStart(path: string, maxBytes: number): Promise<{ text: string; bytes: number; isCut: boolean }> {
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
