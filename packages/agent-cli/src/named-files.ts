// Which of the user's files the program is shown: those that its profile lists, and those that they name in turn.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { attempt, decodeText, homeFolder, isWithin } from "@fairlead/internals";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import type { UserCommand } from "./settings-files.ts";
import { isFile, type UserFolder } from "./user-folder.ts";

const HOME = /^(~|\$HOME|\$\{HOME\})(?=\/)/;
const SCRIPT = /\.(sh|bash|py|rb|[mc]?js|ts)$/;
const MAX_IMPORTS = 100;

export interface Shown {
  /** The names in their folder that the profile lists. */
  roots: string[];
  /** The real path for each name that is linked into the program's own folder. */
  links: Map<string, string>;
  readable: string[];
}

/** It is there, and commands could not point it at another file of the user's. */
export function isSound(path: string, writable: readonly string[]): boolean {
  return existsSync(path) && !isSteerable(path, writable);
}

export function soundIn(
  folder: UserFolder,
  patterns: string | string[] | undefined,
  writable: readonly string[],
  base: string = folder.path,
): string[] {
  return folder.find(patterns, base).filter((name) => isSound(join(base, name), writable));
}

export function findShown(folder: UserFolder, writable: readonly string[]): Shown {
  const { shown, imports = {}, shownInHome = [] } = folder.layout;
  const at = (name: string): string => resolve(folder.path, name);
  const real = (name: string): string => realpathSync(at(name));
  const imported = Object.entries(imports).flatMap(([glob, pattern]) =>
    importsOf(
      folder.layers.get(glob)?.filter((path) => isSound(path, writable)) ?? soundIn(folder, glob, writable).map(at),
      pattern,
      writable,
    ),
  );
  const listed = [...folder.paths].flatMap((base) =>
    soundIn(folder, shown, writable, base).map((name) => ({ name, path: join(base, name) })),
  );
  const roots = listed.map(({ name }) => name);
  // Each member is linked by itself, since a program adds folders of its own beside them.
  const members = listed.flatMap(({ name, path }) => {
    if (!statSync(path).isDirectory()) return { name, path };
    return (attempt(() => readdirSync(path)) ?? [])
      .map((member) => ({ name: join(name, member), path: join(path, member) }))
      .filter((member) => !basename(member.name).startsWith(".") && isSound(member.path, writable));
  });
  // What is within a member comes with that.
  const beside = imported.flatMap((path) => (isWithin(path, folder.path) ? relative(folder.path, path) : []));
  members.push(...beside.filter((name) => !isWithinAny(name, roots)).map((name) => ({ name, path: at(name) })));
  const links = new Map(members.map(({ name, path }) => [name, real(path)]));
  const readable = [
    ...listed.map(({ path }) => path),
    ...shownInHome.map((name) => join(homeFolder(), name)).filter((path) => isSound(path, writable)),
  ];
  const realRoots = readable.map(real);
  readable.push(...new Set([...links.values(), ...imported].filter((path) => !isWithinAny(real(path), realRoots))));
  return { roots, links, readable };
}

/** What the file at `from` means by `name`. */
export function pathFrom(from: string, name: string): string {
  return resolve(dirname(from), name.replace(HOME, homeFolder()));
}

export function textOf(path: string): string {
  return attempt(() => decodeText(readFileSync(path))) ?? "";
}

/** The files that those at `paths` name by `pattern`, and so on. One that commands could have changed names none. */
function importsOf(paths: readonly string[], pattern: string, writable: readonly string[]): string[] {
  const all = new Set(paths);
  for (const path of all) {
    const real = realpathSync(path);
    if (isWithinAny(real, writable) || all.size > MAX_IMPORTS) continue;
    for (const [, name = ""] of textOf(path).matchAll(new RegExp(pattern, "gm")))
      for (const from of [path, real]) {
        const named = pathFrom(from, name);
        if (isFile(named) && !isSteerable(named, writable)) all.add(named);
      }
  }
  return [...all].slice(paths.length);
}

/** The scripts and programs that a command line names by their whole paths. */
export function scriptsOf({ line }: UserCommand): string[] {
  const words = Array.isArray(line) ? line : (line.match(/(?:"[^"]*"|'[^']*'|[^\s;|&<>()"'])+/g) ?? []);
  return words
    .map((word) => word.replace(/["']/g, "").replace(HOME, homeFolder()))
    .filter((path) => isAbsolute(path) && isFile(path) && (SCRIPT.test(path) || (statSync(path).mode & 0o100) !== 0));
}
