import { closeSync, fstatSync, lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { hasCode, SnapshotError } from "../errors.ts";
import type { Folder } from "../folder.ts";
import type { Settings } from "../options.ts";
import type { Pace } from "../pace.ts";
import { below, forSystem, isGit } from "../paths.ts";
import { digestFile } from "../store/contents.ts";
import type { Kind } from "../store/objects.ts";
import type { Store } from "../store/store.ts";
import { type Entry, encodeTree } from "../store/trees.ts";
import type { Skipped } from "../types.ts";
import type { Coverage, Scope } from "./coverage.ts";
import { IGNORE_FILE } from "./ignore-rules.ts";
import { loadStamps, matches, type StampedFile, saveStamps, stamp } from "./stamps.ts";
import type { Hints, Watcher } from "./watcher.ts";

type Item =
  | StampedFile
  | (Entry & { kind: "link" })
  | (Entry & { kind: "folder"; listing: Listing })
  | { kind: "skipped"; reason: Skipped["reason"] };

/** A folder as a walk found it. It is never changed, so a walk that fails leaves the last one intact. */
export interface Listing {
  hash: string;
  items: ReadonlyMap<string, Item>;
  scope: Scope;
  /** These two cover the folders below as well. */
  skipped: Skipped[];
  count: number;
  areStampsSaved: boolean;
}

export interface WalkContext {
  store: Store;
  settings: Settings;
  coverage: Coverage;
  watcher: Watcher;
  pace: Pace;
  /** Whether the objects that the earlier listing names are sure to be in the store still. */
  isStored: boolean;
}

/** Where a walk is. With no hints, everything from there down is looked at. */
interface Place {
  folder: Folder;
  path: string;
  scope: Scope;
  hints: Hints | undefined;
}

const NO_ENTRY = { throwIfNoEntry: false };
const ITEMS_BETWEEN_PAUSES = 64;

/** One pass over the workspace, which stores what is new. */
export class Walk {
  /** A file gained a hard link, so its other names may have changed with no event. */
  hasNewLink = false;
  readonly #context: WalkContext;
  #count = 0;

  constructor(context: WalkContext) {
    this.#context = context;
  }

  async run(folder: Folder, earlier: Listing | undefined, hints: Hints | undefined): Promise<Listing> {
    return (await this.#list({ folder, path: "", scope: this.#context.coverage.outermost, hints }, earlier)) as Listing;
  }

  /** Undefined for a folder that its own ignore file leaves out, which the workspace never is. */
  async #list({ folder, path, scope, hints }: Place, earlier: Listing | undefined): Promise<Listing | undefined> {
    const { store, coverage, watcher, pace } = this.#context;
    if (!earlier || hints?.touched.has(below(path, IGNORE_FILE))) hints = undefined;
    if (!hints) watcher.watch(path, folder);
    const names = readdirSync(folder.at("."), "latin1").sort();
    const known = earlier?.items ?? loadStamps(store.db, folder.location);
    const isStored = earlier !== undefined && this.#context.isStored;
    let own =
      hints && earlier
        ? earlier.scope
        : coverage.scopeOf(scope, path, names.includes(IGNORE_FILE) ? folder : undefined);
    if (!own) {
      watcher.unwatch(path);
      return undefined;
    }
    if (this.#context.settings.ignoresFiles && !hints && path !== "" && names.some(isGit))
      own = await coverage.inRepository(own, path);
    const place = { folder, path, scope: own, hints };

    const items = new Map<string, Item>();
    let isChanged = false;
    let hasNewStamp = false;
    for (const name of names) {
      const old = known.get(name);
      let item = old;
      if (old && hints && !hints.onTheWay.has(below(path, name))) {
        if (old.kind === "folder") this.#count += old.listing.count;
      } else {
        try {
          const found = this.#examine(place, name, old, isStored);
          item = found instanceof Promise ? await found : found;
        } catch (error) {
          item = unreadable(error);
        }
      }
      if (item) items.set(name, item);
      if (item?.kind === "file" && item.isShared) watcher.touch(below(path, name));
      isChanged ||= item !== old && !isSameItem(item, old);
      hasNewStamp ||= item !== old && item?.kind === "file";
      if (++this.#count > this.#context.settings.maxFiles) throw this.#tooLarge();
      if (items.size % ITEMS_BETWEEN_PAUSES === 1) await pace();
    }
    for (const [name, old] of known) {
      if (old.kind === "folder" && items.get(name)?.kind !== "folder") this.#unwatch(below(path, name), old.listing);
    }

    const isSameTree = earlier && isStored && !isChanged && items.size === known.size;
    const hash = isSameTree ? earlier.hash : store.objects.put("tree", encodeTree(entriesOf(items)), earlier?.hash);
    const isUnsaved = hasNewStamp || earlier?.areStampsSaved === false;
    if (isUnsaved && !hints) saveStamps(store.db, folder.location, filesOf(items));
    return { hash, items, scope: own, ...totals(path, items), areStampsSaved: !isUnsaved || !hints };
  }

  /** Synchronous for a file that has not changed, which is nearly all of a scan's work. */
  #examine(place: Place, name: string, old: Item | undefined, isStored: boolean): Item | Promise<Item> | undefined {
    const { folder } = place;
    // The plain path is faster. Whatever is read is opened through the folder.
    const stats = lstatSync(forSystem(`${folder.location}/${name}`), NO_ENTRY);
    if (!stats) return undefined;
    if (isGit(name)) return { kind: "skipped", reason: "git" };
    const { coverage, settings } = this.#context;
    if (settings.excluded.size > 0 && settings.excluded.has(below(place.path, name)))
      return { kind: "skipped", reason: "ignored" };
    if (
      (place.scope.isIgnored || settings.ignoresFiles || stats.isDirectory()) &&
      coverage.leavesOut(place.scope, below(place.path, name), stats.isDirectory())
    )
      return { kind: "skipped", reason: "ignored" };
    if (stats.isFile()) {
      if (stats.size > settings.maxFileBytes) return { kind: "skipped", reason: "too_large" };
      const isShared = stats.nlink > 1;
      if (isShared && !(old?.kind === "file" && old.isShared && old.ino === stats.ino)) {
        this.hasNewLink = true;
      }
      if (old?.kind === "file" && matches(old, stats) && (isStored || this.#context.store.objects.has(old.ref))) {
        return old.isShared === isShared ? old : { ...old, isShared };
      }
      return this.#readFile(folder, name, old?.kind === "file" ? old.ref : undefined);
    }
    if (stats.isDirectory()) return this.#enter(place, name, stats, old);
    if (!stats.isSymbolicLink()) return { kind: "skipped", reason: "special" };
    return { kind: "link", mode: 0, size: 0, ref: readlinkSync(folder.at(name), "latin1") };
  }

  async #readFile(folder: Folder, name: string, like: string | undefined): Promise<Item> {
    const { store, settings, pace } = this.#context;
    await pace();
    const fd = folder.openFile(name);
    try {
      const now = Date.now();
      const stats = fstatSync(fd);
      if (!stats.isFile()) return { kind: "skipped", reason: "unreadable" };
      const put = (kind: Kind, bytes: Uint8Array) => store.objects.put(kind, bytes, like);
      const contents = await digestFile(fd, { put, maxBytes: settings.maxFileBytes, pace });
      return contents ? stamp(stats, now, contents) : { kind: "skipped", reason: "too_large" };
    } finally {
      closeSync(fd);
    }
  }

  async #enter(parent: Place, name: string, stats: Stats, old: Item | undefined): Promise<Item> {
    const path = below(parent.path, name);
    const hints = parent.hints?.touched.has(path) ? undefined : parent.hints;
    using folder = parent.folder.child(name);
    const earlier = old?.kind === "folder" ? old.listing : undefined;
    const listing = await this.#list({ folder, path, scope: parent.scope, hints }, earlier);
    if (!listing) return { kind: "skipped", reason: "ignored" };
    return { kind: "folder", mode: stats.mode & 0o7777, size: 0, ref: listing.hash, listing };
  }

  #unwatch(path: string, { items }: Listing): void {
    this.#context.watcher.unwatch(path);
    for (const [name, item] of items) if (item.kind === "folder") this.#unwatch(below(path, name), item.listing);
  }

  #tooLarge(): SnapshotError {
    const { workspace, maxFiles } = this.#context.settings;
    return new SnapshotError("too_large", `${workspace} has more than maxFiles (${maxFiles}); ignore some folders`);
  }
}

