// How the host looks at files that a command may have planted.
import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
} from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isWithin } from "./paths.ts";
import { attempt } from "./thrown.ts";

export const MAX_LINKS = 40;
const MAX_FILE_BYTES = 1024 * 1024;

/** Undefined unless it is a regular file of at most `maxBytes`. A FIFO does not block it. */
export function readSmallFile(path: string | Buffer, maxBytes: number = MAX_FILE_BYTES): Buffer | undefined {
  const file = attempt(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (file === undefined) return undefined;
  try {
    const stats = fstatSync(file);
    return stats.isFile() && stats.size <= maxBytes ? attempt(() => readFileSync(file)) : undefined;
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
  const end = followLinks(path, (next) => {
    const target = linkTarget(next);
    if (target !== undefined) links.push(next);
    return target;
  });
  return end === undefined || links.some((link) => isWithinAny(dirname(link), writable));
}

/** Folders of `PATH` that a project can write. A later caller may know of no project, as a runner's sandbox does. */
const projectsFolders = new Set<string>();

/** A program to run on the host. The system's comes first, and a project cannot supply its own. */
export function hostProgram(name: string, writable: readonly string[] = []): string | undefined {
  const folders = (process.env.PATH ?? "/usr/local/bin:/usr/bin:/bin")
    .split(":")
    .filter((folder) => isAbsolute(folder) && !folder.includes("/node_modules/"));
  const found = [...programsNamed(name, folders.join(":"), "/")];
  // A grant of all of / is refused later, and must not pass for a missing program.
  const projects = writable.filter((folder) => folder !== "/");
  const fixed = found.filter((path) => !isChangeable(path, projects));
  const system = fixed.find((path) => path.startsWith("/usr/"));
  if (system) return system;
  for (const folder of folders) if (isChangeable(folder, projects)) projectsFolders.add(resolve(folder));
  return fixed.find((path) => !projectsFolders.has(dirname(path)));
}

/** Whether a command could change the file at `path`, or make the path lead to another file. */
export function isChangeable(path: string, writable: readonly string[]): boolean {
  return isSteerable(path, writable) || isWithinAny(endOfLinks(path), writable);
}

/** Where a path leads, even if nothing is there. For a loop, the path itself. */
export function endOfLinks(path: string): string {
  return followLinks(path, linkTarget) ?? path;
}

/** Undefined for what is no link. */
export function linkTarget(path: string): string | undefined {
  // Most names are no links, and an exception costs far more than this look.
  return attempt(() => (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined));
}

export function isWithinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** Resolves `path` one name at a time. `readLink` says where a name leads, if it is a link. Undefined for a loop. */
export function followLinks(path: string, readLink: (path: string) => string | undefined): string | undefined {
  const ahead = path.split("/");
  let reached = "/";
  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(reached, name);
    const target = readLink(next);
    if (target === undefined) {
      reached = next;
      continue;
    }
    if (++links > MAX_LINKS) return undefined;
    if (isAbsolute(target)) reached = "/";
    ahead.unshift(...target.split("/"));
  }
  return reached;
}

/** Every executable that `command` may mean, in the order in which a shell would try them. */
export function* programsNamed(command: string, searchPath: string, cwd: string): Generator<string, undefined> {
  for (const folder of command.includes("/") ? [""] : searchPath.split(":")) {
    const path = resolve(cwd, folder, command);
    if (isExecutable(path)) yield path;
  }
}

function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
