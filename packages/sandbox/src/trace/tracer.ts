// Tells the host of each write by a child's processes just before it happens. The listeners run on the host's own thread.
import { closeSync, existsSync, openSync } from "node:fs";
import { constants, release } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, messageOf } from "@fairlead/internals";
import { forSystem, fromText, toText } from "@fairlead/internals/byte-paths";
import type { Write, WriteFollower, WriteListener } from "@fairlead/tool-stream";
import { appointHeir } from "./heir.ts";
import { type Kernel, loadKernel } from "./kernel.ts";
import { type Intent, type KnownFolders, Notice, NOTICE_BYTES, type Ruling } from "./notice.ts";
import { processesTagged, stateOf } from "./processes.ts";
import { Spawner, type Started, type StartOptions } from "./spawner.ts";
import { type Released, UnfinishedWrites } from "./unfinished.ts";

/** How long calls are answered before the event loop gets a turn, and how long the next one is waited for. */
const [SLICE_MS, LINGER_MS] = [3, 0.3];
const SWEEP_MS = 1000;
const LOOKS_AT_EXIT = 40;
/** The access mode, O_TRUNC and O_APPEND. */
const DRAFT_FLAGS = 0o3003;
const ACTIONS = {
  open: "change",
  truncate: "change",
  folder: "replace",
  name: "replace",
  link: "replace",
  move: "replace",
  touch: "touch",
} as const satisfies Record<Intent["does"], Write["action"]>;

export interface Tracing {
  onWrite?: WriteListener | undefined;
  /** May overrule a write, once `onWrite` has heard of it. It gets the host's paths, and must not reject. */
  screen?: ((intent: Intent) => Promise<Ruling | undefined> | undefined) | undefined;
  /** For an isolated child: the host's path for one of the child's, if it may write there. Both are byte strings. */
  toHost?: ((path: string) => string | undefined) | undefined;
}

interface Tree extends Tracing {
  tag: number;
  hasExited?: boolean;
  /** The processes that pass a mark on. */
  marked?: number[];
}

export class Tracer {
  readonly #kernel: Kernel = loadKernel();
  readonly #spawner: Spawner = new Spawner(this.#kernel, (notice) => this.#serve(notice));
  readonly #unfinished = new UnfinishedWrites(this.#kernel);
  readonly #trees = new Map<number, Tree>();
  readonly #knownFolders = new Map<Tree, KnownFolders>();
  readonly #notice = Buffer.alloc(NOTICE_BYTES);
  readonly #installing = new Set<Promise<void>>();
  #lastTag = process.pid * 2 ** 28;
  #dismissHeir: (() => void) | undefined;
  #sweeping: NodeJS.Timeout | undefined;

  /** Rejects with the reason if writes cannot be traced here. */
  static async open(): Promise<Tracer> {
    const [major = 0, minor = 0] = release().split(".").map(Number);
    if (process.env.FAIRLEAD_TRACE_WRITES === "0") throw new Error("FAIRLEAD_TRACE_WRITES is 0");
    if (process.platform !== "linux" || !["x64", "arm64"].includes(process.arch) || 100 * major + minor < 508)
      throw new Error("that needs Linux 5.8 or later, on x64 or arm64");
    if (process.versions.bun || process.versions.deno) throw new Error("that needs Node");
    const tracer = new Tracer();
    await tracer.#spawner.open();
    await tracer.#tryOut();
    return tracer;
  }

