import { join } from "node:path";
import { isWithin } from "@fairlead/internals";
import { isWithinAny } from "@fairlead/internals/host-files";
import type { Notice, Labels } from "../notices.ts";

export interface Repository {
  /** The folder that holds `.git`. */
  top: string;
  /** Holds the objects and refs. Undefined if `.git` names a git folder that does not point back to this checkout. */
  gitFolder: string | undefined;
  isLinkedWorktree: boolean;
}

export interface RepositoryAccess {
  readable: string[];
  writable: string[];
  /**
   * Paths that commands cannot remove or rename. Without its `.git`, the workspace would next be taken as part of an
   * outer repository.
   */
  pinned: string[];
  /** Why git will not work fully, unless other grants make up for it. */
  notice?: Notice;
  /** For the model, where the grant leaves a part of the checkout read-only. */
  caveat?: string;
}

export const NO_ACCESS: RepositoryAccess = { readable: [], writable: [], pinned: [] };

export interface Request {
  workspace: string;
  home: string | undefined;
  isGranted: boolean;
  /** The real paths that are writable already. */
  writable: readonly string[];
  readable: readonly string[];
  labels: Labels;
}

/** What an isolated child gets of the repository that the workspace is part of. */
export function repositoryAccess(repository: Repository | undefined, request: Request): RepositoryAccess {
  const { workspace, home, isGranted, writable, readable, labels } = request;
  if (!repository) return NO_ACCESS;
  const { top, gitFolder, isLinkedWorktree } = repository;
  const withheld = (message: string): Notice => ({
    message,
    forModel:
      "This folder is part of a git repository that lies outside the sandbox, so git commands will fail, and the rest of " +
      `the repository, such as a parent's node_modules, cannot be seen. Do not run git init. The user can grant it with ${labels.repo}.`,
  });

  if (top !== workspace && home !== undefined && isWithin(home, top)) {
    const message = `${labels.repo} grants nothing here: the repository at ${top} holds all of your home folder`;
    return isGranted ? { ...NO_ACCESS, notice: { message } } : NO_ACCESS;
  }
  if (gitFolder === undefined) {
    const message =
      `${join(top, ".git")} leads to a git folder that does not name this checkout in return, so it is not granted. ` +
      `Run "git worktree repair", or give ${labels.writable} for that folder`;
    return {
      ...NO_ACCESS,
      notice: { message, forModel: "The git folder may be outside the sandbox, so git may fail." },
    };
  }
  if (isGranted) {
    const granted = { readable: [top], writable: [gitFolder], pinned: top === workspace ? [join(top, ".git")] : [] };
    if (isWithinAny(top, writable)) return granted;
    const caveat =
      "The repository's files outside this folder are read-only. You can commit, but a git checkout, stash, merge or reset " +
      "that must change them stops halfway, and a package manager cannot install into a parent folder. " +
      `The user can allow both with ${labels.writable} for the repository's top folder.`;
    return { ...granted, caveat };
  }

  const access = { ...NO_ACCESS, readable: isLinkedWorktree && top === workspace ? [gitFolder] : [] };
  if (isWithinAny(gitFolder, writable) && isWithinAny(top, [...writable, ...readable])) return access;
  if (access.readable.length === 0) {
    const kind = top === workspace ? `a submodule, whose git folder is ${gitFolder}` : `inside the repository ${top}`;
    const message = `This folder is ${kind}, which commands cannot use, so git will fail. Give ${labels.repo} to grant it`;
    return { ...access, notice: withheld(message) };
  }
  const notice = {
    message: `This folder is a linked git worktree, so commands can read its history but not commit. Give ${labels.repo} to allow that`,
    forModel: `This folder is a linked git worktree whose repository is read-only, so git add and git commit will fail. The user can allow them with ${labels.repo}.`,
  };
  return { ...access, notice };
}
