// The files that git runs or reads only because one of the user's settings or links names them, such as `.husky/`.
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { fromText, toText } from "@fairlead/internals/byte-paths";
import { endOfLinks, followLinks, isWithinAny, linkTarget } from "@fairlead/internals/host-files";
import type { Setting } from "../settings.ts";
import { isHarmless } from "./harmless-settings.ts";
import { HOOKS, hooksOf, roleOf } from "./roles.ts";

/** These name a file that git only reads as data, or a program that only the user's own choice of command starts. */
const PASSIVE = /^alias\.|file$|template$|^(safe|maintenance)\./;

export interface CheckoutSettings {
  top: string;
  settings: readonly Setting[];
}

/** Files and folders in `writable`, with each link on the way to one. They need not exist. */
export function namedFiles(
  checkouts: readonly CheckoutSettings[],
  { gitFolders, home, writable }: { gitFolders: readonly string[]; home: string; writable: readonly string[] },
): string[] {
  const named = checkouts.flatMap(({ top, settings }) =>
    settings.flatMap((setting) => [setting.origin ?? [], namedBy(setting, { top, home, writable })].flat()),
  );
  const hooks = gitFolders.flatMap((folder) => hooksOf(fromText(folder)).map(toText));
  const found = new Set<string>();
  for (const path of new Set([...named, ...hooks])) {
    const end = followLinks(path, (next) => {
      const target = linkTarget(next);
      if (target !== undefined) found.add(next);
      return target;
    });
    if (end !== undefined) found.add(end);
  }
  return [...found].filter((path) => isWithinAny(dirname(path), writable) && roleOf(fromText(path)) === undefined);
}

function namedBy(
  setting: Setting,
  { top, home, writable }: { top: string; home: string; writable: readonly string[] },
): string[] {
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
