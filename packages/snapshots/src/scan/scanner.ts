import { Folder } from "../folder.ts";
import type { Settings } from "../options.ts";
import type { Pace } from "../pace.ts";
import type { Store } from "../store/store.ts";
import type { Snapshot } from "../types.ts";
import { readIgnoresAbove, type Rules, rulesAbove } from "./ignore-rules.ts";
import { dropStamps } from "./stamps.ts";
import { type Listing, Walk } from "./walk.ts";
import { Watcher } from "./watcher.ts";

/** Takes snapshots of one workspace, and remembers the last so that the next costs only what changed. */
export class Scanner {
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #watcher: Watcher;
  readonly #rulesAbove: Rules;
  #last: { listing: Listing; identity: string; collections: number } | undefined;

  constructor(store: Store, settings: Settings) {
    this.#store = store;
    this.#settings = settings;
    this.#watcher = new Watcher(settings.watch);
    this.#rulesAbove = rulesAbove(settings.ignoresAbove ?? readIgnoresAbove(settings.workspace));
  }

  /** The caller holds the store's lock. */
  async take(options: { owner: string; scan: boolean; capBytes: number; pace: Pace }): Promise<Snapshot> {
    const { owner, scan, capBytes, pace } = options;
    const [store, watcher, last] = [this.#store, this.#watcher, this.#last];
    const root = Folder.open(this.#settings.workspace);
    try {
      const [identity, collections] = [root.identity(), store.collections()];
      const isStored = collections === last?.collections;
      const seen = await watcher.drain();
      const hints = !scan && isStored && identity === last.identity ? seen : undefined;
      const context = { store, settings: this.#settings, rulesAbove: this.#rulesAbove, watcher, pace, isStored };
      const listing = await store.objects.adding(capBytes, async () => {
        const walk = new Walk(context);
        const first = await walk.run(root, last?.listing, hints);
        const found = hints && walk.hasNewLink ? await new Walk(context).run(root, last?.listing, undefined) : first;
        store.record({ id: found.hash, skipped: found.skipped }, owner);
        return found;
      });
      this.#last = { listing, identity, collections };
      return { id: listing.hash, skipped: listing.skipped };
    } catch (error) {
      // This failed take used up the watcher's hints, so the next one must scan.
      watcher.reset();
      throw error;
    } finally {
      root.close();
    }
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
}
