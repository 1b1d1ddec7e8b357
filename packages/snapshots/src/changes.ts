import type { Pace } from "./pace.ts";
import { isCovered, toText } from "./paths.ts";
import type { Store } from "./store/store.ts";
import { byPath, compare, type Edit, EMPTY_TREE, type Entry, isSame } from "./store/trees.ts";
import type { Change, Step } from "./types.ts";

/** What the steps changed together. A path that either end of a step left out is unknown, not added or removed. */
export function* knownEdits(store: Store, steps: readonly Step[]): Generator<Edit> {
  const net = new Map<string, Edit>();
  for (const { from, to } of steps) {
    const leftOut = store.leftOut(from, to);
    for (const edit of compare(store.objects, from, to)) {
      if (isCovered(edit.path, leftOut)) continue;
      if (steps.length === 1) yield edit;
      else net.set(edit.path, { ...edit, before: (net.get(edit.path) ?? edit).before });
    }
  }
  yield* [...net.values()].filter(({ before, after }) => !isSame(before, after)).sort(byPath);
}

/** A folder that comes or goes with files in it is not listed, since they are. */
export async function toChanges(edits: Iterable<Edit>, pace: Pace): Promise<Change[]> {
  const changes: Change[] = [];
  for (const { path, before, after } of edits) {
    const isModeOfFolder = before?.kind === "folder" && after?.kind === "folder";
    const [was, is] = [isModeOfFolder || isLeaf(before), isModeOfFolder || isLeaf(after)];
    if (was || is) changes.push({ path: toText(path), kind: was && is ? "changed" : is ? "added" : "removed" });
    await pace();
  }
  return changes;
}

function isLeaf(entry: Entry | undefined): boolean {
  return entry !== undefined && (entry.kind !== "folder" || entry.ref === EMPTY_TREE);
}
