// What git knows of a workspace. With no repository, or no git, each answer is empty.
import { resolve } from "node:path";
import { xdgPath } from "@fairlead/internals";
import { readSmallFile } from "@fairlead/internals/host-files";
import { type HostGit, hostGit } from "@fairlead/internals/host-git";
import { repositoryRoot } from "@fairlead/internals/project";
import type { IgnoreAbove } from "./types.ts";

const BYTES = { encoding: "latin1" } as const;

function gitFor(workspace: string): HostGit {
  const top = repositoryRoot(workspace);
  return top === undefined ? () => Promise.resolve(undefined) : hostGit([top]);
}

/** `files` are `info/exclude` and the user's global ignore file. `tracked` are the files that git has in spite of all rules. */
export async function readGitIgnores(workspace: string): Promise<{ files: IgnoreAbove[]; tracked: string[] }> {
  const git = gitFor(workspace);
  const [places, named, tracked = ""] = await Promise.all([
    git(["rev-parse", "--show-prefix", "--git-path", "info/exclude"], workspace),
    git(["config", "--path", "core.excludesFile"], workspace),
    git(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], workspace, BYTES),
  ]);
  if (places === undefined) return { files: [], tracked: [] };
  const [prefix = "", exclude = ""] = places.split("\n");
  const global = named?.trimEnd() || xdgPath("CONFIG", "git/ignore");
  const files = [exclude, global].flatMap((path) => {
    const base64 = readSmallFile(resolve(workspace, path))?.toString("base64");
    return base64 ? { toWorkspace: prefix.replace(/\/$/, ""), base64 } : [];
  });
  return { files, tracked: tracked.split("\0").filter(Boolean) };
}

export interface PatchRules {
  /** The hash that names the repository's objects. */
  algorithm: "sha1" | "sha256";
  /** Git compares these with their LFS pointers, and not with their contents. */
  inLfs: ReadonlySet<string>;
}

export async function readPatchRules(workspace: string, paths: readonly string[]): Promise<PatchRules> {
  const git = gitFor(workspace);
  const [format, filter] = await Promise.all([
    git(["config", "extensions.objectFormat"], workspace),
    git(["config", "--get-regexp", "^filter\\.lfs\\.(clean|process)$"], workspace),
  ]);
  const input = Buffer.from(paths.join("\0"), "latin1");
  const attributes = filter && (await git(["check-attr", "-z", "--stdin", "filter"], workspace, { ...BYTES, input }));
  const found = [...(attributes ?? "").matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)];
  const inLfs = new Set(found.flatMap(([, path = "", value]) => (value === "lfs" ? path : [])));
  return { algorithm: format?.trim() === "sha256" ? "sha256" : "sha1", inLfs };
}
