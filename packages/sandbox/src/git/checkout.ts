import { existsSync } from "node:fs";
import { join } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { readSmallText } from "@fairlead/internals/host-files";
import { canonical } from "../paths.ts";
import { type HostGit, hostGit } from "@fairlead/internals/host-git";
import { findRepository, pointedFolder } from "./repository.ts";

const COMMIT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;
const REFTABLE_HEAD = "ref: refs/heads/.invalid";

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
  /** Absent before the first commit. */
  commit?: string;
}

/** The checkout that a folder is part of. It is safe to call on a folder that commands can write: nothing in it is run. */
export async function findCheckout(folder: string): Promise<Checkout | undefined> {
  const start = canonical(folder);
  const git: HostGit = (...given) => hostGit([start])(...given);
  const repository = await findRepository(start, git);
  if (!repository?.gitFolder) return undefined;
  const { top, gitFolder, isLinkedWorktree } = repository;
  const headFolder = (isLinkedWorktree && pointedFolder(top)) || gitFolder;
  const read = (path: string): string =>
    isWithin(attempt(() => canonical(path)) ?? "/", gitFolder) ? readSmallText(path) : "";

  const ask = async (...args: Parameters<HostGit>[0]): Promise<string> => (await git(args, top))?.trim() ?? "";

  // The files are quicker than git, and serve where it is missing. Only git reads a reftable, or many packed refs.
  const head = read(join(headFolder, "HEAD"));
  const named = head === REFTABLE_HEAD ? `ref: ${await ask("symbolic-ref", "--quiet", "HEAD")}` : head;
  const branch = /^ref: (refs\/heads\/[^\s.]\S{0,500})$/.exec(named)?.[1];
  const packed = (): string | undefined =>
    read(join(gitFolder, "packed-refs"))
      .split("\n")
      .find((line) => line.endsWith(` ${branch}`))
      ?.split(" ")[0];
  let id = (branch === undefined ? head : read(join(gitFolder, branch)) || packed()) ?? "";
  if (!COMMIT_ID.test(id) && ["reftable", "packed-refs"].some((name) => existsSync(join(gitFolder, name))))
    id = await ask("rev-parse", "--quiet", "--verify", "HEAD");
  return { top, gitFolder, headFolder, branch, commit: COMMIT_ID.test(id) ? id : undefined };
}
