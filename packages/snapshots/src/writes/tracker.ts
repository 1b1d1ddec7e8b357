// Follows what one session does to the workspace, from look to look.
import { createHash } from "node:crypto";
import { messageOf } from "@fairlead/internals";
import { hasCode } from "../errors.ts";
import { OpenFolders } from "../folder.ts";
import type { Settings } from "../options.ts";
import type { Pace } from "../pace.ts";
import { fromText } from "../paths.ts";
import { lookAt } from "../scan/look.ts";
import type { Scanner } from "../scan/scanner.ts";
import { evict } from "../store/collect.ts";
import { readContents } from "../store/contents.ts";
import { makeReserve, roomBytes } from "../store/disk.ts";
import type { Store } from "../store/store.ts";
import { type Edit, type Entry, isAlike } from "../store/trees.ts";
import type { Look, LookOptions, Snapshot, Snapshots, Step, Tracker, TrackOptions, Write } from "../types.ts";
import { Ledger, ledgerFiles, ledgerKey } from "./ledger.ts";
import { Recorder } from "./recorder.ts";
import { endOpenStints, seal } from "./seal.ts";
import { type LeftOut, lookAtLeftOut, suspectEdits } from "./suspicion.ts";

const MAX_LEFT_OUT = 100;

export interface TrackerParts {
  store: Store;
  scanner: Scanner;
  settings: Settings;
  /** Its `take` may have been replaced by one that does more. */
  snapshots: Pick<Snapshots, "take">;
  read<T>(this: void, signal: AbortSignal | undefined, work: (pace: Pace) => T | Promise<T>): Promise<T>;
  /** Runs `work` with the store's lock. */
  write<T>(this: void, signal: AbortSignal | undefined, work: (pace: Pace) => Promise<T>): Promise<T>;
}

export class SessionTracker implements Tracker {
  readonly isPrivate: boolean;
  readonly #parts: TrackerParts;
  readonly #options: TrackOptions;
  readonly #key: string;
  readonly #recorder: Recorder;
  /** Ended ledgers that the caller has not recorded yet. Once one is sealed, it has the kept files that it still needs. */
  readonly #ledgers = new Map<Ledger, Set<string | undefined> | undefined>();
  /** What the present run has stored. It never gives way. */
  readonly #spared = new Set<string>();
  #leftOut: { of: string; at: number; paths: LeftOut } | undefined;
  /** Why the last snapshot failed. That may take long, so it is tried again only when one is needed. */
  #failure: unknown;
  #hasLooked = false;

  constructor(parts: TrackerParts, options: TrackOptions) {
    this.#parts = parts;
    this.#options = options;
    this.#key = ledgerKey(options.owner, options.name);
    this.isPrivate = parts.settings.isPrivate;
    this.#recorder = new Recorder(parts.store, parts.scanner, parts.settings, this.#key);
    this.#recorder.keeper.budgetBytes = parts.settings.maxStoreBytes;
  }

  willWrite(by: string, write: Write): ReturnType<Tracker["willWrite"]> {
    return this.#recorder.willWrite(by, write);
  }

