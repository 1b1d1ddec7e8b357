// A seccomp filter belongs to one thread, and children inherit it. So one thread of the host has the filter, and starts
// each traced child. This is the side of it that the rest of the host sees.
import { EventEmitter, once } from "node:events";
import { closeSync, openSync, writeSync } from "node:fs";
import { access } from "node:fs/promises";
import { Socket } from "node:net";
import { constants } from "node:os";
import type { Stream } from "node:stream";
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import type { Kernel } from "./kernel.ts";
import { IS_OVER, IS_WAITING, PID, THREAD } from "./spawner-thread.ts";
import { buildFilter } from "./system-calls.ts";

const SPAWN_TIMEOUT_MS = 30_000;
const RING = new BigUint64Array([1n]);

export type StdioEntry = "pipe" | "ignore" | "inherit" | number | Stream;

export interface StartOptions {
  cwd: string;
  env: Record<string, string>;
  detached: boolean;
  stdio: StdioEntry[];
}

/** The part of a `ChildProcess` that a traced child has too. */
export interface Started {
  readonly pid?: number | undefined;
  readonly stdio: readonly (Stream | null | undefined)[];
  once(event: "exit", listener: (code: number | null, signal: NodeJS.Signals | null) => void): unknown;
  ref(): void;
  unref(): void;
}

type News = { notice: Uint8Array } | { tag: number; status: number };

export class Spawner {
  /** The descriptor on which the stopped calls of all traced children come. */
  listener = -1;
  readonly #kernel: Kernel;
  readonly #shared = new Int32Array(new SharedArrayBuffer(12));
  readonly #bell: number;
  readonly #children = new Map<number, EventEmitter>();
  /** The children that keep the host alive. */
  readonly #referenced = new Set<number>();
  readonly #port: MessagePort;
  readonly #threadsPort: MessagePort;

  /** After `onNotice`, the listener is the caller's to read, until it calls `wait`. */
  constructor(kernel: Kernel, onNotice: (notice: Buffer) => void) {
    this.#kernel = kernel;
    this.#bell = kernel.bell();
    ({ port1: this.#port, port2: this.#threadsPort } = new MessageChannel());
    this.#port.on("message", (news: News) => {
      if ("notice" in news) return onNotice(Buffer.from(news.notice.buffer));
      this.#children.get(news.tag)?.emit("exit", ...exitOf(news.status));
      this.#children.delete(news.tag);
      this.#refer(news.tag, false);
    });
    this.#port.unref();
  }

  async open(): Promise<void> {
    // Node makes its pool of threads at the first use, and they would inherit the filter from the thread that does so.
    await access("/");
    const [port, { koffiPath }] = [this.#threadsPort, this.#kernel];
    const workerData = { koffiPath, filter: buildFilter(), bell: this.#bell, shared: this.#shared, port };
    const options = { eval: true, env: {}, execArgv: [], trackUnmanagedFds: false, workerData, transferList: [port] };
    const thread = new Worker(THREAD, options);
    const [listener] = (await once(thread, "message")) as [number];
    thread.unref();
    if (listener === -16) throw new Error("another program already listens to this one's system calls");
    if (listener < 0) throw new Error(`Linux refused a seccomp listener (error ${-listener})`);
    this.listener = listener;
    // A process cannot exit before its threads have.
    process.once("exit", () => this.#tell(IS_OVER));
    this.wait();
  }

  wait(): void {
    this.#tell(IS_WAITING);
  }

  /** As with Node's own `spawn`, the result has no `pid` if the program could not be started. */
  start(file: string, args: readonly string[], options: StartOptions, tag: number): Started {
    const [own, lent]: [(Socket | null)[], number[]] = [[], []];
    try {
      const stdio = options.stdio.map((entry, index) => {
        own[index] = null;
        if (entry === "ignore")
          return index > 2 ? entry : lent[lent.push(openSync("/dev/null", index ? "r+" : "r")) - 1];
        if (entry !== "pipe") return entry === "inherit" ? index : descriptorOf(entry);
        const [near, far] = this.#kernel.socketPair();
        own[index] = new Socket({ fd: near, readable: index > 0, writable: true });
        lent.push(far);
        return far;
      });
      Atomics.store(this.#shared, PID, 0);
      this.#port.postMessage({ file, args, options: { ...options, stdio }, tag });
      this.#tell();
      Atomics.wait(this.#shared, PID, 0, SPAWN_TIMEOUT_MS);
    } catch {
      Atomics.store(this.#shared, PID, -1);
    } finally {
      for (const fd of lent) closeSync(fd);
    }
    const pid = Atomics.load(this.#shared, PID);
    const child = Object.assign(new EventEmitter(), {
      pid: pid > 0 ? pid : undefined,
      stdio: own,
      ref: () => this.#refer(tag, this.#children.has(tag)),
      unref: () => this.#refer(tag, false),
    });
    if (pid > 0) this.#children.set(tag, child);
    else for (const pipe of own) pipe?.destroy();
    child.ref();
    return child.once("exit", () => {
      own[0]?.destroy();
      // Output that no one reads is dropped, as Node does, so that its pipe closes.
      for (const pipe of own) if (pipe?.readable && pipe.listenerCount("readable") === 0) pipe.resume();
    });
  }

  #tell(flag?: number): void {
    if (flag !== undefined) Atomics.store(this.#shared, flag, 1);
    writeSync(this.#bell, RING);
  }

  #refer(tag: number, isReferenced: boolean): void {
    this.#referenced[isReferenced ? "add" : "delete"](tag);
    this.#port[this.#referenced.size > 0 ? "ref" : "unref"]();
  }
}

/** A signal that Node has no name for gives the code that a shell would. */
function exitOf(status: number): [code: number | null, signal: string | null] {
  const number = status & 127;
  if (number === 0) return [status >> 8, null];
  const [name] = Object.entries(constants.signals).find(([, value]) => value === number) ?? [];
  return name ? [null, name] : [128 + number, null];
}

function descriptorOf(entry: number | Stream): number | undefined {
  if (typeof entry === "number") return entry;
  const { fd, _handle: handle } = entry as { fd?: number; _handle?: { fd?: number } };
  return fd ?? handle?.fd;
}
