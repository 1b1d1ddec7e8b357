import type { Stats } from "node:fs";
import { Folder, OpenFolders } from "../folder.ts";
import type { Settings } from "../options.ts";
import type { Pace } from "../pace.ts";
import { type Budget, hashOf } from "../store/objects.ts";
import type { Store } from "../store/store.ts";
import { compare, EMPTY_TREE } from "../store/trees.ts";
import type { Snapshot } from "../types.ts";
import { Coverage } from "./coverage.ts";
import { lookBelow, readEntry } from "./look.ts";
import { dropStamps, matches } from "./stamps.ts";
import { itemAt, type Listing, Walk } from "./walk.ts";
import { Watcher } from "./watcher.ts";

/** A file system's clock may be this far behind. */
const TICK_MS = 50;

/** Takes snapshots of one workspace, and remembers the last so that the next costs only what changed. */
export class Scanner {
  readonly coverage: Coverage;
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #watcher: Watcher;
  #last: { listing: Listing; identity: string; collections: number; at: number } | undefined;

  constructor(store: Store, settings: Settings) {
    this.#store = store;
    this.#settings = settings;
    this.#watcher = new Watcher(settings.watch);
    this.coverage = new Coverage(settings);
  }

  /** Whether what `refOf` gives is sure to be in the store. */
  get isStored(): boolean {
    return this.#last?.collections === this.#store.collections();
  }

  /** The caller holds the store's lock. */
  async take(options: { owner: string; scan: boolean; budget: Budget; pace: Pace }): Promise<Snapshot> {
    const { owner, scan, budget, pace } = options;
    const [store, watcher, last, { coverage }] = [this.#store, this.#watcher, this.#last, this];
    using root = Folder.open(this.#settings.workspace);
    try {
      await coverage.learn(scan);
      const [identity, collections, at] = [root.identity(), store.collections(), Date.now()];
      const isStored = collections === last?.collections;
      const seen = await watcher.drain();
      const hints = !scan && isStored && identity === last.identity ? seen : undefined;
      const context = { store, settings: this.#settings, coverage, watcher, pace, isStored };
      const listing = await store.objects.adding(budget, async () => {
        const walk = new Walk(context);
        let found = await walk.run(root, last?.listing, hints);
        const hasMoved = this.#settings.isPrivate && isStored && (await this.#holdMoved(last, found, pace));
        if (hasMoved || (hints && walk.hasNewLink)) found = await new Walk(context).run(root, last?.listing, undefined);
        store.record({ id: found.hash, skipped: found.skipped }, owner);
        return found;
      });
      this.#last = { listing, identity, collections, at };
      return { id: listing.hash, skipped: listing.skipped };
    } catch (error) {
      // This failed take used up the watcher's hints, so the next one must scan.
      watcher.reset();
      throw error;
    }
  }

  /** The hash of a file's contents, if the last snapshot read it as it is now. */
  refOf(path: string, stats: Stats): string | undefined {
    const item = itemAt(this.#last?.listing, path);
    return item?.kind === "file" && matches(item, stats) ? item.ref : undefined;
  }

  /** In a private folder, the files of this snapshot are held from now on, whatever ignores them. */
  holdAllOf(id: string): void {
    if (this.#settings.isPrivate)
      this.coverage.hold(Array.from(compare(this.#store.objects, EMPTY_TREE, id), ({ path }) => path));
  }

  /** Makes the next snapshot read every file. The caller holds the store's lock. */
  forget(): void {
    this.#last = undefined;
    this.#watcher.reset();
    dropStamps(this.#store.db);
  }

  close(): void {
    this.#watcher.close();
  }

  /**
   * A private folder's work comes home as snapshots. A file that was moved into an ignored folder must be in them, or its
   * move would come home as a removal. Says whether there was one.
   */
  async #holdMoved(last: { listing: Listing; at: number }, now: Listing, pace: Pace): Promise<boolean> {
    const ignored = now.skipped.filter(({ path, reason }) => reason === "ignored" && !this.coverage.isExcluded(path));
    if (ignored.length === 0) return false;
    const edits = [...compare(this.#store.objects, last.listing.hash, now.hash)];
    const gone = edits.flatMap(({ before, after }) => (before?.kind === "file" && !after ? before : []));
    const [sizes, refs] = [new Set(gone.map(({ size }) => size)), new Set(gone.map(({ ref }) => ref))];
    const moved: string[] = [];
    using folders = new OpenFolders(this.#settings.workspace);
    for (const top of gone.length > 0 ? ignored : []) {
      let newFolder = "\0";
      for (const [path, { entry, stats }] of lookBelow(folders, top.path)) {
        await pace();
        const isNew = path.startsWith(newFolder) || (stats?.ctimeMs ?? 0) > last.at - TICK_MS;
        if (entry.kind === "folder" && isNew && !path.startsWith(newFolder)) newFolder = `${path}/`;
        const wasHere = itemAt(last.listing, path)?.kind === "file";
        if (entry.kind !== "file" || !(isNew || wasHere) || !sizes.has(entry.size) || this.coverage.isExcluded(path))
          continue;
        const open = (): number | undefined => folders.openFile(path);
        if (refs.has((await readEntry(entry, open, { put: hashOf, pace }))?.ref ?? "")) moved.push(path);
      }
    }
    this.coverage.hold(moved);
    return moved.length > 0;
  }
}
