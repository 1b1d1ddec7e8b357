import { spawn } from "node:child_process";
import { constants } from "node:os";
import type { Duplex, Readable, Writable } from "node:stream";
import { attempt, messageOf } from "@fairlead/internals";
import { SandboxError } from "./errors.ts";
import { findIsolatedProgram } from "./isolated-program.ts";
import { requireTracer } from "./trace/probe.ts";
import type { Started, StartOptions, StdioEntry } from "./trace/spawner.ts";
import type { Tracing } from "./trace/tracer.ts";
import type { Pipe, Watchdog } from "./watchdog.ts";

const DEFAULT_GRACE_MS = 2000;
const STARTUP_POLL_MS = 2;
const HIGHEST_SHELL_DESCRIPTOR = 9;

export interface ChildExit {
  code: number | null;
  /** Under isolation, death by a signal that did not come from this handle shows as `code` 128 + its number. */
  signal: NodeJS.Signals | null;
}

export interface StopOptions {
  /** The wait after closing stdin, and again after SIGTERM. Default 2 s. */
  graceMs?: number;
}

export interface Child extends AsyncDisposable {
  /** The process that the host spawned: bubblewrap, under isolation. Killing it ends the whole tree. */
  readonly pid: number;
  /** These three throw if the descriptor is not a pipe. */
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The host's end of a descriptor that was opened as "pipe", such as 3. It carries both directions. */
  pipe(descriptor: number): Duplex;
  /** Never rejects, and does not wait for the pipes, which may still hold output. */
  readonly exited: Promise<ChildExit>;
  /** Signals the program itself, also under isolation. SIGKILL goes to the whole tree. */
  kill(signal?: NodeJS.Signals): void;
  /** Closes stdin, then sends SIGTERM, then SIGKILL, for as long as the child lives. */
  stop(options?: StopOptions): Promise<ChildExit>;
  /** Whether the child and its pipes keep the host alive. */
  ref(): void;
  unref(): void;
}

export interface Launch {
  argv: readonly [string, ...string[]];
  cwd: string;
  env: Record<string, string>;
  stdio: readonly StdioEntry[] | undefined;
  isolated: boolean;
  watchdog: Watchdog;
  tracing: Tracing | undefined;
  /** Runs before `exited` resolves. */
  afterExit?: (() => Promise<void>) | undefined;
}

export function launchChild(launch: Launch): Child {
  const { pid, spawned } = spawnWatched(launch);
  const sent = new Set<NodeJS.Signals>();
  let hasExited = false;
  for (const stream of spawned.stdio) stream?.on("error", () => {}); // A dead peer shows in `exited`.

  const exited = new Promise<ChildExit>((resolve) => {
    spawned.once("exit", (code, signal) => {
      hasExited = true;
      attempt(() => process.kill(-pid, "SIGKILL"));
      launch.watchdog.forget(pid);
      const relayed = launch.isolated && [...sent].find((name) => code === 128 + constants.signals[name]);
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
    const program = launch.isolated ? findIsolatedProgram(pid) : pid;
    if (program === undefined) return void setTimeout(send, STARTUP_POLL_MS, signal, scope).unref();
    const reachedGroup = scope === "group" && attempt(() => process.kill(-program, signal));
    if (!reachedGroup) attempt(() => process.kill(program, signal));
  }

  async function stop({ graceMs = DEFAULT_GRACE_MS }: StopOptions = {}): Promise<ChildExit> {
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

  function pipe(descriptor: number): Duplex {
    const stream = spawned.stdio[descriptor];
    if (stream) return stream as Duplex;
    throw new SandboxError(
      "invalid_option",
      `Descriptor ${descriptor} is not a pipe. Set stdio[${descriptor}] to "pipe"`,
    );
  }

  function setReference(method: "ref" | "unref"): void {
    spawned[method]();
    for (const stream of spawned.stdio) if (stream && !(stream as Duplex).destroyed) (stream as Pipe)[method]?.();
  }

  return {
    pid,
    get stdin() {
      return pipe(0);
    },
    get stdout() {
      return pipe(1);
    },
    get stderr() {
      return pipe(2);
    },
    pipe,
    exited,
    kill: (signal = "SIGTERM") => send(signal, "program"),
    stop,
    ref: () => setReference("ref"),
    unref: () => setReference("unref"),
    async [Symbol.asyncDispose]() {
      await stop();
    },
  };
}

/**
 * Starts the child as the leader of a new session. A shell gives the watchdog its pid and then becomes the program,
 * so there is no instant at which the host's death would leave it behind. Where a shell cannot (it drops variables with
 * unusual names, and knows ten descriptors), the host gives the pid just after the spawn.
 */
function spawnWatched(launch: Launch): { pid: number; spawned: Started & { settled?(): Promise<void> } } {
  const { argv, cwd, env, stdio: given = [], watchdog, tracing } = launch;
  const stdio = Array.from({ length: Math.max(3, given.length) }, (_, index) => given[index] ?? "pipe");
  const fd = stdio.length;
  const announcesItself =
    fd <= HIGHEST_SHELL_DESCRIPTOR &&
    watchdog.pipe.writable &&
    Object.keys(env).every((name) => /^[A-Za-z_]\w*$/.test(name));
  const announce = `trap '' PIPE; echo + $$ >&${fd}; trap - PIPE; exec "$@" ${fd}>&-`;
  const options = { cwd, env, detached: true };
  const tracer = tracing && requireTracer();
  const start = (file: string, args: readonly string[], own: StartOptions): Started =>
    tracer ? tracer.start(file, args, own, tracing) : spawn(file, args, own).on("error", () => {});
  let spawned: Started;
  try {
    spawned = announcesItself
      ? start("/bin/sh", ["-c", announce, "sh", ...argv], { ...options, stdio: [...stdio, watchdog.pipe] })
      : start(argv[0], argv.slice(1), { ...options, stdio });
  } catch (cause) {
    throw new SandboxError("spawn_failed", `Could not start ${argv[0]}: ${messageOf(cause)}`, { cause });
  }
  if (spawned.pid === undefined) {
    throw new SandboxError(
      "spawn_failed",
      `Could not start ${argv[0]}. Check access to ${cwd}, and the limits on processes and open files`,
    );
  }
  if (!announcesItself) watchdog.watch(spawned.pid);
  return { pid: spawned.pid, spawned };
}
