// What snapshots cannot hold of a repository: its HEAD. It is journalled as "BRANCH COMMIT", and either may be empty.
import { findCheckout } from "@fairlead/sandbox";

export interface Head {
  branch: string | undefined;
  commit: string | undefined;
}

export async function readRevision(workspace: string): Promise<string | undefined> {
  const checkout = await findCheckout(workspace);
  return checkout && `${checkout.branch ?? ""} ${checkout.commit ?? ""}`;
}

export function parseRevision(revision: string): Head {
  const [branch, commit] = revision.split(" ");
  return { branch: branch || undefined, commit: commit || undefined };
}

/** Such as `main at 1a2b3c4d`. */
export function describeRevision(revision: string): string {
  const { branch = "a detached HEAD", commit } = parseRevision(revision);
  return `${branch.replace(/^refs\/heads\//, "")} ${commit ? `at ${commit.slice(0, 8)}` : "with no commit"}`;
}