  /** `settled` is for after the exit: it resolves once the child's writes are over. `mark` takes the leader of a session. */
  start(
    file: string,
    args: readonly string[],
    options: StartOptions,
    tracing: Tracing,
  ): Started & { settled(): Promise<void>; mark(leader: number, mark: number): void } {
    const tree: Tree = { ...tracing, tag: ++this.#lastTag };
    if (!tree.toHost) this.#dismissHeir ??= appointHeir(this.#kernel, this.#spawner.listener);
    const child = this.#spawner.start(file, args, options, tree.tag);
    if (child.pid !== undefined) this.#trees.set(tree.tag, tree);
    return Object.assign(child, { settled: () => this.#settle(tree), mark: this.#mark.bind(this, tree) });
  }

  /** The leader may be a mere launcher, so all that its session holds at the first time count as the program. */
  #mark(tree: Tree, leader: number, mark: number): void {
    tree.marked ??= processesTagged(this.#kernel, tree.tag).filter((pid) => stateOf(pid)?.session === leader);
    // A process that has ended may have left its id to another.
    for (const pid of tree.marked) if (this.#kernel.tagOf(pid) === tree.tag) this.#kernel.setMark(pid, mark);
  }

  async #tryOut(): Promise<void> {
    let heard: string | undefined;
    const onWrite: WriteListener = ({ path }) => void (heard = path);
    const options: StartOptions = { cwd: "/", env: {}, detached: false, stdio: ["ignore", "ignore", "ignore"] };
    const child = this.start("/bin/sh", ["-c", ": >/dev/null"], options, { onWrite, toHost: (path) => path });
    if (child.pid !== undefined) await new Promise((resolve) => child.once("exit", resolve));
    await child.settled();
    if (heard !== "/dev/null") throw new Error("this process may not look into its children");
  }

  async #settle(tree: Tree): Promise<void> {
    // What the child left behind is being killed. A process that has escaped may hold a file for ever.
    this.#unfinished.lookAtAll(tree.tag);
    for (let looks = 0; looks < LOOKS_AT_EXIT && this.#unfinished.has(tree.tag); looks++) {
      await sleep(2);
      this.#unfinished.lookAtAll(tree.tag);
    }
    await Promise.all(this.#installing);
    tree.hasExited = true;
    this.#sweep();
  }

  /** Forgets the trees that have no process left. */
  #sweep(): void {
    for (const { tag, hasExited, toHost } of this.#trees.values())
      if (hasExited && (toHost || processesTagged(this.#kernel, tag).length === 0)) this.#trees.delete(tag);
    const unconfined = [...this.#trees.values()].filter(({ toHost }) => !toHost);
    clearTimeout(this.#sweeping);
    if (unconfined.some(({ hasExited }) => hasExited))
      this.#sweeping = setTimeout(() => this.#sweep(), SWEEP_MS).unref();
    if (unconfined.length > 0) return;
    this.#dismissHeir?.();
    this.#dismissHeir = undefined;
  }

  /** Answers calls for as long as they keep coming. */
  #serve(first?: Buffer, threads = new Set<number>()): void {
    const due = performance.now() + SLICE_MS;
    // One core is quickest for a single busy child. Several would queue on it, with the host among them.
    this.#kernel.wakeNearby(this.#spawner.listener, this.#knownFolders.size < 2);
    this.#knownFolders.clear();
    if (first) this.#answer(first, threads);
    while (this.#kernel.receive(this.#spawner.listener, this.#notice, LINGER_MS)) {
      this.#answer(this.#notice, threads);
      if (performance.now() < due) continue;
      this.#unfinished.lookIn(1);
      return void setImmediate(() => this.#serve(undefined, threads.size < 64 ? threads : undefined));
    }
    this.#spawner.wait();
    this.#unfinished.look();
  }

  #answer(bytes: Buffer, threads: Set<number>): void {
    this.#unfinished.lookAtDrafts();
    if (this.#installing.size > 0) {
      const copy = Buffer.from(bytes);
      return void Promise.all(this.#installing).then(() => {
        this.#answer(copy, threads);
        this.#unfinished.lookIn(1);
      });
    }
    const notice = new Notice(this.#kernel, bytes);
    const { id, thread } = notice;
    const go = (): void => this.#kernel.release(this.#spawner.listener, id);
    const tree = this.#treeOf(thread);
    const intents = tree && notice.intents(this.#foldersKnownTo(tree));
    const touched = intents?.[0]?.does === "touch" ? (tree?.toHost ?? String)(intents[0].path) : undefined;
    const goesOn = touched !== undefined && this.#unfinished.goesOn(thread, touched);
    if (!goesOn) this.#unfinished.movedOn(thread);
    // A new process often means that the one before it has ended.
    if (!threads.has(thread)) this.#unfinished.look();
    threads.add(thread);

    const isUnreadable = tree && !intents && stateOf(thread)?.isZombie === false;
    if (isUnreadable) void hear(tree, { action: "unknown", path: "" });
    if (isUnreadable && tree.screen) return this.#overrule(tree, notice, "EPERM");
    if (!tree || !intents) return go();
    const onHost = intents.flatMap((intent) => this.#onHost(tree, intent) ?? []);
    const released: Released[] = [];
    const conclude = (rulings: (Ruling | undefined)[] = []): void => {
      // Not earlier: a thread that still waits for its answer would pass for one whose call has returned.
      for (const write of released) this.#unfinished.add(write);
      const ruling = rulings.find((given) => given !== undefined);
      if (ruling) this.#overrule(tree, { id, thread }, ruling, onHost[0]?.opening?.flags);
      else go();
    };
    const screen = (): Promise<void> | void => {
      const rulings = onHost.flatMap((intent) => tree.screen?.(intent) ?? []);
      return rulings.length === 0 ? conclude() : Promise.all(rulings).then(conclude);
    };
    const mark = tree.marked && onHost.length > 0 ? this.#kernel.markOf(thread) : undefined;
    const waits = (goesOn ? [] : onHost).flatMap((intent) => report(tree, { thread, mark }, intent, released) ?? []);
    const answered = waits.length === 0 ? screen() : Promise.all(waits).then(screen);
    void answered?.then(() => this.#unfinished.lookIn(1));
  }

  #overrule({ tag }: Tree, { id, thread }: Pick<Notice, "id" | "thread">, ruling: Ruling, flags = 0): void {
    const finish = (result: number): void => this.#kernel.finish(this.#spawner.listener, id, result);
    if (typeof ruling === "string") return finish(ruling === "skip" ? 0 : -constants.errno[ruling]);
    const descriptor = attempt(() => openSync(ruling.draft, flags & DRAFT_FLAGS));
    if (descriptor === undefined) return finish(-constants.errno.EPERM);
    const lent = this.#kernel.lend(this.#spawner.listener, id, descriptor, flags);
    const follower: WriteFollower = ({ type }) => {
      if (type !== "done") return;
      const installing = ruling.onClosed().finally(() => this.#installing.delete(installing));
      this.#installing.add(installing);
    };
    closeSync(descriptor);
    if (lent >= 0) this.#unfinished.addDraft({ tag, thread, path: fromText(ruling.draft), opens: true, follower });
    finish(lent < 0 ? -constants.errno.EPERM : lent);
  }

  /** Undefined if it can change nothing of the host's. */
  #onHost({ toHost = (path) => path }: Tree, intent: Intent): Intent | undefined {
    const { does, from, linked } = intent;
    if (does === "move" || does === "link") this.#knownFolders.clear();
    const path = toHost(intent.path);
    // Many programs make each folder on the way to each file, whether or not it is there.
    if (path === undefined || (does === "folder" && existsSync(forSystem(path)))) return undefined;
    return { ...intent, path, from: from && toHost(from), linked: linked && toHost(linked) };
  }

  #foldersKnownTo(tree: Tree): KnownFolders {
    const known = this.#knownFolders.get(tree) ?? new Set();
    this.#knownFolders.set(tree, known);
    return known;
  }

  /** A process may have changed its limits, and so lost its tag. */
  #treeOf(thread: number): Tree | undefined {
    for (let pid = thread; pid > 1 && pid !== process.pid; pid = stateOf(pid)?.parent ?? 0) {
      const tree = this.#trees.get(this.#kernel.tagOf(pid) ?? 0);
      if (tree) return tree;
    }
    return undefined;
  }
}

/** Adds the write to `released` if the listener wants to follow it. */
function report(
  tree: Tree,
  { thread, mark }: { thread: number; mark: number | undefined },
  { does, path, from }: Intent,
  released: Released[],
): Promise<void> | undefined {
  if (!tree.onWrite) return undefined;
  // A file with no name may be linked while it is still being written.
  const opens = does === "open" || does === "link";
  const follow = (follower: WriteFollower | void): undefined => {
    if (follower) released.push({ tag: tree.tag, thread, path, from, opens, follower });
  };
  const write: Write = { action: ACTIONS[does], path: toText(path), from: from && toText(from), isTraced: true };
  if (mark !== undefined) write.origin = { mark, thread };
  const heard = hear(tree, write);
  return heard instanceof Promise ? heard.then(follow, () => {}) : follow(heard);
}

/** A listener that fails must not leave a process stopped. */
function hear({ onWrite }: Tree, write: Write): ReturnType<WriteListener> {
  try {
    return onWrite?.(write);
  } catch (error) {
    process.emitWarning(`onWrite failed: ${messageOf(error)}`, "FairleadListenerWarning");
    return undefined;
  }
}
