// Works out which paths of a folder to change, and what is in the way. It reads the folder, and changes nothing there.
import { chainsOf, editsOfSteps } from "../changes.ts";
import { unreachable } from "../errors.ts";
import type { OpenFolders } from "../folder.ts";
import { merge, type Version } from "../merge.ts";
import type { Pace } from "../pace.ts";
import { fromText, isCovered, lineage, parentOf, toText } from "../paths.ts";
import { repositoryOf } from "../repositories.ts";
import { type Found, lookAt, lookBelow, pathsIn, readEntry, SPECIAL } from "../scan/look.ts";
import type { Scanner } from "../scan/scanner.ts";
import { putContents } from "../store/contents.ts";
import type { Kind } from "../store/objects.ts";
import { newShelf } from "../store/shelves.ts";
import type { Store } from "../store/store.ts";
import { byPath, type Edit, type Entry, isAlike, isSame, isUnread } from "../store/trees.ts";
import type { MergeOptions, Step } from "../types.ts";
import { editsBetween } from "./between-snapshots.ts";
import { findOpenFiles } from "./open-files.ts";
import { Sources } from "./sources.ts";

/** SQLite's files are right only together. */
const COMPANION = /-(wal|shm|journal)$/;
const NEW_FOLDER: Entry = { kind: "folder", mode: 0o755, size: 0, ref: "" };

export interface PlanParts extends Omit<MergeOptions, "madeIn"> {
  store: Store;
  scanner: Scanner;
  folders: OpenFolders;
  made?: OpenFolders | undefined;
  pace: Pace;
}

export type Obstacle = "conflict" | "uncertain" | "in_use";

/** The caller holds the store's lock, and may add to it: files that are about to change are read into the store. */
export class Planner {
  /** For each path, `before` is what the folder has now. Those with an obstacle are among them only if that is doubt. */
  readonly #edits = new Map<string, Edit>();
  /** The names are those of `Edit.top`. */
  readonly obstacles: Record<Obstacle, Set<string>> = { conflict: new Set(), uncertain: new Set(), in_use: new Set() };
  /** What stays different without stopping the rest. */
  readonly untouched = new Set<string>();
  readonly lost = new Set<string>();
  readonly #parts: PlanParts;
  readonly #topOf: (path: string, entry: Entry | undefined) => string | undefined;
  readonly #shelf = newShelf();
  readonly #files = new Map<string, { dev: number; ino: number }>();
  /** The paths whose edits were given up. */
  readonly #staying = new Set<string>();
  #chains = new Map<string, Edit[]>();
  #keptCount = 0;

  constructor(parts: PlanParts) {
    this.#parts = parts;
    this.#topOf = parts.scanner.coverage.topFinder(parts.folders);
  }

