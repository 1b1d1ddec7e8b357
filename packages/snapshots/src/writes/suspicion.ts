// What changed while a writer was at work that does not report its writes. Anyone may have made these changes.
import type { Stats } from "node:fs";
import type { OpenFolders } from "../folder.ts";
import { isCovered, lineage } from "../paths.ts";
import { type Found, lookAt, lookBelow, readEntry } from "../scan/look.ts";
import { hashOf } from "../store/objects.ts";
import { byPath, compare, type Edit, type Entry, finder, inodeOf, isSame, isSameFile, UNSEEN } from "../store/trees.ts";
import { real } from "./recorder.ts";
import type { Sealing } from "./seal.ts";

/** A file system's clock may be this far behind. */
const TICK_MS = 10;

/** The paths that a snapshot left out, as they were then. After a crash, only their names are known. */
export type LeftOut = ReadonlyMap<string, Found | undefined>;

export function lookAtLeftOut(paths: Iterable<string>, folders: OpenFolders): LeftOut {
  return new Map(
    Array.from(paths, (path) => [path, real(lookAt(folders, path))] as const).filter(([, found]) => found),
  );
}

/** `heard` are the lists of the same span. Gives the edits that come before them, and those that come after. */
export async function suspectEdits(
  span: { from: string; to: string; startedAt: number | undefined; leftOut: LeftOut; heard: readonly Edit[] },
  { store, scanner, folders, pace }: Sealing,
): Promise<[earlier: Edit[], later: Edit[]]> {
  const { from, to, leftOut, startedAt = 0 } = span;
  const [wasAt, isAt] = [finder(store.objects, from), finder(store.objects, to)];
  const wasLeftOut = new Set(leftOut.keys());
  const isLeftOut = new Set([...store.leftOut(to)].filter((path) => !isAt(path) && !scanner.coverage.isExcluded(path)));
  const edits = new Map<string, Edit>();
  const appeared = new Map<string, string>();
  const look = (path: string): Found | undefined => real(lookAt(folders, path));

  for (const { path, before, after } of compare(store.objects, from, to)) {
    if (isCovered(path, wasLeftOut)) continue;
    await pace();
    const [found, top] = [look(path), after ? undefined : lineage(path).find((at) => isLeftOut.has(at))];
    if (found?.stats && !before) appeared.set(inodeOf(found.stats), path);
    const isRead = after?.kind === "file" && found?.entry.size === after.size;
    if (top === undefined) edits.set(path, { path, before, after: isRead ? { ...found.entry, ...after } : after });
    else if (!found || (found.entry.kind === "file" && !(await hasContents(path, found, before))))
      edits.set(path, { path, before, after: found?.entry, top });
  }
  for (const top of isLeftOut) {
    const stats = isCovered(top, wasLeftOut) || wasAt(top) ? undefined : look(top)?.stats;
    if (!stats) continue;
    appeared.set(inodeOf(stats), top);
    for (const [path, found] of lookBelow(folders, top)) {
      if (real(found)) edits.set(path, { path, after: found.entry, top });
      await pace();
    }
  }
  for (const [top, was] of leftOut) {
    const now = look(top);
    const isThere = now?.stats && (!was?.stats || inodeOf(was.stats) === inodeOf(now.stats));
    const movedTo = !isThere && was?.stats ? appeared.get(inodeOf(was.stats)) : undefined;
    if (movedTo !== undefined && now)
      for (const [path, { entry }] of lookBelow(folders, top)) edits.set(path, { path, after: entry, top });
    for (const [inner, { entry }] of movedTo === undefined ? [] : lookBelow(folders, movedTo)) {
      const [path, read] = [top + inner.slice(movedTo?.length), edits.get(inner)?.after];
      const before = read?.ref && read.kind === "file" ? read : entry;
      if (read) edits.set(path, { path, before, after: edits.get(path)?.after, top });
    }
    // A folder's time shows only that its own entries have changed. Git changes those of a repository all the time.
    const isChanged = was?.stats && now?.stats && was.stats.mtimeMs !== now.stats.mtimeMs && !top.endsWith(".git");
    if (!edits.has(top) && (!isThere || isChanged))
      edits.set(top, { path: top, before: UNSEEN, after: now?.entry, top, isLost: true });
  }

  // A new path with an old file, whose origin is not known, may have its only copy.
  const origins = new Set([...edits.values()].flatMap(({ before }) => [before?.ref || undefined, before?.inode]));
  origins.delete(undefined);
  for (const edit of edits.values()) {
    const { path, before, after } = edit;
    if (before || after?.kind !== "file" || origins.has(after.ref) || origins.has(after.inode)) continue;
    if (isOlder(look(path)?.stats, startedAt - TICK_MS)) Object.assign(edit, { before: UNSEEN, isLost: true });
    await pace();
  }

  const later: Edit[] = [];
  for (const [path, own] of Map.groupBy(span.heard, (edit) => edit.path)) {
    const [first, last] = [own[0] as Edit, own.at(-1) as Edit];
    for (const above of lineage(path)) if (above === path || edits.get(above)?.isLost) edits.delete(above);
    if (own.some(({ top }) => top !== undefined)) continue;
    if (!isSame(wasAt(path), first.before)) edits.set(path, { path, before: wasAt(path), after: first.before });
    const now = look(path)?.entry;
    const isNewest = now && last.after ? isSameFile(now, last.after) || now.kind !== "file" : now === last.after;
    if (!isNewest && !isSame(last.after, isAt(path))) later.push({ path, before: last.after, after: isAt(path) });
  }
  const doubted = (list: Edit[]): Edit[] => list.map((edit) => ({ ...edit, isUncertain: true as const })).sort(byPath);
  return [doubted([...edits.values()]), doubted(later)];

  async function hasContents(path: string, { entry }: Found, before: Entry | undefined): Promise<boolean> {
    const open = (): number | undefined => folders.openFile(path);
    return entry.size === before?.size && isSame(await readEntry(entry, open, { put: hashOf, pace }), before);
  }
}

function isOlder(stats: Stats | undefined, time: number): boolean {
  // When an earlier time of modification is set, macOS makes that the time of birth.
  const isSet = process.platform === "darwin" && stats?.birthtimeMs === stats?.mtimeMs;
  return stats !== undefined && stats.birthtimeMs > 0 && stats.birthtimeMs < time && !isSet;
}
