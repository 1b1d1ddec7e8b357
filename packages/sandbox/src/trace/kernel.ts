// The calls into Linux that Node lacks. They are made through koffi, whose library is prebuilt.
import { createRequire } from "node:module";
import type * as Koffi from "koffi";

/** A limit that Linux no longer uses, and that children inherit. Its value tags a process tree. */
export const TAG_LIMIT = 10;
/** Another such limit, on resident memory. A mark is added to a size that no program takes for a real limit. */
const [MARK_LIMIT, MARK_BASE] = [5, 2n ** 60n];
export const RECEIVE = 0xc0502100;
export const SEND = 0xc0182101;
const [ADD_DESCRIPTOR, SET_FLAGS] = [0x40182103, 0x40082104];
const [F_SETSIG, F_SETLEASE, F_RDLCK, SIGURG] = [10, 1024, 0, 23];
const [CLOSE_ON_EXEC, NON_BLOCKING] = [0o2000000, 0o4000];
const [IN_CLOSE_WRITE, IN_DONT_FOLLOW, EVENT_BYTES] = [8, 0x2000000, 16];
const PAGE_BYTES = 4096;

export interface Kernel {
  /** Where koffi is, for another thread or process. */
  koffiPath: string;
  /** Fills `notice` with the next stopped call. False if none comes within `waitMs`, or its process has died. */
  receive(listener: number, notice: Buffer, waitMs: number): boolean;
  /** Lets a stopped call go on. */
  release(listener: number, id: bigint): void;
  /** Ends a stopped call without making it. A negative `result` is an error's number. */
  finish(listener: number, id: bigint, result: number): void;
  /** Gives a stopped process a copy of a descriptor (5.9). Returns its number there, or else a negative one. */
  lend(listener: number, id: bigint, descriptor: number, flags: number): number;
  /** Lets the listener run on the core of the process that it has stopped, where Linux can (6.6). */
  wakeNearby(listener: number, isOn: boolean): void;
  /** Undefined if the process is gone, or is another user's. */
  tagOf(pid: number): number | undefined;
  markOf(pid: number): number | undefined;
  setMark(pid: number, mark: number): void;
  /** Another process's memory, up to the end of the page. The result is valid until the next call. */
  peek(pid: number, address: bigint): Buffer | undefined;
  /** Paths are byte strings. Undefined for what is no link. */
  readLink(path: string): string | undefined;
  /** Whether any process has this file open for writing, or mapped so. Undefined if Linux will not say. Close `fd` next. */
  hasWriter(fd: number): boolean | undefined;
  /** Gives a number for the file, which `closedFiles` gives each time that it is closed after being open for writing. */
  watchCloses(path: string): number;
  unwatch(watch: number): void;
  closedFiles(): number[];
  socketPair(): [number, number];
  /** A descriptor that becomes readable when it is written to. */
  bell(): number;
}

type Call = (...given: unknown[]) => number;

