import { join } from "node:path";
import { isWithin } from "@fairlead/internals";
import { attempt } from "../errors.ts";
import { readSmallText } from "../host-files.ts";
import { canonical } from "../paths.ts";
import { hostGitConfig } from "./host-git.ts";
import { findRepository, pointedFolder } from "./repository.ts";

const COMMIT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;

/** Where the files of a git checkout are, and what it has checked out. */
export interface Checkout {
  /** The folder that holds `.git`. */
  top: string;
  /** Holds the objects and refs. */
  gitFolder: string;
  /** Holds this checkout's `HEAD` and index. It differs from `gitFolder` in a linked worktree. */
  headFolder: string;
  /** Such as `refs/heads/main`. Absent if `HEAD` is detached. */
  branch?: string;
  /** Absent before the first commit, and in a repository that keeps its refs in a reftable. */
  commit?: string;
}

/** The checkout that a folder is part of. It is safe to call on a folder that commands can write: nothing in it is run. */
export async function findCheckout(folder: string): Promise<Checkout | undefined> {
  const start = canonical(folder);
  const repository = await findRepository(start, (args, cwd) => hostGitConfig([start], undefined)(args, cwd));
  if (!repository?.gitFolder) return undefined;
  const { top, gitFolder, isLinkedWorktree } = repository;
  const headFolder = (isLinkedWorktree && pointedFolder(top)) || gitFolder;
  const read = (path: string): string =>
    isWithin(attempt(() => canonical(path)) ?? "/", gitFolder) ? readSmallText(path) : "";

  const head = read(join(headFolder, "HEAD"));
  const branch = /^ref: (refs\/heads\/[^\s.]\S{0,500})$/.exec(head)?.[1];
  const packed = (): string | undefined =>
    read(join(gitFolder, "packed-refs"))
      .split("\n")
      .find((line) => line.endsWith(` ${branch}`))
      ?.split(" ")[0];
  const id = branch === undefined ? head : read(join(gitFolder, branch)) || packed();
  return { top, gitFolder, headFolder, branch, commit: id !== undefined && COMMIT_ID.test(id) ? id : undefined };
}
