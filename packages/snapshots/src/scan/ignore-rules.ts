import { closeSync, existsSync, fstatSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import { hasCode } from "../errors.ts";
import { Folder } from "../folder.ts";
import { below, fromText } from "../paths.ts";

export const IGNORE_FILE = ".gitignore";
/** A larger ignore file is not read. */
export const MAX_RULES_BYTES: number = 2 ** 20;

/**
 * The ignore files that apply in a folder, the nearest first. They are asked about folders only. For one that is above
 * the workspace, `toWorkspace` is the way down from there.
 */
export type Rules = readonly { folder: string; patterns: Ignore; toWorkspace?: string }[];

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

/** The ignore files between a workspace and the top of the repository that it is a subfolder of. */
export function rulesAbove(workspace: string): Rules {
  const rules: Rules[number][] = [];
  for (let path = workspace; !existsSync(join(path, ".git")); ) {
    if (path === dirname(path)) return [];
    path = dirname(path);
    const toWorkspace = fromText(relative(path, workspace));
    for (const found of rulesAt(path)) rules.push({ ...found, toWorkspace });
  }
  // A repository that ignores the whole workspace, as one of a home's dotfiles may, says nothing of what matters in it.
  return ignoresFolder(rules, "any-folder-at-all") ? [] : rules;
}

function rulesAt(path: string): Rules {
  let folder: Folder | undefined;
  try {
    return rulesOf([], "", (folder = Folder.open(path)));
  } catch (error) {
    if (hasCode(error, "no_workspace", "EACCES", "EPERM")) return [];
    throw error;
  } finally {
    folder?.close();
  }
}

export function givenRules(lines: readonly string[]): Rules {
  return lines.length === 0 ? [] : withRules([], "", Buffer.from(fromText(lines.join("\n")), "latin1"));
}

export function ignoresFolder(rules: Rules, path: string): boolean {
  for (const { folder, patterns, toWorkspace = "" } of rules) {
    const fromFile = folder === "" ? below(toWorkspace, path) : path.slice(folder.length + 1);
    const { ignored, unignored } = patterns.test(`${fromFile}/`);
    if (ignored || unignored) return ignored;
  }
  return false;
}
