import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt } from "@fairlead/internals";
import { MAX_LINKS, programsNamed, linkTarget } from "@fairlead/internals/host-files";
import { SandboxError } from "./errors.ts";

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path, { throwIfNoEntry: false })?.isDirectory()) ?? false;
}

/** Like `realpath`, also for a path that does not exist yet and for a link that dangles. */
export function canonical(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (links > MAX_LINKS) throw new SandboxError("invalid_path", `${path} is a loop of symbolic links`);
  const parent = canonical(dirname(path), links);
  const entry = join(parent, basename(path));
  const target = linkTarget(entry);
  return target === undefined ? entry : canonical(resolve(parent, target), links + 1);
}

export function requireFolder(path: string, role: string): string {
  if (!isFolder(path))
    throw new SandboxError("invalid_path", `The ${role} ${path} is not a folder. Create it, or name another`);
  return realpathSync.native(path);
}

export function requireProgram(command: string, searchPath: string, cwd: string): string {
  const path = programsNamed(command, searchPath, cwd).next().value;
  if (path) return path;
  const problem = command.includes("/") ? "does not exist or is not executable" : "is not on PATH";
  throw new SandboxError("program_not_found", `The program "${command}" ${problem}. Install it, or correct its name`);
}

const CODE = /\.([cm]?[jt]sx?|py[cz]?|(ba|z)?sh|rb|pl|php|lua|jar|dll|wasm|go|java|r|exs?)$/i;

/** A script or a program. */
export function isCode(path: string): boolean {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() === true && (CODE.test(path) || (!basename(path).includes(".") && (stats.mode & 0o111) !== 0));
}
