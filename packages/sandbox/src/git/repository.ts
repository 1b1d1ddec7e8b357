import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { readSmallText } from "@fairlead/internals/host-files";
import type { HostGit } from "@fairlead/internals/host-git";
import { canonical, isFolder } from "../paths.ts";
import type { Repository } from "./access.ts";

/**
 * The repository that `workspace` is part of. Git is not asked, since it would believe a `.git` file, a `commondir` or
 * a `core.worktree` that a command wrote. Here a pointer counts only if its target, outside, points back.
 */
export async function findRepository(workspace: string, git: HostGit): Promise<Repository | undefined> {
  for (let top = workspace; top !== "/"; top = dirname(top)) {
    const entry = attempt(() => lstatSync(join(top, ".git")));
    if (!entry) continue;
    if (entry.isDirectory()) return { top, gitFolder: join(top, ".git"), isLinkedWorktree: false };
    const named = entry.isFile() ? pointedFolder(top) : undefined;
    if (!named) return { top, gitFolder: undefined, isLinkedWorktree: false };
    const common = dirname(dirname(named));
    if (!isWithin(named, workspace) && worktreeOf(named) === top && isGitFolder(common))
      return { top, gitFolder: common, isLinkedWorktree: true };
    const isOwn = isGitFolder(named) && (isWithin(named, top) || (await checkoutOf(named, git)) === top);
    return { top, gitFolder: isOwn ? named : undefined, isLinkedWorktree: false };
  }
  return undefined;
}

/** The real path that the file `.git` of a checkout names. */
export function pointedFolder(checkout: string): string | undefined {
  const named = /^gitdir: (.+)$/.exec(readSmallText(join(checkout, ".git")))?.[1];
  return named && attempt(() => canonical(resolve(checkout, named)));
}

/** The checkout that an entry of `worktrees` in a git folder stands for. */
export function worktreeOf(entry: string): string | undefined {
  const pointer = resolve(entry, readSmallText(join(entry, "gitdir")));
  return basename(dirname(entry)) === "worktrees" && basename(pointer) === ".git" ? dirname(pointer) : undefined;
}

export function isGitFolder(path: string): boolean {
  return existsSync(join(path, "HEAD")) && isFolder(join(path, "objects"));
}

/** A submodule's git folder names its checkout in its settings. */
async function checkoutOf(gitFolder: string, git: HostGit): Promise<string | undefined> {
  for (const file of ["config", "config.worktree"]) {
    const named = await git(["config", "--file", join(gitFolder, file), "--get", "core.worktree"], "/");
    if (named) return resolve(gitFolder, named.trimEnd());
  }
  return undefined;
}
