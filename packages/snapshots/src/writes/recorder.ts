// Hears of each write before it happens, keeps what it destroys, and notes what it left as soon as it is over. So a later
// change by someone else, even to the same file during the same command, is not taken for the writer's.
import { closeSync, readSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { endOfLinks } from "@fairlead/internals/host-files";
import { OpenFolders } from "../folder.ts";
import type { Settings } from "../options.ts";
import { type Pace, pacer } from "../pace.ts";
import { fromText, lineage, nameOf, parentOf } from "../paths.ts";
import { repositoryOf } from "../repositories.ts";
import { IGNORE_FILE } from "../scan/ignore-rules.ts";
import { type Found, lookAt, lookBelow, pathsIn, SPECIAL } from "../scan/look.ts";
import type { Scanner } from "../scan/scanner.ts";
import type { Store } from "../store/store.ts";
import { type Entry, isSameFile } from "../store/trees.ts";
import type { Write, WriteFollower } from "../types.ts";
import { HardLinks } from "./hard-links.ts";
import { type Harm, Keeper } from "./keeper.ts";
import { Ledger, type Stint } from "./ledger.ts";

/** The bytes of a file up to this size are noted, so that it can be merged if someone else changes it before the next look. */
const MAX_NOTED_BYTES = 2 ** 20;
const HEARTBEAT_MS = 250;

/** A write that is not over. */
interface Open {
  stints: Stint[];
  /** For a move. */
  from?: string | undefined;
  path: string | undefined;
  isOver?: boolean;
}

export class Recorder {
  /** The writers that have made a write which could not be followed. */
  readonly unheard = new Set<string>();
  readonly keeper: Keeper;
  readonly #store: Store;
  readonly #scanner: Scanner;
  readonly #settings: Settings;
  readonly #key: string;
  readonly #folders: OpenFolders;
  /** The newest stint of each path. */
  readonly #latest = new Map<string, Stint>();
  readonly #writes = new Map<Stint, Open[]>();
  readonly #links: HardLinks;
  #ledger: Ledger;
  #topOf: (path: string, entry: Entry | undefined) => string | undefined;
  #lastId = 0;
  #layers = { floor: 0, highest: 0 };
  /** A large copy or move, for which all other writes wait. */
  #busy: Promise<unknown> | undefined;
  #closing: NodeJS.Immediate | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(store: Store, scanner: Scanner, settings: Settings, key: string) {
    this.#store = store;
    this.#scanner = scanner;
    this.#settings = settings;
    this.#key = key;
    this.#folders = new OpenFolders(settings.workspace);
    this.#ledger = new Ledger(store.db.path, key);
    this.#topOf = scanner.coverage.topFinder(this.#folders);
    this.#links = new HardLinks(this.#folders);
    this.keeper = new Keeper(store, this.#folders);
  }

  willWrite(by: string, write: Write): WriteFollower | undefined | Promise<WriteFollower | undefined> {
    if (this.#isClosed) return undefined;
    if (write.action === "unknown") return void this.unheard.add(by);
    const [path, from] = [this.#inWorkspace(write.path, write), write.from && this.#inWorkspace(write.from, write)];
    if (path === undefined && from === undefined) return undefined;
    if (this.#busy) return this.#busy.then(() => this.willWrite(by, write));

    const open: Open = { stints: [], from, path };
    // A folder that is moved in from outside comes with all that is in it.
    const isDeep = write.isDeep === true || (write.from !== undefined && from === undefined);
    const follower: WriteFollower = ({ type }) => this.#guarded(by, () => this.#follow(by, isDeep, open, type));
    const waiting = this.#guarded(by, () => drain(this.#begin(by, write, open)));
    if (!waiting) return follower;
    const busy = waiting.catch(() => this.unheard.add(by)).finally(() => (this.#busy = undefined));
    return (this.#busy = busy).then(() => follower);
  }

  /** Ends the ledger, and gives it if it has a stint. A write that is not over goes on in the next. */
  async cut(): Promise<Ledger | undefined> {
    while (this.#busy) await this.#busy;
    const [ended, { shelves }] = [this.#ledger, this.#store];
    this.#topOf = this.#scanner.coverage.topFinder(this.#folders);
    if (ended.stints.size === 0) return undefined;
    using folders = new OpenFolders(this.#settings.workspace);
    const going = [...this.#writes.keys()].map((stint) => [stint, real(lookAt(folders, stint.path))?.entry] as const);
    if (going.length === ended.stints.size && going.every(([stint, now]) => isUnchanged(stint.before, now)))
      return undefined;

    const next = (this.#ledger = new Ledger(this.#store.db.path, this.#key));
    this.#latest.clear();
    this.#layers = { floor: 0, highest: 0 };
    this.keeper.forgetStints();
    for (const [stint, now] of going) {
      const { before } = stint;
      if (isUnchanged(before, now)) {
        const kept = before?.kept && `${next.shelf}/${stint.id}`;
        if (kept && shelves.link(shelves.pathOf(before.kept ?? ""), kept)) before.kept = kept;
        ended.save({ ...stint, before: undefined, isOpen: false });
      } else {
        ended.save({ ...stint, after: now, isOpen: false, isCut: true });
        Object.assign(stint, { before: now, isLost: now?.kind === "file" || undefined });
      }
      this.#latest.set(stint.path, stint);
      next.save(Object.assign(stint, { layer: 0 }));
    }
    return ended;
  }

  /** A stint that was cut goes on from the contents that were read for it. */
  goOnFrom({ readWhenCut }: Ledger): void {
    for (const stint of this.#ledger.stints.values()) {
      const [{ before }, read] = [stint, readWhenCut.get(stint.path)];
      if (!before || before.ref || before.kept || !read?.ref) continue;
      if (read.inode === before.inode && read.mtimeMs === before.mtimeMs)
        this.#ledger.save(Object.assign(stint, { before: read, isLost: undefined }));
    }
  }

  /** What it has recorded stays on disk, for the next host. */
  async close(): Promise<void> {
    while (this.#busy) await this.#busy;
    for (const stint of this.#writes.keys()) attempt(() => this.#finish(stint, false));
    this.#isClosed = true;
    clearInterval(this.#heartbeat);
    clearImmediate(this.#closing);
    this.#folders.close();
    this.#ledger.close();
  }

  /** Yields between paths, and whenever it must wait for a copy. */
  *#begin(by: string, { action, isDeep, isTraced }: Write, open: Open): Generator<Promise<void> | undefined> {
    const { path, from } = open;
    const harm = action === "change" ? "write" : action === "touch" ? "spare" : "unlink";
    for (const above of path === undefined || isTraced ? [] : lineage(parentOf(path)))
      if (!lookAt(this.#folders, above)) yield* this.#touch(by, open, above, undefined, harm);
    for (const [inner, found] of from === undefined ? [] : lookBelow(this.#folders, from)) {
      yield* this.#touch(by, open, inner, found, path === undefined ? "write" : "spare");
      const moved = path !== undefined && inner !== from ? path + inner.slice(from?.length) : undefined;
      if (moved !== undefined) yield* this.#touch(by, open, moved, lookAt(this.#folders, moved), harm);
    }
    if (path === undefined) return;
    const found = path === "" ? undefined : lookAt(this.#folders, path);
    if (path !== "") yield* this.#touch(by, open, path, found, harm);
    for (const other of harm === "write" ? yield* this.#links.otherNames(path, found) : [])
      yield* this.#touch(by, open, other, lookAt(this.#folders, other), harm);
    for (const [inner, within] of isDeep ? this.#inside(path) : []) yield* this.#touch(by, open, inner, within, harm);
  }

  *#touch(
    by: string,
    open: Open,
    path: string,
    given: Found | undefined,
    harm: Harm,
  ): Generator<Promise<void> | undefined> {
    const found = real(given);
    if (this.#scanner.coverage.isExcluded(path)) return;
    let stint = this.#latest.get(path);
    // A repository that is made where another was removed is a step of its own.
    if (stint?.before && !stint.after && !stint.isOpen && repositoryOf(path) === path)
      this.#layers.floor = this.#layers.highest + 1;
    const goesOn =
      stint &&
      (stint.isOpen ||
        (stint.by === by && stint.layer >= this.#layers.floor && isUnchanged(stint.after, found?.entry)));
    const protecting =
      found?.entry.inode === undefined ? undefined : this.keeper.protect(this.#ledger, path, found.entry, harm);
    if (protecting) yield protecting;
    let keeping: Promise<void> | undefined;
    if (!stint || !goesOn) {
      const layer = Math.max(stint ? stint.layer + 1 : 0, this.#layers.floor);
      const ref = found?.stats?.isFile() ? this.#scanner.refOf(path, found.stats) : undefined;
      const before = found && (ref ? { ...found.entry, ref } : found.entry);
      stint = { id: ++this.#lastId, by, path, layer, before, isOpen: false, top: this.#topOf(path, before) };
      this.#layers.highest = Math.max(this.#layers.highest, layer);
      this.#latest.set(path, stint);
      if (this.#ledger.stints.size >= 4 * this.#settings.maxFiles) throw new Error("Too many paths");
      // The ledger must exist before its shelf does, or a collection could take the shelf for garbage.
      if (this.#ledger.stints.size === 0) this.#ledger.touch();
      stint.isOpen = true;
      keeping = this.keeper.keep(this.#ledger, stint, harm);
    }
    if (harm === "write") stint.openedAt ??= found?.stats?.ctimeMs;
    const writes = this.#writes.get(stint);
    if (writes) writes.push(open);
    else {
      this.#writes.set(stint, [open]);
      this.#ledger.save(Object.assign(stint, { isOpen: true, after: undefined, at: undefined }));
    }
    open.stints.push(stint);
    this.#heartbeat ??= setInterval(() => this.#beat(), HEARTBEAT_MS).unref();
    yield keeping;
  }

  #follow(by: string, isDeep: boolean, open: Open, news: "done" | "shared"): void {
    const { path, from, stints } = open;
    if (this.#isClosed || open.isOver) return;
    open.isOver = news === "done";
    if (news === "shared") {
      for (const stint of stints)
        if (!stint.isUncertain) this.#ledger.save(Object.assign(stint, { isUncertain: true as const }));
      return;
    }
    if (from !== undefined || isDeep || stints.some(({ before }) => before?.kind === "folder" || !before))
      for (const top of [path, from]) if (top !== undefined) this.#folders.close(top || undefined);
    for (const [inner] of isDeep && path !== undefined ? this.#inside(path) : [])
      if (!this.#latest.get(inner)?.isOpen)
        void drain(this.#touch(by, open, inner, undefined, "spare"), () => undefined);
    if (from !== undefined && path !== undefined) this.#carryOver(open, from, path);
    for (const stint of stints.splice(0)) {
      const others = this.#writes.get(stint)?.filter((write) => write !== open) ?? [];
      if (others.length > 0) this.#writes.set(stint, others);
      else if (stint.isOpen) this.#finish(stint, from === undefined || stint.path === path);
    }
  }

  /** A file that is moved while it is open goes on being written under its new name. */
  #carryOver(move: Open, from: string, path: string): void {
    for (const stint of move.stints) {
      const others = isWithin(stint.path, from)
        ? this.#writes.get(stint)?.filter((write) => write !== move)
        : undefined;
      const next = others?.length ? this.#latest.get(path + stint.path.slice(from.length)) : undefined;
      if (!next?.isOpen || !others || lookAt(this.#folders, stint.path)) continue;
      for (const write of others) write.stints.push(next);
      this.#writes.get(next)?.push(...others);
      this.#writes.set(stint, [move]);
    }
  }

  #finish(stint: Stint, notesBytes: boolean): void {
    const { path, before, layer } = stint;
    const { entry: after, stats } = real(lookAt(this.#folders, path)) ?? {};
    const isTouched = stint.openedAt !== undefined && stint.openedAt !== stats?.ctimeMs;
    const isDisguised = (isTouched && after?.kind === "file" && isUnchanged(before, after)) || undefined;
    this.#writes.delete(stint);
    Object.assign(stint, { after, isOpen: false, isDisguised });
    const isHeld = after?.kind === "file" && this.#topOf(path, after) === undefined;
    const isNew = isDisguised ?? !isUnchanged(before, after);
    this.#ledger.save(
      stint,
      notesBytes && isHeld && isNew && after.size <= MAX_NOTED_BYTES ? this.#bytesOf(path, after) : undefined,
    );
    if (isHeld && nameOf(path) === IGNORE_FILE) this.#topOf = this.#scanner.coverage.topFinder(this.#folders);
    // Most temporary files end here.
    if (isNew || before?.kept || layer > 0) return;
    this.#ledger.stints.delete(stint.id);
    this.#latest.delete(path);
  }

  #bytesOf(path: string, { size }: Entry): Buffer | undefined {
    const fd = attempt(() => this.#folders.openFile(path));
    if (fd === undefined) return undefined;
    const bytes = Buffer.allocUnsafe(size + 1);
    const length = attempt(() => readSync(fd, bytes, 0, size + 1, 0));
    closeSync(fd);
    return length === size ? bytes.subarray(0, size) : undefined;
  }

  *#inside(path: string): Generator<[string, Found]> {
    for (const inner of pathsIn(this.#folders, path)) yield* lookBelow(this.#folders, inner);
  }

  /** After a kill, a file that was open is known to be the writer's if it has not changed since the last beat. */
  #beat(): void {
    if (this.#writes.size > 0) return this.#ledger.touch();
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
  }

  /** Folders stay open only until the event loop's next turn, since anyone may move them. */
  #guarded<T>(by: string, work: () => T): T | undefined {
    this.#closing ??= setImmediate(() => {
      this.#closing = undefined;
      this.#folders.close();
    }).unref();
    try {
      return work();
    } catch {
      return void this.unheard.add(by);
    }
  }

  #inWorkspace(given: string, { isTraced, isDeep, action }: Write): string | undefined {
    const { workspace } = this.#settings;
    const path = isTraced ? given : realTarget(resolve(workspace, given), action);
    if (!isWithin(path, workspace) || (path === workspace && !isDeep)) return undefined;
    return fromText(path.slice(workspace.length + 1));
  }
}

/** A write in place goes through a link at the end of its path, and a replacement does not. */
function realTarget(path: string, action: Write["action"]): string {
  return action === "replace" ? join(endOfLinks(dirname(path)), basename(path)) : endOfLinks(path);
}

/** Sockets, pipes and devices are not followed. */
export function real(found: Found | undefined): Found | undefined {
  return found?.entry === SPECIAL ? undefined : found;
}

export function isUnchanged(a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b || a.kind !== b.kind || a.mode !== b.mode) return a === b;
  return a.kind === "file" ? isSameFile(a, b) : a.ref === b.ref;
}

/** Runs the work with no promise, unless it has to wait or takes long. */
function drain(work: Generator<Promise<void> | undefined>, pace: Pace = pacer()): Promise<void> | undefined {
  for (let step = work.next(); !step.done; step = work.next()) {
    const waiting = step.value ?? pace();
    if (waiting) return waiting.then(() => drain(work, pace));
  }
  return undefined;
}
