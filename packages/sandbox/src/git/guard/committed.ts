// Hooks that a project keeps in its history change with a checkout, a stash or a rebase, and those must go on working.
import { createHash } from "node:crypto";
import type { HostGit } from "@fairlead/internals/host-git";

/** Gives a test for the contents that a file has had in any commit that existed when the sandbox began. A relative path is from the top. */
export type CommittedVersions = (path: string) => Promise<(content: Buffer) => boolean>;

export async function rememberHistory(git: HostGit, top: string): Promise<CommittedVersions> {
  const input = Buffer.from((await git(["rev-parse", "--all"], top)) ?? "");
  return async (path) => {
    const query = ["rev-list", "--objects", "--full-history", "--stdin", "--", `:(literal)${path}`] as const;
    const ids = new Set((await git(query, top, { input }))?.match(/^[0-9a-f]+(?= .)/gm));
    return (content) =>
      ["sha1", "sha256"].some((hash) =>
        ids.has(createHash(hash).update(`blob ${content.length}\0`).update(content).digest("hex")),
      );
  };
}