/** Only a fault of that one path leaves it out. Any other, such as running out of descriptors, fails the snapshot. */
function unreadable(error: unknown): Item | undefined {
  if (hasCode(error, "ENOENT")) return undefined;
  if (!hasCode(error, "EACCES", "EPERM", "ENAMETOOLONG", "ELOOP", "ENOTDIR", "EINVAL", "ENXIO")) throw error;
  return { kind: "skipped", reason: "unreadable" };
}

function isSameItem(a: Item | undefined, b: Item | undefined): boolean {
  if (!a || !b || a.kind === "skipped" || b.kind === "skipped") return a?.kind === b?.kind;
  return a.kind === b.kind && a.mode === b.mode && a.ref === b.ref;
}

function entriesOf(items: ReadonlyMap<string, Item>): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const [name, item] of items) if (item.kind !== "skipped") entries.set(name, item);
  return entries;
}

function filesOf(items: ReadonlyMap<string, Item>): [string, StampedFile][] {
  return [...items].filter((pair): pair is [string, StampedFile] => pair[1].kind === "file");
}

function totals(path: string, items: ReadonlyMap<string, Item>): Pick<Listing, "skipped" | "count"> {
  const skipped: Skipped[] = [];
  let count = items.size;
  for (const [name, item] of items) {
    if (item.kind === "skipped") skipped.push({ path: below(path, name), reason: item.reason });
    if (item.kind !== "folder") continue;
    for (const inner of item.listing.skipped) skipped.push(inner);
    count += item.listing.count;
  }
  return { skipped, count };
}

export function itemAt(listing: Listing | undefined, path: string): Item | undefined {
  let item: Item | undefined;
  for (const name of path.split("/")) {
    item = listing?.items.get(name);
    listing = item?.kind === "folder" ? item.listing : undefined;
  }
  return item;
}
