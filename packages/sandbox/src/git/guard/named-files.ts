// The files that git runs or reads only because one of the user's settings or links names them, such as `.husky/`.
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { fromText, toText } from "@fairlead/internals/byte-paths";
import { endOfLinks, followLinks, isWithinAny, linkTarget, readSmallText } from "@fairlead/internals/host-files";
import { isCode, isFolder } from "../../paths.ts";
import type { Setting } from "../settings.ts";
import { isHarmless } from "./harmless-settings.ts";
import { HOOKS, hooksOf, roleOf } from "./roles.ts";

/** These name a file that git only reads as data, or a program that only the user's own choice of command starts. */
const PASSIVE = /^alias\.|file$|template$|^(safe|maintenance)\./;
/** Package managers replace these all the time. */
const INSTALLED = /(^|\/)(node_modules|\.?venv|vendor)\//;
const LEFTHOOK = ["", ".", ".config/"].flatMap((start) =>
  ["", "-local"].flatMap((part) => ["yml", "yaml", "toml", "json"].map((end) => `${start}lefthook${part}.${end}`)),
);
const MANAGERS: readonly [mention: RegExp, files: string[]][] = [
  [/lefthook/, [...LEFTHOOK, ".lefthook", ".lefthook-local"]],
  [/hook-impl|pre-commit run/, [".pre-commit-config.yaml"]],
];

export interface CheckoutSettings {
  top: string;
  gitFolder: string | undefined;
  settings: readonly Setting[];
}

export interface NamedFiles {
  /** Files and folders that commands could write, with each link on the way to one. They need not exist. */
  paths: string[];
  /** Those of the project's own checkout again, from its top, each with a leading slash. */
  inCheckouts: string[];
}

interface Places {
  home: string;
  writable: readonly string[];
}

/** Gives the paths of `NamedFiles`. */
export function namedFiles({ top, settings, gitFolder }: CheckoutSettings, places: Places): string[] {
  const named = settings.flatMap((setting) => [setting.origin ?? [], namedBy(setting, { ...places, top })].flat());
  const hooks = gitFolder === undefined ? [] : hooksOf(fromText(gitFolder)).map(toText);
  const scripts = [
    ...hooks,
    ...named.flatMap((path) => (isFolder(path) ? HOOKS.map((name) => join(path, name)) : path)),
  ];
  const started = scripts.filter((path) => HOOKS.includes(basename(path))).flatMap((hook) => startedBy(hook, top));
  const found = new Set<string>();
  for (const path of new Set([...named, ...hooks, ...started])) {
    const end = followLinks(path, (next) => {
      const target = linkTarget(next);
      if (target !== undefined) found.add(next);
      return target;
    });
    if (end !== undefined) found.add(end);
  }
  return [...found].filter(
    (path) => isWithinAny(dirname(path), places.writable) && roleOf(fromText(path)) === undefined,
  );
}

/** The project's scripts that a hook names, and the files that tell a hook manager what to run. */
function startedBy(hook: string, top: string): string[] {
  const text = readSmallText(hook).replace(/^\s*#.*/gm, "");
  const managed = MANAGERS.flatMap(([mention, files]) => (mention.test(text) ? files : []));
  const words = new Set(text.replace(/\$\([^)]*\)"?\/|\$\{?\w+\}?"?\//g, "").match(/[\w./-]+/g));
  const scripts = [...words].filter((word) => !INSTALLED.test(word) && isCode(resolve(top, word)));
  return [...managed, ...scripts].map((path) => resolve(top, path));
}

function namedBy(setting: Setting, { top, home, writable }: Places & { top: string }): string[] {
  const { key, value, origin = "/" } = setting;
  const at = (base: string, path: string): string => resolve(base, path.replace(/^~(?=\/)/, home));
  if (/^include(if\..*)?\.path$/s.test(key)) return [at(dirname(origin), value)];
  if (key === "core.hookspath") {
    const folder = at(top, value);
    const hooks = HOOKS.map((name) => join(folder, name));
    if ([top, ...writable].some((root) => isWithin(root, endOfLinks(folder)))) return hooks;
    // Husky's hooks run the files of the same names one folder up.
    const scripts = basename(folder) === "_" ? HOOKS.map((name) => join(dirname(folder), name)) : [];
    return [folder, ...hooks.filter(linkTarget), ...scripts];
  }
  if (isHarmless(setting) || PASSIVE.test(key)) return [];
  const paths = (value.match(/[^\s"'!;|&<>()]+/g) ?? []).map((word) => at(top, word));
  return paths.filter((path) => attempt(() => statSync(path).isFile()));
}
