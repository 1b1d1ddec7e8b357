import { type FSWatcher, fstatSync, readFileSync, statfsSync, watch } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Folder } from "../folder.ts";
import { below, lineage } from "../paths.ts";

/** ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS and ZFS. Others may be changed from elsewhere, with no event. */
const LOCAL_SYSTEMS = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0xf2f52010, 0x2fc12fc1]);
const MAX_TOUCHED = 10_000;

// Node does not report that inotify's queue overflowed. But it empties the queue in one go, so an overflow shows as a
// flood of events in one turn of the event loop. A thread's watchers share one queue, so they share this count.
let eventsThisTurn = 0;
let floods = 0;
let floodSize: number | undefined;

function countEvent(): void {
  if (eventsThisTurn++ === 0) setImmediate(() => (eventsThisTurn = 0));
  if (eventsThisTurn === floodSize) floods++;
}

export interface Hints {
  /** Paths that may have changed. For a folder, that goes for all that is in it. */
  touched: ReadonlySet<string>;
  /** Those paths, and the folders on the way to them. */
  onTheWay: ReadonlySet<string>;
}

/** Tells which paths may have changed, or that it cannot tell. It keeps no process alive. */
export class Watcher {
  readonly #watches = new Map<string, FSWatcher>();
  #touched = new Set<string>();
  #isOn: boolean;
  #isSure = false;
  #floods = floods;
  #device: number | undefined;

  constructor(isWanted: boolean) {
    // Elsewhere events come late, and nothing says when all have come.
    this.#isOn = isWanted && process.platform === "linux";
  }

  /** Call it before reading the folder, so that no change falls between the two. */
  watch(path: string, folder: Folder): void {
    if (!this.#isOn) return;
    try {
      floodSize ??= Math.ceil(Number(readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8")) / 4);
      const { dev } = fstatSync(folder.fd);
      if (dev !== this.#device && !LOCAL_SYSTEMS.has(statfsSync(folder.at(".")).type)) return this.close();
      this.#device = dev;
      const watcher = watch(folder.at("."), { persistent: false, encoding: "latin1" }, (_, name) => {
        countEvent();
        // "." is the folder itself, which the watch on its parent reports too.
        if (name === null || (name === "." && path === "")) this.#isSure = false;
        else if (name !== ".") this.touch(below(path, name));
      });
      watcher.on("error", () => this.close());
      this.#watches.get(path)?.close();
      this.#watches.set(path, watcher);
    } catch {
      // Most often the watches have run out. Giving ours back leaves them to others.
      this.close();
    }
  }

  unwatch(path: string): void {
    this.#watches.get(path)?.close();
    this.#watches.delete(path);
  }

  touch(path: string): void {
    if (this.#touched.size < MAX_TOUCHED) this.#touched.add(path);
    else this.#isSure = false;
  }

  /** What happened between the last call and this one. Undefined means: scan. */
  async drain(): Promise<Hints | undefined> {
    if (!this.#isOn) return undefined;
    // The kernel queues an event before the write returns, and between two turns the event loop reads that queue.
    await nextTurn();
    await nextTurn();
    const touched = this.#touched;
    const isSure = this.#isOn && this.#isSure && this.#floods === floods;
    this.#touched = new Set();
    this.#isSure = true;
    this.#floods = floods;
    return isSure ? { touched, onTheWay: new Set([...touched].flatMap(lineage)) } : undefined;
  }

  /** Drops every watch, until a scan sets them again. */
  reset(): void {
    for (const path of this.#watches.keys()) this.unwatch(path);
    this.#isSure = false;
  }

  close(): void {
    this.#isOn = false;
    this.reset();
  }
}