export function loadKernel(): Kernel {
  const require = createRequire(import.meta.url);
  const koffiPath = require.resolve("koffi");
  const koffi = require(koffiPath) as typeof Koffi;
  const libc = koffi.load(null);
  const declare = (signature: string): Call => libc.func(signature) as Call;
  const ioctl = declare("int ioctl(int, unsigned long, void *)");
  const ioctlWithValue = declare("int ioctl(int, unsigned long, long)");
  const ppoll = declare("int ppoll(void *, long, void *, void *)");
  const prlimit = declare("int prlimit(int, int, void *, void *)");
  const readMemory = declare("int process_vm_readv(int, void *, long, void *, long, long)");
  const readlink = declare("int readlink(void *, void *, long)");
  const fcntl = declare("int fcntl(int, int, long)");
  const socketpair = declare("int socketpair(int, int, int, void *)");
  const inotifyInit = declare("int inotify_init1(int)");
  const addWatch = declare("int inotify_add_watch(int, void *, int)");
  const removeWatch = declare("int inotify_rm_watch(int, int)");
  const read = declare("int read(int, void *, long)");
  const eventfd = declare("int eventfd(int, int)");

  const [page, name] = [Buffer.alloc(PAGE_BYTES), Buffer.alloc(3 * PAGE_BYTES)];
  const local = BigUint64Array.of(koffi.address(page), BigInt(PAGE_BYTES));
  const [remote, limit, timeout] = [new BigUint64Array(2), new BigUint64Array(2), new Int32Array(4)];
  const polled = new Int32Array(2);
  const reply = BigUint64Array.of(0n, 0n, 1n << 32n);
  let inotify = -1;
  const terminated = (path: string): Buffer => {
    name[name.write(path, 0, name.length - 1, "latin1")] = 0;
    return name;
  };
  const checked = (result: number): number => {
    if (result < 0) throw new Error(`no descriptor is left (error ${koffi.errno()})`);
    return result;
  };
  const send = (listener: number, answer: BigUint64Array): void => {
    while (ioctl(listener, SEND, answer) < 0 && koffi.errno() === koffi.os.errno.EINTR);
  };
  return {
    koffiPath,
    receive(listener, notice, waitMs) {
      [polled[0], polled[1], timeout[2]] = [listener, 1, waitMs * 1e6];
      return ppoll(polled, 1, timeout, null) > 0 && ioctl(listener, RECEIVE, notice.fill(0)) === 0;
    },
    release(listener, id) {
      reply[0] = id;
      send(listener, reply);
    },
    finish: (listener, id, result) =>
      send(
        listener,
        BigUint64Array.of(id, BigInt(Math.max(result, 0)), BigInt.asUintN(32, BigInt(Math.min(result, 0)))),
      ),
    lend: (listener, id, descriptor, flags) =>
      ioctl(
        listener,
        ADD_DESCRIPTOR,
        BigUint64Array.of(id, BigInt(descriptor) << 32n, BigInt(flags & CLOSE_ON_EXEC) << 32n),
      ),
    wakeNearby: (listener, isOn) => void ioctlWithValue(listener, SET_FLAGS, Number(isOn)),
    tagOf: (pid) => (prlimit(pid, TAG_LIMIT, null, limit) === 0 ? Number(limit[0]) : undefined),
    markOf(pid) {
      const mark = prlimit(pid, MARK_LIMIT, null, limit) === 0 ? Number((limit[0] ?? 0n) - MARK_BASE) : -1;
      return mark >= 0 && Number.isSafeInteger(mark) ? mark : undefined;
    },
    setMark(pid, mark) {
      if (prlimit(pid, MARK_LIMIT, null, limit) === 0)
        prlimit(pid, MARK_LIMIT, limit.fill(MARK_BASE + BigInt(mark), 0, 1), null);
    },
    peek(pid, address) {
      // arm64 programs may keep a tag in an address's top byte.
      remote[0] = BigInt.asUintN(56, address);
      remote[1] = BigInt(PAGE_BYTES) - BigInt.asUintN(12, address);
      const length = readMemory(pid, local, 1, remote, 1, 0);
      return length > 0 ? page.subarray(0, length) : undefined;
    },
    readLink(path) {
      const length = readlink(terminated(path), page, PAGE_BYTES);
      return length > 0 ? page.toString("latin1", 0, length) : undefined;
    },
    hasWriter(fd) {
      // A lease is refused while there is a writer. One who comes meanwhile raises a signal, and this one is ignored.
      fcntl(fd, F_SETSIG, SIGURG);
      return fcntl(fd, F_SETLEASE, F_RDLCK) < 0 && (koffi.errno() === koffi.os.errno.EAGAIN || undefined);
    },
    watchCloses(path) {
      if (inotify < 0) inotify = inotifyInit(CLOSE_ON_EXEC | NON_BLOCKING);
      return addWatch(inotify, terminated(path), IN_CLOSE_WRITE | IN_DONT_FOLLOW);
    },
    unwatch: (watch) => void removeWatch(inotify, watch),
    closedFiles() {
      const count = Math.max(0, read(inotify, page, PAGE_BYTES)) / EVENT_BYTES;
      const starts = Array.from({ length: count }, (_, index) => index * EVENT_BYTES);
      return starts.flatMap((at) => (page.readUInt32LE(at + 4) & IN_CLOSE_WRITE ? page.readInt32LE(at) : []));
    },
    socketPair() {
      const ends = new Int32Array(2);
      checked(socketpair(1, 1 | CLOSE_ON_EXEC, 0, ends));
      return [Number(ends[0]), Number(ends[1])];
    },
    bell: () => checked(eventfd(0, CLOSE_ON_EXEC)),
  };
}
