import { accessSync, constants, existsSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import { attempt, SandboxError } from "./errors.ts";

export const MAX_LINKS = 40;

export function isWithinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path, { throwIfNoEntry: false })?.isDirectory()) ?? false;
}

/** Like `realpath`, also for a path that does not exist yet and for a link that dangles. */
export function canonical(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (links > MAX_LINKS) throw new SandboxError("invalid_path", `${path} is a loop of symbolic links`);
  const parent = canonical(dirname(path), links);
  const entry = join(parent, basename(path));
  const target = attempt(() => readlinkSync(entry));
  return target === undefined ? entry : canonical(resolve(parent, target), links + 1);
}

/** Resolves `path` one name at a time. `readLink` says where a name leads, if it is a link. */
export function followLinks(path: string, readLink: (path: string) => string | undefined): string {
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
    if (++links > MAX_LINKS) throw new SandboxError("invalid_path", `${path} is a loop of symbolic links`);
    if (isAbsolute(target)) reached = "/";
    ahead.unshift(...target.split("/"));
  }
  return reached;
}

export function requireFolder(path: string, role: string): string {
  if (!isFolder(path))
    throw new SandboxError("invalid_path", `The ${role} ${path} is not a folder. Create it, or name another`);
  return realpathSync.native(path);
}

/** Every executable that `command` may mean, in the order in which a shell would try them. */
export function* programsNamed(command: string, searchPath: string, cwd: string): Generator<string, undefined> {
  for (const folder of command.includes("/") ? [""] : searchPath.split(":")) {
    const path = resolve(cwd, folder, command);
    if (isExecutable(path)) yield path;
  }
}

export function requireProgram(command: string, searchPath: string, cwd: string): string {
  const path = programsNamed(command, searchPath, cwd).next().value;
  if (path) return path;
  const problem = command.includes("/") ? "does not exist or is not executable" : "is not on PATH";
  throw new SandboxError("program_not_found", `The program "${command}" ${problem}. Install it, or correct its name`);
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
