// The program of the thread that has the seccomp filter. It starts each traced child and waits for its end. It also waits
// for the first stopped call after a quiet time, which Node's event loop cannot.
// It must write no file: that would stop it until the host's thread answers, which may be waiting for it.
import { RECEIVE, TAG_LIMIT } from "./kernel.ts";
import { NOTICE_BYTES } from "./notice.ts";

/** The places in the memory that the two threads share. */
export const [PID, IS_WAITING, IS_OVER] = [0, 1, 2];

// Node's own spawn forks, which stops a host of 1 GB for 20 ms. posix_spawn copies no memory.
const SPAWN = `
const init = libc.func("int posix_spawn_file_actions_init(void *)");
const destroy = libc.func("int posix_spawn_file_actions_destroy(void *)");
const addChdir = libc.func("int posix_spawn_file_actions_addchdir_np(void *, str)");
const addDup = libc.func("int posix_spawn_file_actions_adddup2(void *, int, int)");
const setFlags = libc.func("int posix_spawnattr_setflags(void *, short)");
const posixSpawn = libc.func("int posix_spawn(void *, str, void *, void *, str *, str *)");
const fcntl = libc.func("int fcntl(int, int, long)");
const [F_DUPFD_CLOEXEC, FIONBIO, ENOEXEC, RESET_SIGNALS, NEW_SESSION] = [1030, 0x5421, 8, 4 | 8, 128];
const [actions, attributes] = [Buffer.alloc(512), Buffer.alloc(512)];
libc.func("int posix_spawnattr_init(void *)")(attributes);
libc.func("int posix_spawnattr_setsigdefault(void *, void *)")(attributes, Buffer.alloc(128, 255));

function spawn(file, args, { cwd, env, detached, stdio }) {
  const variables = Object.entries(env).map((pair) => pair.join("="));
  if ([file, cwd, ...args, ...variables].some((text) => text.includes("\\0"))) return -1;
  // These lie above the child's own numbers, so that putting one in place overwrites no other.
  const copies = stdio.map((fd) => (fd === "ignore" ? undefined : fcntl(fd, F_DUPFD_CLOEXEC, stdio.length)));
  init(actions);
  try {
    for (const [index, copy] of copies.entries()) {
      if (copy !== undefined && addDup(actions, copy, index) !== 0) return -1;
      if (index <= 2) ioctl(copy, FIONBIO, Int32Array.of(0));
    }
    if (addChdir(actions, cwd) !== 0 || setFlags(attributes, RESET_SIGNALS | (detached ? NEW_SESSION : 0)) !== 0) return -1;
    const pid = Int32Array.of(-1);
    const run = (argv) => posixSpawn(pid, argv[0], actions, attributes, [...argv, null], [...variables, null]);
    const error = run([file, ...args]);
    return (error === ENOEXEC ? run(["/bin/sh", file, ...args]) : error) === 0 ? pid[0] : -1;
  } finally {
    destroy(actions);
    for (const copy of copies) if (copy >= 0) closeSync(copy);
  }
}`;

export const THREAD = `
const { parentPort, receiveMessageOnPort, workerData } = require("node:worker_threads");
const { koffiPath, filter, bell, shared, port } = workerData;
const koffi = require(koffiPath), libc = koffi.load(null), { closeSync, readSync } = require("node:fs");
const syscall = libc.func("int syscall(long, long, long, void *)"), poll = libc.func("int poll(void *, long, int)");
const ioctl = libc.func("int ioctl(int, unsigned long, void *)"), waitpid = libc.func("int waitpid(int, void *, int)");
const prlimit = libc.func("int prlimit(int, int, void *, void *)");
${SPAWN}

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

const children = new Set();
function start({ file, args, options, tag }) {
  const before = new BigUint64Array(2);
  prlimit(0, ${TAG_LIMIT}, null, before);
  prlimit(0, ${TAG_LIMIT}, BigUint64Array.of(BigInt(tag), before[1]), null);
  try {
    const pid = spawn(file, args, options);
    if (pid > 0) children.add({ pid, tag, exit: syscall(434, pid, 0, null) }); // pidfd_open
    return pid;
  } catch { return -1; } finally { prlimit(0, ${TAG_LIMIT}, before, null); }
}
function reap(child) {
  const status = Int32Array.of(255 << 8);
  if (waitpid(child.pid, status, 1) === 0) return; // WNOHANG
  children.delete(child);
  if (child.exit >= 0) closeSync(child.exit);
  port.postMessage({ tag: child.tag, status: status[0] });
}
while (listener >= 0 && !Atomics.load(shared, ${IS_OVER})) {
  const watched = [...children];
  const fds = [bell, Atomics.load(shared, ${IS_WAITING}) ? listener : -1, ...watched.map(({ exit }) => exit)];
  const polled = Int32Array.from(fds.flatMap((fd) => [fd, 1]));
  poll(polled, fds.length, 1000);
  const [hasRung, hasNotice, ...ended] = fds.map((_, index) => polled[2 * index + 1] >> 16);
  const notice = new Uint8Array(${NOTICE_BYTES});
  if (hasNotice && ioctl(listener, ${RECEIVE}, notice) === 0) {
    Atomics.store(shared, ${IS_WAITING}, 0);
    port.postMessage({ notice });
  }
  if (hasRung) readSync(bell, notice, 0, 8, null);
  for (let asked; (asked = receiveMessageOnPort(port)); Atomics.notify(shared, ${PID}))
    Atomics.store(shared, ${PID}, start(asked.message));
  watched.forEach((child, index) => (ended[index] || child.exit < 0) && reap(child));
}`;