  async plan(steps: readonly Step[]): Promise<Edit[]> {
    const { store, pace, yes, force, paths } = this.#parts;
    const all = editsOfSteps(store, steps, (step) => editsBetween(store, step, this.untouched));
    this.#chains = await chainsOf(all, pace);
    if (paths) keepOnly(this.#chains, new Set(paths.map(fromText)));
    for (const [path, chain] of this.#chains) await this.#decide(path, chain);
    await this.#removeWhole();
    await this.#spareOpenFiles();
    this.#keepSetsWhole();
    await this.#findSources(new Sources(this.#parts, all.flat()));
    await this.#fitFolders();
    const edits = [...this.#edits.values()].filter(({ before, after }) => !isSame(before, after)).sort(byPath);
    for (const { path, top, isUncertain } of yes || force ? [] : edits)
      if (isUncertain) this.obstacles.uncertain.add(top ?? path);
    return edits;
  }

  async #decide(path: string, whole: Edit[]): Promise<void> {
    const { store, scanner, force, yes, partial, pace } = this.#parts;
    await pace();
    const real = whole.filter(({ before, after }) => !isSame(before, after));
    const chain = partial && !yes && !force ? real.filter(({ isUncertain }) => !isUncertain) : real;
    const listedTop = real.findLast(({ top }) => top !== undefined)?.top;
    if (chain.length < real.length || (real.length > 0 && scanner.coverage.isExcluded(path)))
      this.untouched.add(listedTop ?? path);
    const last = chain.at(-1);
    if (!last || scanner.coverage.isExcluded(path)) return;

    const found = lookAt(this.#parts.folders, path);
    if (found && !found.stats && !partial) throw unreachable(toText(path));
    // A snapshot says nothing of what it left out, so that is never overwritten for one.
    const isListed = chain.some(({ before, after }) => before?.inode ?? after?.inode) || listedTop !== undefined;
    const top = listedTop ?? (isListed ? undefined : this.#topOf(path, found?.entry));
    const present = await this.#read(path, found, chain);
    const isDone = ({ before, after }: Edit, now: Entry | undefined): boolean =>
      isSame(now, after) || (isAlike(now, after) && !isAlike(now, before));
    if (isDone(last, present)) return;

    let result: Version | undefined = present;
    let isForced: true | undefined;
    for (const edit of chain) {
      if (isDone(edit, result)) continue;
      const merged: Version | undefined = isAlike(result, edit.before)
        ? undefined
        : await merge(store.objects, edit.before, result, edit.after);
      if (!merged && !isAlike(result, edit.before)) {
        const isSpared = present === SPECIAL || (top !== undefined && !isListed);
        const mayForce = force || isHarmlessInRepository(edit, result);
        if (!mayForce || isSpared) return this.#stay(path, isSpared || top !== undefined ? undefined : "conflict");
        isForced = true;
      }
      result = merged ?? edit.after;
    }
    if (result?.bytes)
      result = { kind: "file", mode: result.mode, size: result.size, ref: putContents(store.objects, result.bytes) };
    const isUncertain = chain.some((edit) => edit.isUncertain) || undefined;
    this.#edits.set(path, { path, before: present, after: result, top, isUncertain, isForced });
  }

  /** A file is read unless the steps know it by its size and time alone. One that is not is to be kept as a file. */
  async #read(path: string, found: Found | undefined, chain: readonly Edit[]): Promise<Entry | undefined> {
    const { store, scanner, folders, pace } = this.#parts;
    if (!found?.stats?.isFile()) return found?.entry;
    const { entry, stats } = found;
    this.#files.set(path, { dev: stats.dev, ino: stats.ino });
    const isCompared =
      chain.some(({ before }) => before?.ref && before.size === entry.size) ||
      (chain.every(({ top }) => top === undefined) && this.#topOf(path, entry) === undefined);
    const ref = scanner.refOf(path, stats);
    if (isCompared && ref && store.objects.has(ref)) return { ...entry, ref };
    const open = (): number | undefined => folders.openFile(path);
    const put = (kind: Kind, bytes: Uint8Array): string => store.objects.put(kind, bytes);
    const read = isCompared ? await readEntry(entry, open, { put, pace }) : undefined;
    return read ?? { ...entry, kept: `${this.#shelf}/${this.#keptCount++}` };
  }

  /** What snapshots leave out is often rewritten by builds and caches, so it stays with no obstacle, and is only named. */
  #stay(path: string, obstacle?: Obstacle): void {
    this.#edits.delete(path);
    this.#staying.add(path);
    (obstacle && !this.#parts.partial ? this.obstacles[obstacle] : this.untouched).add(path);
  }

  /** Half a repository or virtual environment is of no use, and the steps may not know all that is in one. */
  async #removeWhole(): Promise<void> {
    const { folders, force, pace } = this.#parts;
    for (const { path: folder, before, after, top, isUncertain } of this.#edits.values()) {
      const isRepository = repositoryOf(folder) !== undefined;
      if (before?.kind !== "folder" || after || top === undefined || !(isRepository || isUncertain)) continue;
      const strays = pathsIn(folders, folder).filter((inner) => !this.#edits.has(inner));
      for (const [path, found] of strays.flatMap((inner) => [...lookBelow(folders, inner)])) {
        await pace();
        if (found.entry === SPECIAL || this.#edits.has(path)) continue;
        if (repositoryOf(path) && !force) this.#staying.add(path);
        else {
          for (const named of [this.#staying, this.untouched]) named.delete(path);
          const present = await this.#read(path, found, [{ path, top }]);
          this.#edits.set(path, { path, before: present, top, isUncertain, isForced: true });
        }
      }
    }
  }

  async #spareOpenFiles(): Promise<void> {
    const replaced = [...this.#files].filter(([path]) => this.#edits.has(path) || this.#staying.has(path));
    const isOpen = replaced.length > 0 ? await findOpenFiles(this.#parts.pace) : () => false;
    const busy = new Set<string | undefined>();
    for (const [path] of replaced.filter(([, file]) => isOpen(file))) {
      const top = this.#edits.get(path)?.top ?? this.#chains.get(path)?.at(-1)?.top;
      this.obstacles.conflict.delete(path);
      this.#stay(path, top === undefined ? "in_use" : undefined);
      if (top !== undefined) busy.add(top);
    }
    // The folder may be a running database's.
    for (const { path, top, before } of this.#edits.values())
      if (top !== undefined && before && busy.has(top)) this.#stay(path);
    for (const top of busy) if (top !== undefined) this.untouched.add(top);
  }

  #keepSetsWhole(): void {
    const { force } = this.#parts;
    const setOf = (path: string): string => repositoryOf(path) ?? path.replace(COMPANION, "");
    const broken = new Set(Array.from(this.#staying, setOf));
    for (const path of this.#edits.keys()) if (broken.has(setOf(path))) this.#stay(path);
    for (const set of broken) if (repositoryOf(set)) this.#stay(set, force ? undefined : "conflict");
  }

  async #findSources(sources: Sources): Promise<void> {
    for (const { path, before } of this.#edits.values()) sources.offer(this.#chains.get(path)?.[0]?.before, before);
    for (const edit of this.#edits.values()) {
      const { path, before, after, top } = edit;
      // A merge of modes alone leaves the present file.
      if (!after || !isUnread(after) || (after.kept !== undefined && after.kept === before?.kept)) continue;
      await this.#parts.pace();
      edit.after = await sources.find(path, after, this.#chains.get(path)?.some(({ isLost }) => isLost) ?? false);
      if (edit.after) continue;
      this.#edits.delete(path);
      this.lost.add(top ?? path);
    }
  }

  async #fitFolders(): Promise<void> {
    const { folders, force, pace } = this.#parts;
    const edits = this.#edits;
    // A folder can go only if all that is in it goes.
    for (const { path, before, after, top } of [...edits.values()].sort(byPath).reverse()) {
      if (before?.kind !== "folder" || after?.kind === "folder") continue;
      await pace();
      const staying = pathsIn(folders, path).filter((inner) => !edits.has(inner) || edits.get(inner)?.after);
      const inside =
        staying.length > 0 && top === undefined ? staying.flatMap((inner) => [...lookBelow(folders, inner)]) : [];
      const isSpared = ([inner, { entry }]: [string, Found]): boolean =>
        entry === SPECIAL ||
        this.untouched.has(inner) ||
        this.#topOf(inner, entry) !== undefined ||
        this.#parts.scanner.coverage.isExcluded(inner);
      if (staying.length === 0) continue;
      if (top !== undefined || inside.some(isSpared)) this.#stay(path);
      else if (!after) edits.delete(path);
      else if (force) {
        for (const [inner, found] of inside)
          edits.set(inner, { path: inner, before: await this.#read(inner, found, []), isForced: true });
      } else {
        edits.delete(path);
        for (const [inner] of inside) this.#stay(inner, "conflict");
      }
    }
    // Whatever is written needs its folders, which someone else may have removed or replaced.
    const sound = new Set<string>();
    for (const { path, after, top } of edits.values()) {
      for (const folder of after && !sound.has(parentOf(path)) ? lineage(parentOf(path)).reverse() : []) {
        const found = lookAt(folders, folder);
        const next = edits.has(folder) ? edits.get(folder)?.after : found?.entry;
        if (next?.kind === "folder") continue;
        if (next && (!force || next === SPECIAL)) {
          edits.delete(path);
          this.#stay(folder, top === undefined ? "conflict" : undefined);
          break;
        }
        const before = edits.get(folder)?.before ?? (await this.#read(folder, found, []));
        const inTop = top !== undefined && folder.length >= top.length ? top : undefined;
        edits.set(folder, { path: folder, before, after: NEW_FOLDER, top: inTop, isForced: next && true });
      }
      if (after && edits.has(path)) sound.add(parentOf(path));
    }
  }
}

/** A folder above one of the paths may go with it, if nothing else is in it. */
function keepOnly(chains: Map<string, Edit[]>, paths: ReadonlySet<string>): void {
  const above = new Set([...paths].flatMap(lineage));
  for (const [path, chain] of chains) {
    const isEmptied = above.has(path) && chain[0]?.before?.kind === "folder" && !chain.at(-1)?.after;
    if (!isCovered(path, paths) && !isEmptied) chains.delete(path);
  }
}

/**
 * Even `git status` rewrites the index. And a local clone's objects are hard links, whose modes change with those of the
 * original's: that alone does not keep the clone from going.
 */
function isHarmlessInRepository({ path, before, after }: Edit, present: Entry | undefined): boolean {
  const repository = repositoryOf(path);
  if (repository === undefined) return false;
  if (path === `${repository}/index`) return true;
  return !after && before?.kind === "file" && isAlike(present && { ...present, mode: before.mode }, before);
}
