// Finds out when a write is over: its call has returned, and no traced process has its file open any more. Linux tells
// neither without stopping every `close`, so this looks at each of the thread's next calls, and in between by a timer.
import { closeSync, constants, lstatSync, openSync, statfsSync, type Stats } from "node:fs";
import { attempt, isWithin, notify } from "@fairlead/internals";
import { forSystem } from "@fairlead/internals/byte-paths";
import type { WriteFollower } from "@fairlead/tool-stream";
import type { Kernel } from "./kernel.ts";
import { holderFinder, processesTagged, stateOf } from "./processes.ts";

const LONGEST_PAUSE_MS = 32;
/** A file that is open for this long is worth a search for its holder. */
const SEARCH_AFTER_MS = 100;
/** NFS and SMB refuse a lease for reasons of their own. */
const REMOTE_SYSTEMS = new Set([0x6969, 0xff534d42, 0xfe534d42]);

export interface Released {
  tag: number;
  thread: number;
  /** On the host, as a byte string. */
  path: string;
  /** The file may stay open after the call. */
  opens: boolean;
  /** For a move. */
  from?: string | undefined;
  follower: WriteFollower;
}

interface Entry extends Released {
  hasReturned?: boolean;
  userTicks?: number;
  since: number;
  /** The longer a file has been open, the more seldom it is looked at. */
  dueAt: number;
  /** Of the file that was last found open. */
  ino?: number | undefined;
  /** Each says whether one of the tree's holds on the file still lasts. */
  holds?: (() => boolean)[] | undefined;
  isReopened?: boolean;
  watch?: number | undefined;
  /** Searches in a row that found the file open, but not in a traced process. */
  misses: number;
}

type Finder = ReturnType<typeof holderFinder>;