  async look(options: LookOptions): Promise<Look> {
    const { since, signal } = options;
    const { store, settings } = this.#parts;
    if (!this.#hasLooked) await this.#begin(options);
    if (options.startsRun) {
      this.#spared.clear();
      this.#recorder.keeper.budgetBytes = settings.maxStoreBytes;
      if (!this.isPrivate) makeReserve(store.db.path);
    }
    if (since !== undefined) this.#spared.add(since);
    const suspects = [...new Set([...options.suspects, ...this.#recorder.unheard])];
    this.#recorder.unheard.clear();
    const [evicted, startedAt] = [new Set<string>(), Date.now()];
    const isNeeded = suspects.length > 0 || options.needsSnapshot === true;
    const snapshot =
      options.snapshot === "none" && !isNeeded ? undefined : await this.#take(options, isNeeded, evicted);
    const hasSpan =
      snapshot !== undefined && since !== undefined && (await this.#parts.read(signal, () => store.hasSnapshot(since)));
    const span = hasSpan && suspects.length > 0 ? { from: since, to: snapshot.id } : undefined;

    const ended = await this.#recorder.cut();
    if (ended) this.#ledgers.set(ended, undefined);
    const ledgers = [...this.#ledgers].flatMap(([ledger, needed]) => (needed ? [] : ledger));
    let steps: Look["steps"] = [];
    if (this.isPrivate) steps = span && span.from !== span.to ? [{ ...span, by: suspects }] : [];
    else if (span || ledgers.length > 0)
      steps = await this.#seal({ ledgers, base: snapshot?.id, span, suspects, evicted, signal });

    const leftOut = snapshot?.skipped.filter(({ reason }) => reason !== "special") ?? [];
    if (snapshot && options.needsSnapshot && !this.isPrivate) {
      using folders = new OpenFolders(settings.workspace);
      const paths = leftOut
        .map(({ path }) => fromText(path))
        .filter((path) => !this.#parts.scanner.coverage.isExcluded(path));
      this.#leftOut = { of: snapshot.id, at: startedAt, paths: lookAtLeftOut(paths, folders) };
    }
    return {
      snapshot: snapshot?.id,
      problem: this.#failure === undefined ? undefined : messageOf(this.#failure),
      isCovered: suspects.length === 0 || span !== undefined,
      steps,
      receipts: ledgers.map(({ shelf }) => shelf),
      leftOut: leftOut.flatMap(({ path, reason }) => (reason === "git" ? [] : path)).slice(0, MAX_LEFT_OUT),
      evicted: [...evicted],
      isOverLimit: !this.isPrivate && steps.length > 0 && store.usedBytes() > settings.maxStoreBytes,
    };
  }

  async forget(receipts: readonly string[]): Promise<void> {
    const { shelves } = this.#parts.store;
    for (const [ledger, needed] of this.#ledgers) {
      if (!needed || !receipts.includes(ledger.shelf)) continue;
      this.#ledgers.delete(ledger);
      ledger.remove();
      const kept = [...ledger.stints.values()].flatMap(({ before }) => before?.kept ?? []);
      this.#recorder.keeper.settle(kept, needed);
      if (!kept.some((name) => needed.has(name))) await shelves.removeShelf(ledger.shelf);
      else for (const name of kept) if (!needed.has(name)) shelves.remove(name);
    }
  }

  isOwnChange(steps: readonly Step[], given: string, seen: Parameters<Tracker["isOwnChange"]>[2]): Promise<boolean> {
    const { store, settings, read } = this.#parts;
    const isSeen = (entry: Entry): boolean => {
      if (entry.size !== seen.size || entry.mtimeMs === seen.mtimeMs || !entry.ref)
        return entry.size === seen.size && entry.mtimeMs === seen.mtimeMs;
      const hash = createHash("sha256");
      for (const piece of readContents(store.objects, entry)) hash.update(piece);
      return hash.digest("hex") === seen.digest;
    };
    return read(undefined, async (pace) => {
      using folders = new OpenFolders(settings.workspace);
      const path = fromText(given);
      let now = lookAt(folders, path)?.entry;
      for (const { edits } of this.isPrivate ? [] : steps.toReversed()) {
        const edit =
          edits !== undefined && store.hasList(edits) && store.list(edits).find((other) => other.path === path);
        await pace();
        if (!edit) continue;
        if (edit.isUncertain || !isAlike(edit.after, now)) return false;
        now = edit.before;
        if (now?.kind === "file" && isSeen(now)) return true;
      }
      return this.isPrivate;
    });
  }

  async close(): Promise<void> {
    await this.#recorder.close();
    for (const ledger of this.#ledgers.keys()) ledger.close();
  }

  /** Takes over what earlier hosts recorded and did not hand in. */
  async #begin({ since, signal }: LookOptions): Promise<void> {
    const [{ store, scanner, settings, read }, { receipts = [], isPeek }] = [this.#parts, this.#options];
    await read(signal, async () => {
      const files = this.isPrivate ? [] : ledgerFiles(store.db.path, this.#key);
      if (!isPeek || files.length > 0) await scanner.coverage.learn();
      if (since !== undefined && store.hasSnapshot(since)) scanner.holdAllOf(since);
      using folders = new OpenFolders(settings.workspace);
      for (const { shelf } of files) {
        const ledger = new Ledger(store.db.path, this.#key, shelf);
        if (receipts.includes(shelf)) ledger.remove();
        else {
          endOpenStints(ledger, ledger.load(), folders);
          this.#ledgers.set(ledger, undefined);
        }
      }
    });
    this.#hasLooked = true;
  }

  async #take(
    { snapshot: extent, signal }: LookOptions,
    isNeeded: boolean,
    evicted: Set<string>,
  ): Promise<Snapshot | undefined> {
    if (this.#failure !== undefined && !isNeeded) return undefined;
    const take = (): Promise<Snapshot> =>
      this.#parts.snapshots.take({ owner: this.#options.owner, scan: extent === "scan", signal });
    try {
      const snapshot = await this.#makingRoom(take, { isNeeded, evicted, signal });
      this.#failure = undefined;
      this.#spared.add(snapshot.id);
      return snapshot;
    } catch (error) {
      if (signal?.aborted || hasCode(error, "closed", "no_workspace")) throw error;
      this.#failure = error;
      return undefined;
    }
  }

  async #seal(work: {
    ledgers: Ledger[];
    base: string | undefined;
    span: Step | undefined;
    suspects: string[];
    evicted: Set<string>;
    signal: AbortSignal | undefined;
  }): Promise<Look["steps"]> {
    const { store, scanner, settings, write } = this.#parts;
    const { ledgers, base, span, suspects, evicted, signal } = work;
    const { maxFileBytes, maxStoreBytes } = settings;
    const attempt = (isFrugal: boolean): Promise<Look["steps"]> =>
      write(signal, async (pace) => {
        using folders = new OpenFolders(settings.workspace);
        const sealing = { store, scanner, folders, maxFileBytes, isFrugal, pace };
        const budget = isFrugal
          ? { capBytes: Number.POSITIVE_INFINITY }
          : { capBytes: maxStoreBytes, sparesDisk: true };
        const lists: { by: string[]; edits: Edit[] }[] = [];
        const steps = await store.objects.adding(budget, async () => {
          for (const ledger of ledgers)
            for (const { by, edits } of await seal(ledger, sealing)) lists.push({ by: [by], edits });
          if (span) {
            const start = this.#leftOut?.of === span.from ? this.#leftOut : undefined;
            const leftOut = start?.paths ?? this.#namesLeftOut(span.from);
            const [earlier, later] = await suspectEdits(
              { ...span, startedAt: start?.at, leftOut, heard: lists.flatMap(({ edits }) => edits) },
              sealing,
            );
            lists.unshift({ by: suspects, edits: earlier });
            lists.push({ by: suspects, edits: later });
          }
          const filled = lists.filter(({ edits }) => edits.length > 0);
          return filled.map(({ by, edits }) => ({ ...store.recordStep(edits, base, this.#options.owner), by }));
        });
        this.#sealed(
          ledgers,
          lists.flatMap(({ edits }) => edits),
          steps,
        );
        return steps;
      });
    const steps = await this.#makingRoom(() => attempt(false), { isNeeded: true, evicted, signal }).catch(
      (error: unknown) => {
        if (hasCode(error, "store_full", "disk_full")) return attempt(true);
        throw error;
      },
    );
    const hasKept = ledgers.some((ledger) => this.#ledgers.get(ledger)?.size);
    if (hasKept) await this.#evict(maxStoreBytes, evicted, signal);
    return steps;
  }

  #sealed(ledgers: Ledger[], edits: readonly Edit[], steps: readonly Step[]): void {
    for (const { from, to, edits: list = "" } of steps) for (const id of [from, to, list]) this.#spared.add(id);
    const needed = new Set(edits.flatMap(({ before }) => before?.kept ?? []));
    for (const ledger of ledgers) {
      this.#ledgers.set(ledger, needed);
      this.#recorder.goOnFrom(ledger);
    }
  }

  #namesLeftOut(id: string): LeftOut {
    const { store, scanner } = this.#parts;
    const skipped = store
      .snapshot(id)
      .skipped.filter(({ path, reason }) => reason !== "special" && !scanner.coverage.isExcluded(path));
    return new Map(skipped.map(({ path }) => [path, undefined]));
  }

  /** Old history gives way: first what is beyond half of the room, and for what is needed all of it. */
  async #makingRoom<T>(
    work: () => Promise<T>,
    { isNeeded, evicted, signal }: { isNeeded: boolean; evicted: Set<string>; signal: AbortSignal | undefined },
  ): Promise<T> {
    const { store, settings } = this.#parts;
    for (const shares = isNeeded ? [0.5, 0] : [0.5]; ; ) {
      try {
        return await work();
      } catch (error) {
        let hasEvicted = false;
        while (hasCode(error, "store_full", "disk_full") && !hasEvicted && shares.length > 0) {
          const room = Math.min(settings.maxStoreBytes, store.usedBytes() + roomBytes(store.db.path));
          // A disk that something else has filled is not helped by that.
          hasEvicted = room > 0 && (await this.#evict(room * (shares[0] ?? 0), evicted, signal));
          shares.shift();
        }
        if (!hasEvicted) throw error;
      }
    }
  }

  async #evict(targetBytes: number, evicted: Set<string>, signal: AbortSignal | undefined): Promise<boolean> {
    const [{ store, write }, prefix] = [this.#parts, this.#options.evicts];
    if (prefix === undefined || this.isPrivate || store.usedBytes() <= targetBytes) return false;
    const owners = await write(signal, (pace) => evict(store, { prefix, spared: this.#spared, targetBytes, pace }));
    for (const owner of owners) evicted.add(owner);
    return owners.length > 0;
  }
}
