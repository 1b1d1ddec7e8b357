// Which of the user's files the program is shown: those that its profile lists, and those that they name in turn.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { attempt, decodeText, isWithin } from "@fairlead/internals";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import type { UserCommand } from "./settings-files.ts";
import type { UserFolder } from "./user-folder.ts";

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
): string[] {
  return folder.find(patterns).filter((name) => isSound(join(folder.path, name), writable));
}

export function findShown(folder: UserFolder, writable: readonly string[]): Shown {
  const { shown, imports = {}, shownInHome = [] } = folder.layout;
  const at = (name: string): string => resolve(folder.path, name);
  const real = (name: string): string => realpathSync(at(name));
  const imported = Object.entries(imports).flatMap(([glob, pattern]) =>
    importsOf(soundIn(folder, glob, writable).map(at), pattern, writable),
  );
  const roots = soundIn(folder, shown, writable);
  // Each member is linked by itself, since a program adds folders of its own beside them.
  const members = roots.flatMap((name) => {
    if (!statSync(at(name)).isDirectory()) return name;
    const inside = attempt(() => readdirSync(at(name))) ?? [];
    return inside.flatMap((member) =>
      member.startsWith(".") || !isSound(join(at(name), member), writable) ? [] : `${name}/${member}`,
    );
  });
  // What is within a member comes with that.
  const beside = imported.flatMap((path) => (isWithin(path, folder.path) ? relative(folder.path, path) : []));
  members.push(...beside.filter((name) => !isWithinAny(name, roots)));
  const links = new Map(members.map((name) => [name, real(name)]));
  const readable = [
    ...roots.map(at),
    ...shownInHome.map((name) => join(homedir(), name)).filter((path) => isSound(path, writable)),
  ];
  const realRoots = readable.map(real);
  readable.push(...new Set([...links.values(), ...imported].filter((path) => !isWithinAny(real(path), realRoots))));
  return { roots, links, readable };
}

export function textOf(path: string): string {
  return attempt(() => decodeText(readFileSync(path))) ?? "";
}

export function isFile(path: string): boolean {
  return attempt(() => statSync(path).isFile()) === true;
}

/** The files that those at `paths` name by `pattern`, and so on. One that commands could have changed names none. */
function importsOf(paths: readonly string[], pattern: string, writable: readonly string[]): string[] {
  const all = new Set(paths);
  for (const path of all) {
    const real = realpathSync(path);
    if (isWithinAny(real, writable) || all.size > MAX_IMPORTS) continue;
    for (const [, name = ""] of textOf(path).matchAll(new RegExp(pattern, "gm")))
      for (const from of [path, real]) {
        const named = resolve(dirname(from), name.replace(HOME, homedir()));
        if (isFile(named) && !isSteerable(named, writable)) all.add(named);
      }
  }
  return [...all].slice(paths.length);
}

/** The scripts and programs that a command line names by their whole paths. */
export function scriptsOf({ line }: UserCommand): string[] {
  const words = Array.isArray(line) ? line : (line.match(/(?:"[^"]*"|'[^']*'|[^\s;|&<>()"'])+/g) ?? []);
  return words
    .map((word) => word.replace(/["']/g, "").replace(HOME, homedir()))
    .filter((path) => isAbsolute(path) && isFile(path) && (SCRIPT.test(path) || (statSync(path).mode & 0o100) !== 0));
}
