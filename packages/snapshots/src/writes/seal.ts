// Turns a ledger's stints into lists of edits. The contents of what snapshots hold go into the store.
import { openSync } from "node:fs";
import type { OpenFolders } from "../folder.ts";
import type { Pace } from "../pace.ts";
import { repositoryOf } from "../repositories.ts";
import { lookAt, readEntry } from "../scan/look.ts";
import type { Scanner } from "../scan/scanner.ts";
import { putContents } from "../store/contents.ts";
import type { Kind } from "../store/objects.ts";
import type { Store } from "../store/store.ts";
import { byPath, type Edit, type Entry, entryOf, isSame, isSameFile, isUnread, keyOf } from "../store/trees.ts";
import type { Ledger, Stint } from "./ledger.ts";
import { isUnchanged, real } from "./recorder.ts";

export interface Sealing {
  store: Store;
  scanner: Scanner;
  folders: OpenFolders;
  maxFileBytes: number;
  /** There is no room for new contents, so files stay known by their size and time. */
  isFrugal: boolean;
  pace: Pace;
}

/** Ends the stints that a dead host left open. `aliveAt` is when it was last known to live. */
export function endOpenStints(ledger: Ledger, aliveAt: number, folders: OpenFolders): void {
  for (const stint of ledger.stints.values()) {
    if (!stint.isOpen) continue;
    stint.after = real(lookAt(folders, stint.path))?.entry;
    if ((stint.after?.mtimeMs ?? 0) > aliveAt) stint.isUncertain = true;
  }
}

/** Gives the lists in order, each with its writer. The caller holds the store's lock, and may add to it. */
export async function seal(ledger: Ledger, sealing: Sealing): Promise<{ by: string; edits: Edit[] }[]> {
  const { scanner, folders, maxFileBytes, pace } = sealing;
  const topOf = scanner.coverage.topFinder(folders);
  const contents = new Contents(ledger, sealing);
  const drafts: [Stint, Edit][] = [];
  for (const stint of ledger.stints.values()) {
    const { path, before, after, isUncertain, isLost, isCut, isDisguised } = stint;
    if (!isDisguised && isUnchanged(before, after)) continue;
    await pace();
    const isLarge = (before?.size ?? 0) > maxFileBytes;
    const top = (after ? topOf(path, after) : stint.top) ?? (isLarge ? path : undefined);
    const isRead =
      top === undefined || isDisguised || (isCut && (after?.size ?? 0) <= maxFileBytes && !repositoryOf(path));
    drafts.push([
      stint,
      { path, before, after: isRead ? await contents.after(stint) : after, top, isUncertain, isLost },
    ]);
  }
  for (const [{ isDisguised }, edit] of drafts) {
    const { before, top } = edit;
    if (before)
      edit.before = isUnread(before)
        ? await contents.before(before, isDisguised ?? top === undefined)
        : contents.checked(before);
    if (edit.before?.ref) edit.isLost = undefined;
    await pace();
  }
  for (const [, edit] of drafts) {
    if (edit.after && isUnread(edit.after) && edit.top === undefined) edit.after = contents.known(edit.after);
    if (isUnread(edit.before) || isUnread(edit.after)) edit.top ??= edit.path;
  }
  for (const [{ isCut }, { path, after }] of drafts) if (isCut) ledger.readWhenCut.set(path, after);
  const changed = drafts
    .filter(([, { before, after }]) => !isSame(before, after))
    .sort(([a], [b]) => a.layer - b.layer);
  const groups = Map.groupBy(changed, ([{ layer, by }]) => `${layer} ${by}`).values();
  return Array.from(groups, (group) => ({
    by: group[0]?.[0].by ?? "",
    edits: group.map(([, edit]) => edit).sort(byPath),
  }));
}

/** Finds the `ref` of each version of a file, wherever its bytes are. */
class Contents {
  readonly #ledger: Ledger;
  readonly #sealing: Sealing;
  readonly #refs = new Map<string, string>();
  /** The keys that two versions share. */
  readonly #ambiguous = new Set<string>();
  /** Another process may have collected what the last snapshot had. */
  readonly #isSure: boolean;

  constructor(ledger: Ledger, sealing: Sealing) {
    this.#ledger = ledger;
    this.#sealing = sealing;
    this.#isSure = sealing.scanner.isStored;
    for (const { after, isDisguised } of ledger.stints.values())
      if (after && isDisguised) this.#ambiguous.add(keyOf(after));
    for (const { before } of ledger.stints.values())
      if (before?.kind === "file" && this.checked(before).ref) this.#learn(before);
  }

  checked(entry: Entry): Entry {
    return this.#isSure || entry.kind !== "file" || this.#sealing.store.objects.has(entry.ref)
      ? entry
      : { ...entry, ref: "" };
  }

  known(entry: Entry): Entry {
    const ref = this.#refs.get(keyOf(entry));
    return ref ? { ...entry, ref, kept: undefined } : entry;
  }

  async after(stint: Stint): Promise<Entry | undefined> {
    const { store, scanner, folders, isFrugal } = this.#sealing;
    const { path, after, before, isCut } = stint;
    if (!after || !isUnread(after) || this.#refs.has(keyOf(after))) return after && this.known(after);
    const found = lookAt(folders, path);
    let ref =
      found?.stats && isSameFile(found.entry, after) && this.#isSure ? scanner.refOf(path, found.stats) : undefined;
    const bytes = ref || isFrugal ? undefined : this.#ledger.contentsOf(stint);
    if (bytes) ref = putContents(store.objects, bytes, before?.ref);
    const open = (): number | undefined => folders.openFile(path);
    const read = ref ? { ...after, ref } : await this.#read(after, open, isCut);
    if (read) this.#learn(read);
    return read ?? after;
  }

  async before(entry: Entry, isNeeded: boolean): Promise<Entry> {
    const { shelves } = this.#sealing.store;
    const stats = isNeeded && !this.#refs.has(keyOf(entry)) ? shelves.stat(entry.kept) : undefined;
    const read = stats && (await this.#read(entryOf(stats), () => openSync(shelves.pathOf(entry.kept ?? ""), "r")));
    return read?.size === entry.size ? this.#learn({ ...entry, ref: read.ref, kept: undefined }) : this.known(entry);
  }

  #learn(entry: Entry): Entry {
    if (!this.#ambiguous.has(keyOf(entry))) this.#refs.set(keyOf(entry), entry.ref);
    return entry;
  }

  async #read(entry: Entry, open: () => number | undefined, isLive?: boolean): Promise<Entry | undefined> {
    const { store, isFrugal, pace } = this.#sealing;
    const put = (kind: Kind, bytes: Uint8Array): string => store.objects.put(kind, bytes);
    return isFrugal ? undefined : readEntry(entry, open, { put, pace, isLive });
  }
}
