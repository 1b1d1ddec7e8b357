import { EventEmitter } from "node:events";
import { availableParallelism } from "node:os";
import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters as plain } from "node:util";
import { codeOf, FairSlots, MAX_TIMER_MS, settlesWithin } from "@fairlead/internals";
import type { WriteListener } from "@fairlead/tool-stream";
import type { Child, ChildExit } from "../child.ts";
import type { Sandbox } from "../sandbox.ts";
import { HeadAndTail } from "./head-and-tail.ts";
import type { OutputFile, SavedOutputs } from "./saved-output.ts";
import type { SeenFiles } from "./seen.ts";

const STOP_GRACE_MS = 1000;
const DRAIN_MS = 250;
const STARTS_PER_CORE = 4;
/** A start that takes longer is waiting, as for the package caches, and holds up no other. */
const MAX_START_MS = 500;
/** How far back in a job's unread output a wait looks for its text. */
const SEARCHED_CHARS = 1024 * 1024;
/**
 * How much earlier output is searched together with a new chunk: the longest `until` text, plus room for colour codes.
 */
const OVERLAP_CHARS = 4096;
// The command comes over descriptor 3, since an argument holds only 128 KiB. One pipe keeps stdout and stderr in order.
const BASH_SCRIPT = 'exec 2>&1; IFS= read -r -d "" -u 3 __command; exec 3<&-; eval "$__command"';
const SH_SCRIPT = 'exec 2>&1; __command=$(cat <&3); exec 3<&-; eval "$__command"';
// Models write `server &` out of habit, and the job should last as long as the server.
const JOB_ENDING = '; __status=$?; wait; exit "$__status"';

export interface CommandContext {
  sandbox: Sandbox;
  saved: SavedOutputs;
  seen: SeenFiles;
  maxOutputBytes: number;
}

export interface Wait {
  /** Ends the wait once the unread output contains this text, ignoring colour codes. */
  until?: string | undefined;
  ms: number;
  signal: AbortSignal;
  progress(this: void, text: string): void;
}

/** A shell command, in the foreground or as a job, with the output that the model has not read yet. */
export class Command {
  /** Set once the command has ended and all its output has come. */
  exit: ChildExit | undefined;
  /** Resolves when `exit` is set. */
  readonly ended: Promise<void>;
  /** Resolves once its shell runs, or has failed to. */
  readonly begun: Promise<unknown>;
  readonly #context: CommandContext;
  readonly #child: Child;
  readonly #isJob: boolean;
  readonly #events = new EventEmitter<{ text: [string]; end: [] }>().setMaxListeners(0);
  #unread: HeadAndTail;
  #unreadText = "";
  #explain: ((output: string) => string[]) | undefined;
  /** All output so far, until it is too long to show and moves to a file. */
  #early: Buffer[] | undefined = [];
  #earlyBytes = 0;
  #file: OutputFile | undefined;

