import type { Duplex, Readable, Writable } from "node:stream";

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
  /**
   * These three throw if the descriptor is not a pipe. Start reading in the tick of the spawn, since Node discards
   * unread output at exit.
   */
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The host's end of a descriptor that was opened as "pipe", such as 3. It carries both directions. */
  pipe(descriptor: number): Duplex;
  /** Never rejects, and does not wait for the pipes, which may still hold output. */
  readonly exited: Promise<ChildExit>;
  /** Signals the program itself, also under isolation. SIGKILL goes to the whole tree. */
  kill(signal?: NodeJS.Signals): void;
  /**
   * For a traced program that runs commands of its own. Whatever it starts from now on inherits this whole number for good,
   * also as a daemon, and its writes have it in their `origin`.
   */
  mark(mark: number): void;
  /** Closes stdin, then sends SIGTERM, then SIGKILL, for as long as the child lives. */
  stop(options?: StopOptions): Promise<ChildExit>;
  /** Whether the child and its pipes keep the host alive. */
  ref(): void;
  unref(): void;
}
