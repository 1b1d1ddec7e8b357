// What several steps changed together, as edits and as a list for people.
import { merge, type Version } from "./merge.ts";
import type { Pace } from "./pace.ts";
import { comparePaths, isCovered, parentOf, toText } from "./paths.ts";
import { withWholeRepositories } from "./repositories.ts";
import { putContents, readWhole } from "./store/contents.ts";
import type { Store } from "./store/store.ts";
import { compare, type Edit, EMPTY_TREE, type Entry, isAlike, isSame, isUnseen } from "./store/trees.ts";
import type { Change, Step } from "./types.ts";

export interface NetEdit extends Edit {
  before?: Version | undefined;
}

/** The edits of each step. For a step with no list, `ofSnapshots` gives them. */
export function editsOfSteps(
  store: Store,
  steps: readonly Step[],
  ofSnapshots: (step: Step) => Edit[],
): (readonly Edit[])[] {
  return withWholeRepositories(
    steps.map((step) => {
      const isBack = step.isBack === true;
      if (step.edits === undefined) return { edits: ofSnapshots(step), isBack };
      const edits = store.list(step.edits);
      return { edits: isBack ? edits.map(reversed) : edits, isBack };
    }),
  );
}

export function reversed({ before, after, ...edit }: Edit): Edit {
  return { ...edit, before: after, after: before };
}

/** Each path's edits in order. Two with no other change in between become one. */
export async function chainsOf(steps: readonly (readonly Edit[])[], pace: Pace): Promise<Map<string, Edit[]>> {
  const chains = new Map<string, Edit[]>();
  for (const edits of steps) {
    for (const edit of edits) {
      const chain = chains.get(edit.path);
      const last = chain?.at(-1);
      if (!chain || !last) chains.set(edit.path, [edit]);
      else if (last.isUncertain !== edit.isUncertain || !mayBeAlike(last.after, edit.before)) chain.push(edit);
      else chain[chain.length - 1] = { ...edit, before: last.before, isLost: last.isLost, top: edit.top ?? last.top };
    }
    await pace();
  }
  return chains;
}

function mayBeAlike(a: Entry | undefined, b: Entry | undefined): boolean {
  return isAlike(a, b) || (a !== undefined && b !== undefined && (isUnseen(a) || isUnseen(b)));
}

/**
 * Sorted by path. What someone else changed between two steps is on both sides of an edit. If that overlaps the steps'
 * own changes, the path has several edits. A path that either snapshot of a step left out is unknown, not added or removed.
 */
export async function netEdits(store: Store, steps: readonly Step[], pace: Pace): Promise<NetEdit[]> {
  const all = editsOfSteps(store, steps, ({ from, to }) => {
    const leftOut = store.leftOut(from, to);
    return [...compare(store.objects, from, to)].filter(({ path }) => !isCovered(path, leftOut));
  });
  const net: NetEdit[] = [];
  for (const [, chain] of [...(await chainsOf(all, pace))].sort(([a], [b]) => comparePaths(a, b))) {
    const joined: NetEdit[] = [];
    for (const edit of chain) {
      const last = joined.at(-1);
      const isNext = last !== undefined && isAlike(last.after, edit.before);
      const before = isNext ? last.before : last && (await merge(store.objects, last.after, edit.before, last.before));
      if (!last || !(isNext || before)) joined.push(edit);
      else
        joined[joined.length - 1] = {
          ...edit,
          before,
          isLost: last.isLost,
          isUncertain: last.isUncertain ?? edit.isUncertain,
        };
    }
    for (const edit of joined) if (!isNothing(store, edit)) net.push(edit);
    if (chain.length > 1) await pace();
  }
  return net;
}

/** What a merge made has no hash to compare. */
function isNothing({ objects }: Store, { before, after }: NetEdit): boolean {
  if (!before?.bytes || after?.kind !== "file" || !after.ref) return isSame(before, after);
  return before.mode === after.mode && before.size === after.size && before.bytes.equals(readWhole(objects, after));
}

/** A folder that comes or goes with files in it is not listed, since they are. One that snapshots leave out is, alone. */
export function toChanges(edits: readonly Edit[]): Change[] {
  const parents = new Set(edits.map(({ path }) => parentOf(path)));
  const changes: Change[] = [];
  for (const [path, group] of Map.groupBy(edits, (edit) => edit.top ?? edit.path)) {
    const own = group.filter((edit) => edit.path === path);
    const [before, after] = [own[0]?.before, own.at(-1)?.after];
    const isLeftOut = group.some(({ top }) => top !== undefined);
    const isBoth = own.length === 0 || (before?.kind === "folder" && after?.kind === "folder");
    const isLeaf = (entry: Entry | undefined): boolean =>
      entry !== undefined &&
      (entry.kind !== "folder" || entry.ref === EMPTY_TREE || (!entry.ref && (isLeftOut || !parents.has(path))));
    const [was, is] = [isBoth || isLeaf(before), isBoth || isLeaf(after)];
    if (!was && !is) continue;
    changes.push({
      path: toText(path),
      kind: was && is ? "changed" : is ? "added" : "removed",
      ...(isLeftOut && { leftOutFiles: group.filter((edit) => (edit.after ?? edit.before)?.kind !== "folder").length }),
      ...(group.some(({ isUncertain }) => isUncertain) && { isUncertain: true }),
      ...(group.some(({ isLost }) => isLost) && { isLost: true }),
    });
  }
  return changes;
}

/** The caller holds the store's lock. */
export async function joinSteps(store: Store, steps: readonly Step[], owner: string, pace: Pace): Promise<Step> {
  const net = await netEdits(store, steps, pace);
  return store.objects.adding({ capBytes: Number.POSITIVE_INFINITY }, async () => {
    const edits = Array.from(Map.groupBy(net, ({ path }) => path).values(), (own): Edit => {
      const [{ before }, last] = [own[0] as NetEdit, own.at(-1) as NetEdit];
      const ref = before?.bytes ? putContents(store.objects, before.bytes) : (before?.ref ?? "");
      const { bytes: _bytes, kept: _kept, ...entry } = before ?? ({} as Version);
      return { ...last, before: before && { ...entry, ref } };
    });
    return store.recordStep(edits, steps.at(-1)?.to, owner);
  });
}