  constructor(
    command: string,
    context: CommandContext,
    { isJob, onWrite }: { isJob: boolean; onWrite: WriteListener | undefined },
  ) {
    this.#context = context;
    this.#isJob = isJob;
    this.#unread = new HeadAndTail(context.maxOutputBytes);
    this.#explain = context.sandbox.watch();
    const child = startShell(context.sandbox, isJob ? JOB_ENDING : "", onWrite);
    if (!onWrite) context.seen.suspect(child.exited);
    this.#child = child;
    this.begun = new Promise((resolve) => child.pipe(3).end(command).resume().once("close", resolve));
    // A job ends with the host, and must not be what keeps it alive.
    if (isJob) child.unref();
    const decoder = new StringDecoder();
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk: Buffer) => {
        this.#keep(chunk);
        this.#show(decoder.write(chunk));
      });
    }
    this.ended = child.exited.then(async (exit) => {
      await Promise.all([drain(child.stdout), drain(child.stderr)]);
      child.pipe(3).destroy();
      this.#show(decoder.end());
      this.#file?.close();
      this.#early = undefined;
      this.exit = exit;
      this.#events.emit("end");
    });
  }

  wait({ until, ms, signal, progress }: Wait): Promise<"ended" | "found" | "timeout" | "aborted"> {
    const isIn = (output: string): boolean =>
      until !== undefined && (output.includes(until) || (output.includes("\x1b") && plain(output).includes(until)));
    if (isIn(this.#unreadText)) return Promise.resolve("found");
    if (this.exit) return Promise.resolve("ended");
    if (signal.aborted) return Promise.resolve("aborted");
    return new Promise((resolve) => {
      let overlap = this.#unreadText.slice(-OVERLAP_CHARS);
      const finish = (outcome: Parameters<typeof resolve>[0]): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", onAbort);
        this.#events.off("text", onText).off("end", onEnd);
        resolve(outcome);
      };
      const onText = (text: string): void => {
        progress(text);
        if (until === undefined) return;
        if (isIn(overlap + text)) finish("found");
        overlap = (overlap + text).slice(-OVERLAP_CHARS);
      };
      const onEnd = (): void => finish("ended");
      const onAbort = (): void => finish("aborted");
      const timer = setTimeout(finish, Math.min(ms, MAX_TIMER_MS), "timeout");
      signal.addEventListener("abort", onAbort);
      this.#events.on("text", onText).on("end", onEnd);
    });
  }

  async stop(progress: Wait["progress"]): Promise<void> {
    this.#events.on("text", progress);
    await Promise.all([this.exit ?? this.#child.stop({ graceMs: STOP_GRACE_MS }), this.ended]);
    this.#events.off("text", progress);
  }

  /** The output since the last call, with remarks on what the sandbox blocked meanwhile. */
  read(): { text: string; remarks: string[] } {
    const text = this.#unread.toString(this.#file && `; ${this.#file.describe()}`);
    const remarks = this.#explain?.(text) ?? [];
    this.#unread = new HeadAndTail(this.#context.maxOutputBytes);
    this.#unreadText = "";
    this.#explain = this.exit ? undefined : this.#context.sandbox.watch();
    return { text, remarks };
  }

  #keep(chunk: Buffer): void {
    this.#unread.push(chunk);
    if (!this.#early) return this.#file?.append(chunk);
    this.#early.push(chunk);
    this.#earlyBytes += chunk.length;
    if (this.#earlyBytes <= this.#context.maxOutputBytes) return;
    this.#file = this.#context.saved.create();
    this.#file?.append(Buffer.concat(this.#early));
    this.#early = undefined;
  }

  #show(text: string): void {
    if (!text) return;
    if (this.#isJob) this.#unreadText += text;
    if (this.#unreadText.length > 2 * SEARCHED_CHARS) this.#unreadText = this.#unreadText.slice(-SEARCHED_CHARS);
    this.#events.emit("text", text);
  }
}

/** A sandbox's start is all CPU work, and hundreds at once would slow each other and the host. */
const starting = new FairSlots(STARTS_PER_CORE * availableParallelism());

/** Waits until few other commands of this process are starting. */
export async function startInTurn(start: () => Command, signal: AbortSignal): Promise<Command> {
  await starting.acquire("", signal);
  let command: Command | undefined;
  try {
    signal.throwIfAborted();
    return (command = start());
  } finally {
    void settlesWithin(command?.begun ?? Promise.resolve(), MAX_START_MS).then(() => starting.release());
  }
}

export function describeExit({ code, signal }: ChildExit): string {
  return signal ? `Ended by ${signal}` : `Exit code ${code}`;
}

function startShell(sandbox: Sandbox, ending: string, onWrite: WriteListener | undefined): Child {
  const options = {
    onWrite,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    env: { TERM: "dumb", PAGER: "cat", GIT_TERMINAL_PROMPT: "0", PYTHONUNBUFFERED: "1" },
  } as const;
  try {
    return sandbox.spawn("bash", ["-c", BASH_SCRIPT + ending, "bash"], options);
  } catch (error) {
    if (codeOf(error) !== "program_not_found") throw error;
    return sandbox.spawn("/bin/sh", ["-c", SH_SCRIPT + ending], options);
  }
}

/** Without isolation, a process that left the group may hold the pipe for ever. */
function drain(stream: Readable): Promise<void> {
  return new Promise((resolve) => {
    if (stream.closed) return resolve();
    // `setImmediate` lets a host whose event loop was stalled first read the output that is waiting.
    const timer = setTimeout(() => setImmediate(() => stream.destroy()), DRAIN_MS);
    stream.once("close", () => {
      clearTimeout(timer);
      resolve();
    });
  });
}
