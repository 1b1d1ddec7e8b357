// A repository is removed or brought back whole, and is otherwise left as it is: taking back a commit could break others'.
import { isGit } from "./paths.ts";
import type { Edit } from "./store/trees.ts";

/** Git itself never removes these. */
const ESSENTIALS = new Set(["", "/HEAD", "/objects", "/objects/pack", "/refs", "/refs/heads"]);

/** The outermost `.git` that a path is in, or is. */
export function repositoryOf(path: string): string | undefined {
  if (!/\.git/i.test(path)) return undefined;
  const names = path.split("/");
  const depth = names.findIndex(isGit);
  return depth < 0 ? undefined : names.slice(0, depth + 1).join("/");
}

/** Whether an edit makes or ends a repository. A restore changes one in no other way. */
function isFounding({ path, before, after, isPlanned }: Edit): boolean {
  const repository = repositoryOf(path);
  if (repository === undefined || isPlanned) return repository !== undefined;
  if (repository === path && before?.kind !== "folder" && after?.kind !== "folder") return true;
  return ESSENTIALS.has(path.slice(repository.length)) && before?.kind !== after?.kind;
}

/** Leaves out the edits that would change a repository which stays. `isBack` marks the steps that are taken back. */
export function withWholeRepositories(
  steps: readonly { edits: readonly Edit[]; isBack: boolean }[],
): (readonly Edit[])[] {
  const lastFounding = new Map<string | undefined, number>();
  for (const [index, { edits }] of steps.entries())
    for (const edit of edits)
      if (edit.top !== undefined && isFounding(edit)) lastFounding.set(repositoryOf(edit.path), index);
  // A removal may have been spread over several steps.
  for (const [repository, founding] of lastFounding) {
    const isRestoring = ({ path, before }: Edit): boolean => !before || repositoryOf(path) !== repository;
    const end = steps.findIndex(({ edits }, index) => index > founding && !edits.every(isRestoring));
    lastFounding.set(repository, end < 0 ? steps.length : end - 1);
  }
  return steps.map(({ edits, isBack }, index) =>
    edits.filter(({ path, top }) => {
      const repository = top === undefined ? undefined : repositoryOf(path);
      const last = lastFounding.get(repository);
      return repository === undefined || (last !== undefined && (index <= last || !isBack));
    }),
  );
}
