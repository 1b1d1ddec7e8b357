import { spawn } from "node:child_process";
import { constants } from "node:os";
import type { Duplex, Stream, Writable } from "node:stream";
import { attempt, messageOf } from "../thrown.ts";
import type { Pipe, Watchdog } from "./watchdog.ts";

const DEFAULT_GRACE_MS = 2000;
/** A terminal sends these to a whole job, whose leader may only be a launcher. */
const TERMINAL_SIGNALS = new Set(["SIGWINCH", "SIGSTOP", "SIGCONT"]);
const STARTUP_POLL_MS = 2;
const HIGHEST_SHELL_DESCRIPTOR = 9;

type StdioEntry = "pipe" | "ignore" | "inherit" | number | Stream;
type StartOptions = { cwd: string; env: Record<string, string>; detached: boolean; stdio: StdioEntry[] };

interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** The part of a `ChildProcess` that is used here. */
interface Started {
  readonly pid?: number | undefined;
  readonly stdio: readonly (Stream | null | undefined)[];
  once(event: "exit", listener: (code: number | null, signal: NodeJS.Signals | null) => void): unknown;
  /** The exit is reported only once this resolves. */
  settled?(): Promise<void>;
  ref(): void;
  unref(): void;
}

export interface GroupLaunch {
  argv: readonly [string, ...string[]];
  cwd: string;
  env: Record<string, string>;
  /** Default: three pipes. */
  stdio?: readonly StdioEntry[] | undefined;
  watchdog: Watchdog;
  /** In place of `spawn`. */
  start?: ((file: string, args: readonly string[], options: StartOptions) => Started) | undefined;
  /** If the leader only wraps the program: the program's pid, or undefined until it has started. */
  findProgram?: ((leader: number) => number | undefined) | undefined;
  /** Runs before `exited` resolves. */
  afterExit?: (() => Promise<void>) | undefined;
}

export interface ProcessGroup {
  pid: number;
  stdio: Started["stdio"];
  /** Never rejects, and does not wait for the pipes. */
  exited: Promise<Exit>;
  /** Signals the program itself. SIGKILL, SIGWINCH, SIGSTOP and SIGCONT go to the whole group. */
  kill(this: void, signal?: NodeJS.Signals): void;
  /** Closes stdin, then sends SIGTERM, then SIGKILL, each after `graceMs`. */
  stop(this: void, options?: { graceMs?: number }): Promise<Exit>;
  ref(this: void): void;
  unref(this: void): void;
}

/** A process group that ends with its leader, or with the host. */
export function startGroup(launch: GroupLaunch): ProcessGroup {
  const { pid, spawned } = spawnWatched(launch);
  const sent = new Set<NodeJS.Signals>();
  let hasExited = false;
  for (const stream of spawned.stdio) stream?.on("error", () => {}); // A dead peer shows in `exited`.

  const exited = new Promise<Exit>((resolve) => {
    spawned.once("exit", (code, signal) => {
      hasExited = true;
      attempt(() => process.kill(-pid, "SIGKILL"));
      launch.watchdog.forget(pid);
      const relayed = launch.findProgram && [...sent].find((name) => code === 128 + constants.signals[name]);
      const exit = relayed ? { code: null, signal: relayed } : { code, signal };
      const { afterExit } = launch;
      const ended = spawned.settled ? spawned.settled().then(afterExit) : afterExit?.();
      resolve(ended ? ended.then(() => exit) : exit);
    });
  });

  function send(signal: NodeJS.Signals, scope: "program" | "group"): void {
    if (hasExited) return;
    sent.add(signal);
    if (signal === "SIGKILL") return void attempt(() => process.kill(-pid, signal));
    const program = launch.findProgram ? launch.findProgram(pid) : pid;
    if (program === undefined) return void setTimeout(send, STARTUP_POLL_MS, signal, scope).unref();
    const reachedGroup = scope === "group" && attempt(() => process.kill(-program, signal));
    if (!reachedGroup) attempt(() => process.kill(program, signal));
  }

  async function stop({ graceMs = DEFAULT_GRACE_MS } = {}): Promise<Exit> {
    spawned.ref();
    const stdin = spawned.stdio[0] as Writable | null;
    const stdinMs = stdin ? graceMs : 0;
    stdin?.end();
    const timers = [
      setTimeout(send, stdinMs, "SIGTERM", "group"),
      setTimeout(send, stdinMs + graceMs, "SIGKILL", "group"),
    ];
    const exit = await exited;
    timers.forEach(clearTimeout);
    return exit;
  }

  function setReference(method: "ref" | "unref"): void {
    spawned[method]();
    for (const stream of spawned.stdio) if (stream && !(stream as Duplex).destroyed) (stream as Pipe)[method]?.();
  }

  return {
    pid,
    stdio: spawned.stdio,
    exited,
    kill: (signal = "SIGTERM") => send(signal, TERMINAL_SIGNALS.has(signal) ? "group" : "program"),
    stop,
    ref: () => setReference("ref"),
    unref: () => setReference("unref"),
  };
}

/**
 * Starts the child as the leader of a new session. A shell gives the watchdog its pid and then becomes the program,
 * so there is no instant at which the host's death would leave it behind. Where a shell cannot (it drops variables with
 * unusual names, and knows ten descriptors), the host gives the pid just after the spawn.
 */
function spawnWatched(launch: GroupLaunch): { pid: number; spawned: Started } {
  const { argv, cwd, env, stdio: given = [], watchdog } = launch;
  const stdio = Array.from({ length: Math.max(3, given.length) }, (_, index) => given[index] ?? "pipe");
  const fd = stdio.length;
  const announcesItself =
    fd <= HIGHEST_SHELL_DESCRIPTOR &&
    watchdog.pipe.writable &&
    Object.keys(env).every((name) => /^[A-Za-z_]\w*$/.test(name));
  const announce = `trap '' PIPE; echo + $$ >&${fd}; trap - PIPE; exec "$@" ${fd}>&-`;
  const options = { cwd, env, detached: true };
  const { start = (file, args, own) => spawn(file, args, own).on("error", () => {}) } = launch;
  let spawned: Started;
  try {
    spawned = announcesItself
      ? start("/bin/sh", ["-c", announce, "sh", ...argv], { ...options, stdio: [...stdio, watchdog.pipe] })
      : start(argv[0], argv.slice(1), { ...options, stdio });
  } catch (cause) {
    throw new Error(`Could not start ${argv[0]}: ${messageOf(cause)}`, { cause });
  }
  if (spawned.pid === undefined) {
    throw new Error(`Could not start ${argv[0]}. Check access to ${cwd}, and the limits on processes and open files`);
  }
  if (!announcesItself) watchdog.watch(spawned.pid);
  return { pid: spawned.pid, spawned };
}
