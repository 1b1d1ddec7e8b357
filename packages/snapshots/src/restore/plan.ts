// Works out, from snapshots alone, which paths to change. Nothing here touches the workspace.
import { conflict, SnapshotError } from "../errors.ts";
import type { Settings } from "../options.ts";
import type { Pace } from "../pace.ts";
import { below, isCovered, lineage, parentOf, toText } from "../paths.ts";
import { IGNORE_FILE, ignoresFolder, MAX_RULES_BYTES, type Rules, withRules } from "../scan/ignore-rules.ts";
import { readContents } from "../store/contents.ts";
import type { Objects } from "../store/objects.ts";
import type { Store } from "../store/store.ts";
import { byPath, compare, type Edit, EMPTY_TREE, type Entry, finder, inside, isSame } from "../store/trees.ts";
import type { Snapshot, Step } from "../types.ts";

export interface Plan {
  /** In the order of their paths. `before` is what the backup has. */
  edits: Edit[];
  untouched: string[];
}

interface PlanOptions {
  store: Store;
  settings: Settings;
  /** The folder as it is now. */
  current: Snapshot;
  steps: readonly Step[];
  force: boolean;
  pace: Pace;
}

/** The net effect of the steps on one path. */
interface Wish extends Edit {
  /** Someone else changed the path between two steps. */
  isInterrupted: boolean;
  /** The snapshot that `after` is from. */
  source: string;
}

export async function plan(options: PlanOptions): Promise<Plan> {
  const { store, current, force, pace } = options;
  const now = finder(store.objects, current.id);
  const leftOut = new Set([...current.skipped.map(({ path }) => path), ...options.settings.excluded]);
  const { wishes, untouched } = await netEffect(options);
  const edits = new Map<string, Edit>();
  const conflicts = new Set<string>();
  const set = (path: string, after: Entry | undefined) => edits.set(path, { path, before: now(path), after });

  for (const { path, before, after, isInterrupted } of wishes.values()) {
    await pace();
    if (!isInterrupted && isSame(before, after)) continue;
    if (isCovered(path, leftOut)) untouched.add(path);
    else if (!isSame(now(path), after)) {
      if (isInterrupted || !isSame(now(path), before)) conflicts.add(path);
      set(path, after);
    }
  }

  // A folder can go only if all that is in it goes.
  const holdsSpared = new Set([...leftOut, ...untouched].flatMap((path) => lineage(parentOf(path))));
  for (const { path, before, after } of [...edits.values()].sort(byPath).reverse()) {
    await pace();
    if (before?.kind !== "folder" || after?.kind === "folder") continue;
    if (holdsSpared.has(path)) {
      edits.delete(path);
      untouched.add(path);
      continue;
    }
    const staying = [...compare(store.objects, inside(before), EMPTY_TREE, path)]
      .map((edit) => edit.path)
      .filter((inner) => !edits.has(inner) || edits.get(inner)?.after);
    if (staying.length > 0 && !after) edits.delete(path);
    for (const inner of after ? staying : []) {
      conflicts.add(inner);
      set(inner, undefined);
    }
  }

  // Whatever is written needs its folders, which someone else may have removed or replaced.
  const sources = new Map(options.steps.map(({ to }) => [to, finder(store.objects, to)]));
  for (const { path, after } of edits.values()) {
    await pace();
    for (const folder of after ? lineage(parentOf(path)) : []) {
      if ((edits.has(folder) ? edits.get(folder)?.after : now(folder))?.kind === "folder") continue;
      conflicts.add(folder);
      set(folder, sources.get(wishes.get(path)?.source ?? "")?.(folder));
    }
  }

  if (conflicts.size > 0 && !force) throw conflict([...conflicts].sort().map(toText));
  const tops = [...untouched].filter((path) => !isCovered(parentOf(path), untouched));
  // Putting back a folder that was to go may leave it as it is.
  const needed = [...edits.values()].filter(({ before, after }) => !isSame(before, after));
  return { edits: needed.sort(byPath), untouched: tops.sort() };
}

async function netEffect({ store, settings, steps, pace }: PlanOptions) {
  const wishes = new Map<string, Wish>();
  const untouched = new Set<string>();
  for (const { from, to } of steps) {
    const leftOut = store.leftOut(to);
    const ignores = ignoredBy(store.objects, to);
    for (const { path, before, after } of compare(store.objects, from, to)) {
      await pace();
      // A path that `to` lacks is not removed if `to` left it out, or would have ignored it.
      if (!after && before?.kind === "folder" && !isCovered(path, leftOut) && ignores(path)) leftOut.add(path);
      if (!after && isCovered(path, leftOut)) untouched.add(path);
      else {
        const earlier = wishes.get(path);
        const isInterrupted = earlier !== undefined && (earlier.isInterrupted || !isSame(earlier.after, before));
        wishes.set(path, { path, before: earlier ? earlier.before : before, after, isInterrupted, source: to });
      }
      if (wishes.size + untouched.size > 2 * settings.maxFiles) {
        throw new SnapshotError("too_large", `The change has more than twice maxFiles (${settings.maxFiles}) paths`);
      }
    }
  }
  return { wishes, untouched };
}

/** Whether the ignore files in a snapshot leave a folder out. */
function ignoredBy(objects: Objects, id: string): (path: string) => boolean {
  const find = finder(objects, id);
  const known = new Map<string, Rules>();
  function rulesIn(folder: string): Rules {
    let rules = known.get(folder);
    if (rules) return rules;
    rules = folder === "" ? [] : rulesIn(parentOf(folder));
    const file = find(below(folder, IGNORE_FILE));
    if (file?.kind === "file" && file.size <= MAX_RULES_BYTES) {
      rules = withRules(rules, folder, Buffer.concat([...readContents(objects, file)]));
    }
    known.set(folder, rules);
    return rules;
  }
  return (path) => ignoresFolder(rulesIn(parentOf(path)), path);
}
