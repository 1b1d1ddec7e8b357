import { below, isCovered, parentOf } from "../paths.ts";
import {
  IGNORE_FILE,
  ignoresFolder,
  MAX_RULES_BYTES,
  type Rules,
  rulesWithin,
  withRules,
} from "../scan/ignore-rules.ts";
import { readWhole } from "../store/contents.ts";
import type { Objects } from "../store/objects.ts";
import type { Store } from "../store/store.ts";
import { compare, type Edit, finder } from "../store/trees.ts";
import type { Step } from "../types.ts";

/** The edits of a step that has no list. A path that `to` lacks is spared if `to` left it out, or would have ignored it. */
export function editsBetween(store: Store, { from, to }: Step, spared: Set<string>): Edit[] {
  const { skipped } = store.snapshot(from);
  const unreadable = new Set(skipped.flatMap(({ path, reason }) => (reason === "unreadable" ? path : [])));
  const [leftOut, ignores] = [store.leftOut(to), ignoredBy(store.objects, to)];
  return [...compare(store.objects, from, to)].filter(({ path, before, after }) => {
    if (!after && before?.kind === "folder" && !isCovered(path, leftOut) && ignores(path)) leftOut.add(path);
    if (!isCovered(path, after ? unreadable : leftOut)) return true;
    spared.add(path);
    return false;
  });
}

/** Whether the ignore files in a snapshot leave a folder out. */
function ignoredBy(objects: Objects, id: string): (path: string) => boolean {
  const find = finder(objects, id);
  const known = new Map<string, Rules>();
  function rulesIn(folder: string): Rules {
    let rules = known.get(folder);
    if (rules) return rules;
    rules = folder === "" ? [] : rulesWithin(rulesIn(parentOf(folder)), folder);
    const file = find(below(folder, IGNORE_FILE));
    if (file?.kind === "file" && file.size <= MAX_RULES_BYTES) {
      rules = withRules(rules, folder, readWhole(objects, file));
    }
    known.set(folder, rules);
    return rules;
  }
  return (path) => ignoresFolder(rulesIn(parentOf(path)), path);
}
