import { closeSync, fstatSync, readFileSync } from "node:fs";
import ignore, { type Ignore } from "ignore";
import { hasCode } from "../errors.ts";
import type { Folder } from "../folder.ts";
import { fromText } from "../paths.ts";

export const IGNORE_FILE = ".gitignore";
/** A larger ignore file is not read. */
export const MAX_RULES_BYTES: number = 2 ** 20;

/** The ignore files that apply in a folder, the nearest first. They are asked about folders only. */
export type Rules = readonly { folder: string; patterns: Ignore }[];

export function withRules(outer: Rules, folder: string, file: Buffer): Rules {
  const text = file.toString("latin1").replace(/^\xef\xbb\xbf/, "");
  return [{ folder, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }, ...outer];
}

/** Adds the ignore file of `folder`, if it can be read. As in git, one that is a link is not followed. */
export function rulesOf(outer: Rules, path: string, folder: Folder | undefined): Rules {
  if (!folder) return outer;
  let fd: number | undefined;
  try {
    fd = folder.openFile(IGNORE_FILE);
    const stats = fstatSync(fd);
    return stats.isFile() && stats.size <= MAX_RULES_BYTES ? withRules(outer, path, readFileSync(fd)) : outer;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ELOOP", "EACCES", "EPERM", "ENXIO")) return outer;
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

export function givenRules(lines: readonly string[]): Rules {
  return lines.length === 0 ? [] : withRules([], "", Buffer.from(fromText(lines.join("\n")), "latin1"));
}

export function ignoresFolder(rules: Rules, path: string): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(`${folder === "" ? path : path.slice(folder.length + 1)}/`);
    if (ignored || unignored) return ignored;
  }
  return false;
}
