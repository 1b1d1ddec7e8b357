import { notify } from "@fairlead/internals";
import { type CellEvent, CellOutput, type Outcome } from "./cell.ts";
import { clip } from "./clipped-output.ts";
import type { KernelLimits } from "./limits.ts";
import type { ExecOptions } from "./shell.ts";
import { type CallSetting, ToolCalls } from "./tool-calls.ts";
import type { EndFrame, ShellFrame } from "./wire.ts";

// A shell ignores an interrupt that comes before its cell has begun, and for a second after one that it took.
const INTERRUPT_AGAIN_MS = 50;
const INTERRUPTS_PER_GROUP_INTERRUPT = 20;
const MAX_BYTES_PER_CHAR = 6;

const AFTERMATH = {
  rolled_back:
    "The shell was rolled back: its variables are as they were before this cell. Files on disk are not. " +
    "Any child processes, threads, tasks and connections have ended.",
  lost: "The shell's state was lost: all variables and imports are gone.",
};

type Setting = Omit<CallSetting, "callTool" | "maxConcurrentCalls" | "onProgress"> & { limits: KernelLimits };

/** One cell, from its dispatch to its outcome: its output, its calls, and the steps from interrupt to kill. */
export class RunningCell {
  readonly id: number;
  readonly output: CellOutput;
  readonly calls: ToolCalls;
  readonly #setting: Setting;
  readonly #options: ExecOptions;
  readonly #ended = Promise.withResolvers<Outcome>();
  readonly #timers: NodeJS.Timeout[] = [];
  readonly #onAbort = (): void => this.stop("aborted", "The cell was aborted.");
  #stopped: { status: "aborted" | "timeout"; why: string } | undefined;
  #wasKilled = false;
  #memoryError: string | undefined;
  #hasEnded = false;

  constructor(id: number, setting: Setting, options: ExecOptions) {
    const { signal, timeoutMs, callTool, onEvent } = options;
    this.id = id;
    this.#setting = setting;
    this.#options = options;
    this.output = new CellOutput(setting.limits, onEvent && ((event) => this.#emit(event)));
    this.calls = new ToolCalls({
      ...setting,
      callTool,
      maxConcurrentCalls: setting.limits.maxConcurrentCalls,
      onProgress: (tool, text) => this.#emit({ type: "tool_progress", tool, text }),
    });
    signal?.addEventListener("abort", this.#onAbort);
    if (timeoutMs === undefined) return;
    this.#timers.push(setTimeout(() => this.stop("timeout", `The cell timed out after ${timeoutMs} ms.`), timeoutMs));
  }

  get outcome(): Promise<Outcome> {
    return this.#ended.promise;
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  stop(status: "aborted" | "timeout", why: string): void {
    if (this.#stopped || this.#hasEnded) return;
    this.#stopped = { status, why };
    const { connection, address: shell, limits } = this.#setting;
    let count = 0;
    const interrupt = (): void => {
      // As with Ctrl-C, the cell's child processes get it too, but not so often that they cannot clean up.
      const type = count++ % INTERRUPTS_PER_GROUP_INTERRUPT === 0 ? "interrupt_group" : "interrupt";
      connection.post({ type, shell });
    };
    const repeater = setInterval(interrupt, INTERRUPT_AGAIN_MS);
    const kill = (): void => {
      clearInterval(repeater);
      this.#wasKilled = true;
      connection.post({ type: "kill", shell });
    };
    this.#timers.push(repeater, setTimeout(kill, limits.abortGraceMs));
    interrupt();
    this.calls.end();
  }

  receive(frame: ShellFrame): void {
    if (frame.type === "display") this.output.display(frame.data);
    else if (frame.type === "cancel") this.calls.cancel(frame.id);
    else if (!("cell" in frame) || frame.cell !== this.id) return;
    else if (frame.type === "call") this.calls.start(frame);
    else if (frame.type === "out_of_memory") this.#memoryError = this.#clip(frame.error);
    // Once the kill is on its way, the process's end decides the outcome.
    else if (!this.#wasKilled) this.#done(frame);
  }

  /** The process is gone. A checkpoint that takes its place must get none of this cell's signals or replies. */
  processEnded(): void {
    this.#release();
  }

  crashed(cause: string, state: "rolled_back" | "lost"): void {
    const what =
      this.#memoryError ??
      (this.#wasKilled
        ? "It did not stop when interrupted, so it was killed."
        : `The Python process died (${cause}${cause === "SIGKILL" ? ", perhaps for lack of memory" : ""}).`);
    const status = this.#stopped?.status ?? (this.#memoryError === undefined ? "crashed" : "error");
    this.#settle({ status, state, repr: "", error: lines(this.#stopped?.why, what, AFTERMATH[state]) });
  }

  fail(error: unknown): void {
    this.#release();
    this.#hasEnded = true;
    this.#ended.reject(error);
  }

  #done(frame: EndFrame): void {
    const error = this.#clip(frame.error);
    const status = this.#stopped?.status ?? (error ? "error" : "ok");
    const note = this.#stopped && `${this.#stopped.why} The shell's state was kept.`;
    const outcome: Outcome = { status, state: "kept", repr: this.#clip(frame.repr), error: lines(error, note) };
    this.#settle(frame.type === "checkpoint_failed" ? { ...outcome, checkpointFailed: true } : outcome);
  }

  #settle(outcome: Outcome): void {
    this.#release();
    this.#hasEnded = true;
    this.#ended.resolve(outcome);
  }

  #release(): void {
    this.#options.signal?.removeEventListener("abort", this.#onAbort);
    for (const timer of this.#timers) clearTimeout(timer);
    this.calls.end();
  }

  #emit(event: CellEvent): void {
    if (!this.#hasEnded) notify(this.#options.onEvent, event);
  }

  /** The shell has shortened it already, unless a cell wrote the frame. */
  #clip(text = ""): string {
    const maxBytes = (this.#setting.limits.maxValueChars + 200) * MAX_BYTES_PER_CHAR;
    return text.length > maxBytes ? clip(text, maxBytes) : text;
  }
}

function lines(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n");
}
