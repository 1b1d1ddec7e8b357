import { closeSync, constants, fstatSync, openSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { DEFAULT_PATH } from "./environment.ts";
import { attempt } from "./errors.ts";
import { canonical, followLinks, isWithinAny, programsNamed } from "./paths.ts";

// How the host looks at files that a command may have planted.

const MAX_FILE_BYTES = 1024 * 1024;

/** Undefined unless it is a regular file of at most 1 MiB. A FIFO does not block it. */
export function readSmallFile(path: string): Buffer | undefined {
  const file = attempt(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (file === undefined) return undefined;
  try {
    const stats = fstatSync(file);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? attempt(() => readFileSync(file)) : undefined;
  } finally {
    closeSync(file);
  }
}

export function readSmallText(path: string): string {
  return readSmallFile(path)?.toString().trim() ?? "";
}

/** The names of the real folders in `folder`, without links to folders. */
export function subfolders(folder: string): string[] {
  const entries = attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** Whether a command could redirect `path`, by changing a link on the way that lies in one of `writable`. */
export function isSteerable(path: string, writable: readonly string[]): boolean {
  const links: string[] = [];
  const end = attempt(() =>
    followLinks(path, (next) => {
      const target = attempt(() => readlinkSync(next));
      if (target !== undefined) links.push(next);
      return target;
    }),
  );
  return end === undefined || links.some((link) => isWithinAny(dirname(link), writable));
}

/** A program to run on the host. The system's comes first, and a project cannot supply its own. */
export function hostProgram(name: string, writable: readonly string[] = []): string | undefined {
  const folders = (process.env.PATH ?? DEFAULT_PATH)
    .split(":")
    .filter((folder) => isAbsolute(folder) && !folder.includes("/node_modules/"));
  const found = [...programsNamed(name, folders.join(":"), "/")];
  // A grant of all of / is refused later, and must not pass for a missing program.
  const projects = writable.filter((folder) => folder !== "/");
  const fixed = found.filter((path) => !isChangeable(path, projects));
  return fixed.find((path) => path.startsWith("/usr/")) ?? fixed[0];
}

/** Whether a command could change the file at `path`, or make the path lead to another file. */
export function isChangeable(path: string, writable: readonly string[]): boolean {
  return isSteerable(path, writable) || isWithinAny(attempt(() => canonical(path)) ?? path, writable);
}
