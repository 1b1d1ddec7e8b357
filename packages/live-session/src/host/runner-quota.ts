import type { ToolRequest, TranscriptChange } from "../protocol/frames.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import type { Settings } from "./options.ts";
import type { RunControl } from "./run-control.ts";

// A result holds both a submitted answer and a change, and must fit in one record of 64 MiB.
export const LARGEST_CHANGE_BYTES = 48 * 2 ** 20;
const LARGEST_CALL_BYTES = 8 * 2 ** 20;
/** An entry must still fit in a frame when it is given to the next runner. */
const DEEPEST_ENTRY = 500;

/** Weighs what a runner would have journalled. Each method says why it cannot be taken, or else counts it. */
export class RunnerQuota {
  readonly #limits: Settings["limits"];
  /** For each transcript entry, the size of the transcript up to its end. */
  readonly #ends: number[] = [];

  constructor(limits: Settings["limits"]) {
    this.#limits = limits;
  }

  /** Counts an entry that the runner is restored with, and gives its size. */
  addEntry(entry: unknown): number {
    const bytes = jsonBytes(entry);
    this.#ends.push((this.#ends.at(-1) ?? 0) + bytes);
    return bytes;
  }

  refuseChange({ keep, append }: TranscriptChange, run: RunControl | undefined): string | undefined {
    const fault = jsonFault(append, DEEPEST_ENTRY);
    if (fault) return `a checkpoint that holds ${fault}`;
    this.#ends.splice(keep);
    const bytes = append.reduce((sum: number, entry) => sum + this.addEntry(entry) + 1, 0);
    if (bytes > LARGEST_CHANGE_BYTES)
      return `a checkpoint of ${bytes} bytes, over the limit of ${LARGEST_CHANGE_BYTES}`;
    const { maxTranscriptBytes } = this.#limits;
    if ((this.#ends.at(-1) ?? 0) > maxTranscriptBytes)
      return `a transcript of over ${maxTranscriptBytes} bytes (maxTranscriptBytes)`;
    return this.#charge(bytes, run);
  }

  refuseCall(request: ToolRequest, run: RunControl): string | undefined {
    const fault = jsonFault(request.arguments);
    if (fault) return `a tool call that holds ${fault}`;
    const bytes = jsonBytes(request);
    if (bytes > LARGEST_CALL_BYTES) return `a tool call of ${bytes} bytes, over the limit of ${LARGEST_CALL_BYTES}`;
    return this.#charge(bytes, run);
  }

  #charge(bytes: number, run: RunControl | undefined): string | undefined {
    const { maxRunnerBytes } = this.#limits;
    if (!run || (run.runnerBytes += bytes) <= maxRunnerBytes) return undefined;
    return `over ${maxRunnerBytes} bytes of checkpoints and tool calls in one run (maxRunnerBytes)`;
  }
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
