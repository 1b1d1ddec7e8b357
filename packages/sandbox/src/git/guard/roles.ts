// What a path means to git, judged by its name and its neighbours, so at any depth. Paths are byte strings.
import { lstatSync, readdirSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { attempt, words } from "@fairlead/internals";
import { forSystem } from "@fairlead/internals/byte-paths";

export const HOOKS: readonly string[] = words(`
  applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
  pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive post-update
  reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
  p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`);
export const SETTINGS_FILES = ["config", "config.worktree", "commondir"];
/** All that a linked worktree's `commondir` may say. */
export const TO_COMMON_FOLDER = "../..\n";

// Some file systems ignore case.
const TELLING_NAME = /\/(hooks(\/|$)|(config(\.worktree)?|commondir|head|objects|refs)$)/i;
const PARTNERS: Record<string, string> = { objects: "refs", refs: "objects", head: "commondir" };

/**
 * `program`: git may run it. `settings`: git takes settings from it. `redirect`: it names the folder whose hooks and
 * settings apply. `keystone`: once it exists, git can take its folder for a repository's.
 */
export type Role = "program" | "settings" | "redirect" | "keystone";

export function roleOf(path: string): Role | undefined {
  if (!TELLING_NAME.test(path)) return undefined;
  for (const { index } of path.matchAll(/\/hooks(?=\/|$)/gi))
    if (isHookIn(path.slice(0, index), path.slice(index + "/hooks/".length))) return "program";
  const [folder, name] = [dirname(path), basename(path).toLowerCase()];
  // There is an npm package of this name too.
  if (name === "commondir" && (hasHead(folder) || isWorktreeEntry(folder))) return "redirect";
  if (name === "config.worktree" || (name === "config" && holdsRepository(folder))) return "settings";
  return PARTNERS[name] && statOf(`${folder}/${PARTNERS[name]}`) && !statOf(path) ? "keystone" : undefined;
}

/** A worktree can use a folder that has no `HEAD` of its own. */
function holdsRepository(folder: string): boolean {
  return /\/\.git$/i.test(folder) || (!!statOf(`${folder}/objects`) && !!statOf(`${folder}/refs`));
}

export function isWorktreeEntry(folder: string): boolean {
  return basename(dirname(folder)) === "worktrees" && holdsRepository(dirname(dirname(folder)));
}

/** What git could run from a folder's `hooks`. */
export function hooksOf(folder: string): string[] {
  const hooks = `${folder}/hooks`;
  if (statOf(hooks)?.isSymbolicLink()) return [hooks];
  const names = attempt(() => readdirSync(forSystem(hooks), "latin1")) ?? [];
  return names.filter((name) => isHookName(folder, name)).map((name) => `${hooks}/${name}`);
}

export function statOf(path: string): Stats | undefined {
  return attempt(() => lstatSync(forSystem(path), { throwIfNoEntry: false }));
}

function isHookIn(folder: string, name: string): boolean {
  return holdsRepository(folder) && (name === "" || isHookName(folder, name));
}

/** A hook may run its neighbours. But without a `HEAD`, the folder may be a web project's, with hooks of another kind. */
function isHookName(folder: string, name: string): boolean {
  if (HOOKS.includes(name.toLowerCase())) return true;
  return !name.endsWith(".sample") && hasHead(folder);
}

function hasHead(folder: string): boolean {
  return /\/\.git$/i.test(folder) || !!statOf(`${folder}/HEAD`);
}
