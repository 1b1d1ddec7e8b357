// A seccomp filter belongs to one thread, and children inherit it. So one thread of the host has the filter, and starts
// each traced child. It also waits for the first stopped call after a quiet time, which Node's event loop cannot.
import { EventEmitter, once } from "node:events";
import { closeSync, openSync, writeSync } from "node:fs";
import { access } from "node:fs/promises";
import { Socket } from "node:net";
import type { Stream } from "node:stream";
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import { type Kernel, RECEIVE, TAG_LIMIT } from "./kernel.ts";
import { NOTICE_BYTES } from "./notice.ts";
import { buildFilter } from "./system-calls.ts";

const SPAWN_TIMEOUT_MS = 30_000;
/** The places in the memory that the two threads share. */
const [PID, IS_WAITING, IS_OVER] = [0, 1, 2];
const RING = new BigUint64Array([1n]);

// This thread must write no file: that would stop it until the host's thread answers, which may be waiting for it.
const THREAD = `
const { parentPort, receiveMessageOnPort, workerData } = require("node:worker_threads");
const { koffiPath, filter, bell, shared, port } = workerData;
const koffi = require(koffiPath), libc = koffi.load(null), { spawn } = require("node:child_process");
const { closeSync, readSync } = require("node:fs");
const syscall = libc.func("int syscall(long, long, long, void *)"), poll = libc.func("int poll(void *, long, int)");
const ioctl = libc.func("int ioctl(int, unsigned long, void *)");
const prlimit = libc.func("int prlimit(int, int, void *, void *)");

const program = BigUint64Array.of(BigInt(filter.length / 8), koffi.address(filter));
const install = (flags) => syscall(process.arch === "x64" ? 317 : 277, 1, flags, program);
// A new listener, with no slowdown of speculation; and from Linux 5.19, with no signal to interrupt a stopped call.
const listen = () => { const fd = install(8 | 4 | 32); return fd < 0 && koffi.errno() === 22 ? install(8 | 4) : fd; };
let listener = listen();
if (listener < 0 && koffi.errno() === 13) {
  libc.func("int prctl(int, long, long, long, long)")(38, 1, 0, 0, 0); // All but root must give up new privileges.
  listener = listen();
}
parentPort.postMessage(listener < 0 ? -koffi.errno() : listener);

const exits = new Set();
function start({ file, args, options, tag }) {
  const before = new BigUint64Array(2);
  prlimit(0, ${TAG_LIMIT}, null, before);
  prlimit(0, ${TAG_LIMIT}, BigUint64Array.of(BigInt(tag), before[1]), null);
  try {
    const child = spawn(file, args, options).on("error", () => {});
    if (child.pid === undefined) return -1;
    const exit = syscall(434, child.pid, 0, null); // pidfd_open
    exits.add(exit);
    child.on("exit", (code, signal) => {
      if (exits.delete(exit) && exit >= 0) closeSync(exit);
      port.postMessage({ tag, code, signal });
    });
    return child.pid;
  } catch { return -1; } finally { prlimit(0, ${TAG_LIMIT}, before, null); }
}
(async () => {
  while (listener >= 0 && !Atomics.load(shared, ${IS_OVER})) {
    const fds = [bell, Atomics.load(shared, ${IS_WAITING}) ? listener : -1, ...exits];
    const polled = Int32Array.from(fds.flatMap((fd) => [fd, 1]));
    const hasWoken = poll(polled, fds.length, 1000) > 0;
    const [hasRung, hasNotice, ...ended] = fds.map((_, index) => polled[2 * index + 1] >> 16);
    const notice = new Uint8Array(${NOTICE_BYTES});
    if (hasNotice && ioctl(listener, ${RECEIVE}, notice) === 0) {
      Atomics.store(shared, ${IS_WAITING}, 0);
      port.postMessage({ notice });
    }
    if (hasRung) readSync(bell, notice, 0, 8, null);
    for (let asked; (asked = receiveMessageOnPort(port)); Atomics.notify(shared, ${PID}))
      Atomics.store(shared, ${PID}, start(asked.message));
    if (!hasWoken || ended.some(Boolean)) await new Promise(setImmediate);
  }
})();`;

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

type News = { notice: Uint8Array } | { tag: number; code: number | null; signal: NodeJS.Signals | null };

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
      this.#children.get(news.tag)?.emit("exit", news.code, news.signal);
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
    this.#kernel.wakeNearby(listener);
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
        if (entry === "ignore") return index > 2 ? entry : lent[lent.push(openSync("/dev/null", "r+")) - 1];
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

function descriptorOf(entry: number | Stream): number | undefined {
  if (typeof entry === "number") return entry;
  const { fd, _handle: handle } = entry as { fd?: number; _handle?: { fd?: number } };
  return fd ?? handle?.fd;
}