export class UnfinishedWrites {
  readonly #kernel: Kernel;
  readonly #entries = new Set<Entry>();
  readonly #drafts = new Set<Entry>();
  readonly #givesLeases = new Map<number, boolean>();
  readonly #watches = new Map<number, Set<Entry>>();
  #timer: NodeJS.Timeout | undefined;
  #pauseMs = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  /** Call it just before the call is let go. */
  add(write: Released): void {
    const { path, opens, follower } = write;
    const stats = opens && !this.#isOwn(path) ? regularFile(path) : undefined;
    if (stats && this.#hasWriter(path, stats)) notify(follower, { type: "shared" });
    for (const entry of opens ? [] : this.#entries) if (entry.path === path) entry.ino = entry.holds = undefined;
    this.#entries.add({ ...write, since: performance.now(), dueAt: 0, misses: 0 });
  }

  /** For a file of the host's that a process has been lent. */
  addDraft(write: Released): void {
    const entry = { ...write, since: performance.now(), dueAt: 0, misses: 0, hasReturned: true };
    this.#entries.add(entry);
    this.#drafts.add(entry);
  }

  /** Finishes those that are closed, whether or not they are due. */
  lookAtDrafts(): void {
    for (const entry of this.#drafts) {
      const stats = regularFile(entry.path);
      if (!stats || this.#hasWriter(entry.path, stats) === false) this.#finish(entry);
    }
  }

  /** If the thread is still writing this file, its next call on it counts as part of that write. */
  goesOn(thread: number, path: string): boolean {
    for (const entry of this.#entries) {
      if (entry.thread !== thread || entry.path !== path || !entry.opens) continue;
      Object.assign(entry, { hasReturned: false, userTicks: undefined });
      return true;
    }
    return false;
  }

  /** The thread has made another call. */
  movedOn(thread: number): void {
    const now = performance.now();
    for (const entry of this.#entries) {
      if (entry.thread !== thread || entry.holds || (entry.hasReturned && !isDue(entry, now))) continue;
      if (!entry.hasReturned) this.#returned(entry);
      const stats = entry.opens ? regularFile(entry.path) : undefined;
      if (!stats || this.#hasWriter(entry.path, stats) === false) this.#finish(entry);
    }
  }

  /** Looks at the writes that are due, and again for as long as any is left. */
  look(pauseMs = 1): void {
    const [now, finders] = [performance.now(), new Map<number, Finder>()];
    if (this.#watches.size > 0) this.#noticeOthers();
    for (const entry of this.#entries)
      if (isDue(entry, now) && this.#isOver(entry, now - entry.since > SEARCH_AFTER_MS && finders)) this.#finish(entry);
    this.lookIn(pauseMs);
  }

  /** For a child that has ended. */
  lookAtAll(tag: number): void {
    for (const entry of this.#entries) if (entry.tag === tag) entry.dueAt = entry.since = 0;
    this.look();
  }

  lookIn(pauseMs: number): void {
    if (this.#timer && this.#pauseMs <= pauseMs) return;
    clearTimeout(this.#timer);
    this.#pauseMs = pauseMs;
    const again = (): void => {
      this.#timer = undefined;
      this.look(Math.min(2 * pauseMs, LONGEST_PAUSE_MS));
    };
    this.#timer = this.#entries.size > 0 ? setTimeout(again, pauseMs).unref() : undefined;
  }

  has(tag: number): boolean {
    return [...this.#entries].some((entry) => entry.tag === tag);
  }

  #isOver(entry: Entry, finders: Map<number, Finder> | false): boolean {
    if (!entry.hasReturned) {
      const state = stateOf(entry.thread);
      if (state?.isBusy && state.userTicks < (entry.userTicks ??= state.userTicks) + 2) return false;
      this.#returned(entry);
    }
    if (!entry.opens) return true;
    const stats = regularFile(entry.path);
    if (stats && entry.ino !== undefined && entry.ino !== stats.ino) {
      // Someone else has put another file in its place.
      notify(entry.follower, { type: "shared" });
      return true;
    }
    if (stats && entry.holds?.every((lasts) => lasts())) return false;
    const hasWriter = stats && this.#hasWriter(entry.path, stats);
    if (!stats || hasWriter === false) return true;
    if (!finders) return false;
    const find = finders.get(entry.tag) ?? holderFinder(processesTagged(this.#kernel, entry.tag));
    finders.set(entry.tag, find);
    const holds = find(stats);
    if (holds.length > 0) return this.#hold(entry, stats, holds);
    entry.holds = undefined;
    // A dying process leaves /proc a moment before its files are closed.
    if (++entry.misses < 3) return false;
    if (hasWriter && !this.#isOwn(entry.path, entry)) notify(entry.follower, { type: "shared" });
    return true;
  }

  /** One entry stands for all of a tree's writes to a file that it holds. Says whether that is another than this one. */
  #hold(entry: Entry, { ino }: Stats, holds: (() => boolean)[]): boolean {
    const isSame = (other: Entry): boolean => other.tag === entry.tag && other.path === entry.path && other.ino === ino;
    const first = [...this.#entries].find(isSame) ?? entry;
    Object.assign(first, { ino, holds, misses: 0, isReopened: first.isReopened || first !== entry });
    if (first.watch === undefined) {
      first.watch = this.#kernel.watchCloses(first.path);
      this.#watches.set(first.watch, (this.#watches.get(first.watch) ?? new Set()).add(first));
    }
    return first !== entry;
  }

  /** Linux reports a close once all copies of a descriptor are gone. One that cannot be the tree's own is someone else's. */
  #noticeOthers(): void {
    for (const watch of this.#kernel.closedFiles()) {
      for (const entry of this.#watches.get(watch) ?? []) {
        const isOpening = [...this.#entries].some(
          (other) => other !== entry && other.tag === entry.tag && other.path === entry.path,
        );
        const isOthers = entry.holds?.[entry.isReopened ? "every" : "some"]((lasts) => lasts());
        if (isOthers && !isOpening) notify(entry.follower, { type: "shared" });
      }
    }
  }

  #returned(entry: Entry): void {
    const { from, path } = entry;
    entry.hasReturned = true;
    if (from === undefined || attempt(() => lstatSync(forSystem(from), { throwIfNoEntry: false }))) return;
    for (const other of this.#entries)
      if (other.opens && isWithin(other.path, from)) other.path = path + other.path.slice(from.length);
  }

  #finish(entry: Entry): void {
    const { watch } = entry;
    this.#entries.delete(entry);
    this.#drafts.delete(entry);
    if (watch !== undefined && this.#watches.get(watch)?.delete(entry) && this.#watches.get(watch)?.size === 0) {
      this.#watches.delete(watch);
      this.#kernel.unwatch(watch);
    }
    notify(entry.follower, { type: "done" });
  }

  #isOwn(path: string, but?: Entry): boolean {
    for (const entry of this.#entries) if (entry !== but && entry.opens && entry.path === path) return true;
    return false;
  }

  #hasWriter(path: string, { dev }: Stats): boolean | undefined {
    const name = forSystem(path);
    if (!this.#givesLeases.has(dev))
      this.#givesLeases.set(dev, !REMOTE_SYSTEMS.has(attempt(() => statfsSync(name).type) ?? 0));
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    const fd = this.#givesLeases.get(dev) ? attempt(() => openSync(name, flags)) : undefined;
    if (fd === undefined) return undefined;
    const hasWriter = this.#kernel.hasWriter(fd);
    closeSync(fd);
    return hasWriter;
  }
}

/** If it is, also sets when it next will be. */
function isDue(entry: Entry, now: number): boolean {
  if (now < entry.dueAt) return false;
  entry.dueAt = now + Math.min((now - entry.since) / 2, LONGEST_PAUSE_MS / 2);
  return true;
}

function regularFile(path: string): Stats | undefined {
  const stats = attempt(() => lstatSync(forSystem(path), { throwIfNoEntry: false }));
  return stats?.isFile() ? stats : undefined;
}
