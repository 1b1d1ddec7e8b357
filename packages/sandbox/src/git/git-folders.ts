import { existsSync } from "node:fs";
import { join } from "node:path";
import { subfolders } from "@fairlead/internals/host-files";
import { isFolder } from "../paths.ts";
import { isGitFolder } from "./repository.ts";

const CHECKOUT_DEPTH = 3;
const MODULE_DEPTH = 8;
const MAX_FOLDERS = 1000;

export interface GitPlaces {
  /** Those of submodules and bare repositories too. */
  gitFolders: string[];
  /** The folders that hold a `.git`, be it a folder or a file. */
  checkouts: string[];
}

/** The repositories in `roots` and up to three folders down. The nearest 1,000 folders are looked at. */
export function findGitPlaces(roots: readonly string[]): GitPlaces {
  const checkouts: string[] = [];
  const bare = search(roots, CHECKOUT_DEPTH, (folder) => {
    if (existsSync(join(folder, ".git"))) checkouts.push(folder);
  });
  const gitFolders = new Set([...bare, ...checkouts.map((folder) => join(folder, ".git")).filter(isFolder)]);
  for (const folder of gitFolders) {
    if (gitFolders.size > MAX_FOLDERS) break;
    const owners = [folder, ...worktreeEntries(folder)];
    const modules = owners.map((owner) => join(owner, "modules"));
    for (const found of search(modules, MODULE_DEPTH)) gitFolders.add(found);
  }
  return { gitFolders: [...gitFolders], checkouts };
}

/** The folders in which a repository keeps the head and index of each linked worktree. */
export function worktreeEntries(gitFolder: string): string[] {
  const folder = join(gitFolder, "worktrees");
  return subfolders(folder)
    .slice(0, MAX_FOLDERS)
    .map((name) => join(folder, name));
}

/** Goes breadth first, and gives the git folders that it comes upon. */
function search(roots: readonly string[], maxDepth: number, visit?: (folder: string) => void): string[] {
  const found: string[] = [];
  const queue = roots.map((folder) => ({ folder, depth: 0 }));
  for (const { folder, depth } of queue) {
    visit?.(folder);
    if (isGitFolder(folder)) found.push(folder);
    else if (depth < maxDepth && queue.length < MAX_FOLDERS) {
      const names = subfolders(folder).filter((name) => name !== ".git" && name !== "node_modules");
      for (const name of names.slice(0, MAX_FOLDERS - queue.length))
        queue.push({ folder: join(folder, name), depth: depth + 1 });
    }
  }
  return found;
}
