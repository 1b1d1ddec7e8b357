import { closeSync, existsSync, fstatSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import { hasCode } from "../errors.ts";
import { Folder } from "../folder.ts";
import { realFolder } from "../options.ts";
import { below, fromText } from "../paths.ts";
import type { IgnoreAbove } from "../types.ts";

export const IGNORE_FILE = ".gitignore";
/** A larger ignore file is not read. */
export const MAX_RULES_BYTES: number = 2 ** 20;

/**
 * The ignore files that apply in a folder, the nearest first. For one that is above the workspace,
 * `toWorkspace` is the way down from there.
 */
export type Rules = readonly Rule[];

interface Rule {
  folder: string;
  patterns: Ignore;
  toWorkspace?: string;
}

export function withRules(outer: Rules, folder: string, file: Buffer): Rules {
  const text = file.toString("latin1").replace(/^\xef\xbb\xbf/, "");
  return [{ folder, patterns: noPatterns().add(text) }, ...outer];
}

function noPatterns(): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true });
}

/** Adds the ignore file of `folder`, if it can be read. */
export function rulesOf(outer: Rules, path: string, folder: Folder | undefined): Rules {
  const file = folder && readIgnoreFile(folder);
  return file ? withRules(outer, path, file) : outer;
}

/** As in git, one that is a link is not followed. */
function readIgnoreFile(folder: Folder): Buffer | undefined {
  let fd: number | undefined;
  try {
    fd = folder.openFile(IGNORE_FILE);
    const stats = fstatSync(fd);
    return stats.isFile() && stats.size <= MAX_RULES_BYTES ? readFileSync(fd) : undefined;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ELOOP", "EACCES", "EPERM", "ENXIO")) return undefined;
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** The ignore files between a workspace and the top of the repository that it is a subfolder of, the nearest first. */
export function readIgnoresAbove(workspace: string): IgnoreAbove[] {
  const start = realFolder("workspace", workspace);
  const found: IgnoreAbove[] = [];
  for (let path = start; !existsSync(join(path, ".git")); ) {
    if (path === dirname(path)) return [];
    path = dirname(path);
    const file = ignoreFileAt(path);
    if (file) found.push({ toWorkspace: relative(path, start), base64: file.toString("base64") });
  }
  return found;
}

export function rulesAbove(files: readonly IgnoreAbove[], { ignoresFiles }: { ignoresFiles: boolean }): Rules {
  const rules = files.flatMap(({ toWorkspace, base64 }) =>
    withRules([], "", Buffer.from(base64, "base64")).map((rule) => ({ ...rule, toWorkspace: fromText(toWorkspace) })),
  );
  // A repository that ignores the whole workspace, as one of a home's dotfiles may, says nothing of what matters in it.
  return !ignoresFiles && ignoresFolder(rules, "any-folder-at-all") ? [] : rules;
}

function ignoreFileAt(path: string): Buffer | undefined {
  try {
    using folder = Folder.open(path);
    return readIgnoreFile(folder);
  } catch (error) {
    if (hasCode(error, "no_workspace", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}

export function givenRules(lines: readonly string[]): Rules {
  return lines.length === 0 ? [] : withRules([], "", Buffer.from(fromText(lines.join("\n")), "latin1"));
}

export function ignoresFolder(rules: Rules, path: string): boolean {
  return ignoresFile(rules, `${path}/`);
}

export function ignoresFile(rules: Rules, path: string): boolean {
  for (const rule of rules) {
    const { ignored, unignored } = rule.patterns.test(asSeenBy(rule, path));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The rules for what is in a folder that is not ignored. One that a nearer file overruled must not ignore all of that. */
export function rulesWithin(rules: Rules, path: string): Rules {
  return rules.map((rule, index) => {
    const seen = asSeenBy(rule, `${path}/`);
    if (index === 0 || !rule.patterns.ignores(seen)) return rule;
    return {
      ...rule,
      patterns: noPatterns()
        .add(rule.patterns)
        .add(`!/${seen.replace(/[\\*?[\] ]/g, "\\$&")}`),
    };
  });
}

/** Whether a folder's own ignore file names everything, itself included, as those of virtual environments and caches do. */
export function ignoresItself([own]: Rules, path: string): boolean {
  return (
    path !== "" &&
    own?.folder === path &&
    [IGNORE_FILE, "any-file", "any-folder/"].every((name) => own.patterns.ignores(name))
  );
}

function asSeenBy({ folder, toWorkspace = "" }: Rule, path: string): string {
  return folder === "" ? below(toWorkspace, path) : path.slice(folder.length + 1);
}
