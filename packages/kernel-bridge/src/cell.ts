import { StringDecoder } from "node:string_decoder";
import { ClippedOutput } from "./clipped-output.ts";
import type { KernelLimits } from "./limits.ts";

/** A map from MIME type to data. Binary data is base64, and JSON is its text. */
export type Display = Record<string, string>;

export type CellEvent =
  | { type: "stdout" | "stderr"; text: string }
  | { type: "display"; data: Display }
  | { type: "tool_progress"; tool: string; text: string };

export interface CellResult {
  ok: boolean;
  status: "ok" | "error" | "aborted" | "timeout" | "crashed";
  /**
   * What became of the shell's variables. After "lost" the shell still works, but is empty. That may also tell of a
   * crash between the last cell and this one.
   */
  state: "kept" | "rolled_back" | "lost";
  /**
   * From Python, its threads, child processes and C code. What an earlier cell's thread pool or C code writes counts as
   * this cell's. Each line is written at once, so that a crash loses none. After 5,000 writes in one cell, an
   * unfinished line is buffered.
   */
  stdout: string;
  stderr: string;
  /** The last expression's value. Empty if there is none, or it is None. */
  repr: string;
  /** A traceback, or why the cell was stopped. Empty if `ok`. */
  error: string;
  /** Set if the cell was not run, because the checkpoint that it asked for could not be made. */
  checkpointFailed?: boolean;
  displays: Display[];
  /** What was printed between the last cell and this one, or by an earlier cell's threads, tasks and child processes. */
  background: string;
  dropped: { stdoutBytes: number; stderrBytes: number; displays: number };
  durationMs: number;
}

export type Outcome = Pick<CellResult, "status" | "state" | "repr" | "error" | "checkpointFailed">;

// So that a flood of tiny displays is bounded too.
const DISPLAY_OVERHEAD_BYTES = 256;

/** Gathers one cell's output, within the limits. */
export class CellOutput {
  readonly #started = performance.now();
  readonly #streams: Record<"stdout" | "stderr", ClippedOutput>;
  readonly #decoders: Partial<Record<"stdout" | "stderr", StringDecoder>> = {};
  readonly #displays: Display[] = [];
  readonly #emit: ((event: CellEvent) => void) | undefined;
  #displayRoom: number;
  #droppedDisplays = 0;

  constructor(limits: KernelLimits, emit?: (event: CellEvent) => void) {
    this.#streams = {
      stdout: new ClippedOutput(limits.maxOutputBytes),
      stderr: new ClippedOutput(limits.maxOutputBytes),
    };
    this.#displayRoom = limits.maxDisplayBytes;
    this.#emit = emit;
  }

  write(stream: "stdout" | "stderr", bytes: Buffer): void {
    this.#streams[stream].push(bytes);
    if (!this.#emit) return;
    const text = (this.#decoders[stream] ??= new StringDecoder()).write(bytes);
    if (text) this.#emit({ type: stream, text });
  }

  display(data: Display): void {
    this.#emit?.({ type: "display", data });
    let size = DISPLAY_OVERHEAD_BYTES;
    for (const [mime, content] of Object.entries(data)) size += mime.length + Buffer.byteLength(content);
    if (size > this.#displayRoom) {
      this.#droppedDisplays++;
      return;
    }
    this.#displayRoom -= size;
    this.#displays.push(data);
  }

  toResult(outcome: Outcome, background = ""): CellResult {
    const stdout = this.#streams.stdout.read();
    const stderr = this.#streams.stderr.read();
    return {
      ok: outcome.status === "ok",
      ...outcome,
      stdout: stdout.text,
      stderr: stderr.text,
      displays: this.#displays,
      background,
      dropped: { stdoutBytes: stdout.droppedBytes, stderrBytes: stderr.droppedBytes, displays: this.#droppedDisplays },
      durationMs: performance.now() - this.#started,
    };
  }
}
