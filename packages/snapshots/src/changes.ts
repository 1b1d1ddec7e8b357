import type { Pace } from "./pace.ts";
import { isCovered, toText } from "./paths.ts";
import type { Store } from "./store/store.ts";
import { compare, type Edit, EMPTY_TREE, type Entry } from "./store/trees.ts";
import type { Change } from "./types.ts";

/** What differs between two snapshots. A path that one of them left out is unknown, not added or removed. */
export function* knownEdits(store: Store, from: string, to: string): Generator<Edit> {
  const leftOut = store.leftOut(from, to);
  for (const edit of compare(store.objects, from, to)) if (!isCovered(edit.path, leftOut)) yield edit;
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
