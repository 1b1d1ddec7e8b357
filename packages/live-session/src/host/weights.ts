import { jsonBytes } from "@fairlead/internals";
import type { ToolRequest, TranscriptChange } from "../protocol/frames.ts";
import { jsonFault } from "../protocol/json-fault.ts";

// A result holds both a submitted answer and a change, and must fit in one record of 64 MiB.
export const LARGEST_CHANGE_BYTES = 48 * 2 ** 20;
const LARGEST_CALL_BYTES = 8 * 2 ** 20;
/** An entry must still fit in a frame when it is given to the next runner. */
const DEEPEST_ENTRY = 500;

/** The bytes that a frame would add to the journal, or why it cannot be taken. */
export type Weight = number | { refusal: string };

/** Keeps the size of one runner's transcript. */
export class TranscriptScale {
  readonly #maxBytes: number;
  /** For each entry, the size of the transcript up to its end. */
  readonly #ends: number[] = [];

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Counts an entry that the runner is restored with, and gives its size. */
  addEntry(entry: unknown): number {
    const bytes = jsonBytes(entry);
    this.#ends.push((this.#ends.at(-1) ?? 0) + bytes);
    return bytes;
  }

  weigh({ keep, append }: TranscriptChange): Weight {
    const fault = jsonFault(append, DEEPEST_ENTRY);
    if (fault) return { refusal: `a checkpoint that holds ${fault}` };
    this.#ends.splice(keep);
    const bytes = append.reduce((sum: number, entry) => sum + this.addEntry(entry) + 1, 0);
    if (bytes > LARGEST_CHANGE_BYTES)
      return { refusal: `a checkpoint of ${bytes} bytes, over the limit of ${LARGEST_CHANGE_BYTES}` };
    if ((this.#ends.at(-1) ?? 0) > this.#maxBytes)
      return { refusal: `a transcript of over ${this.#maxBytes} bytes (maxTranscriptBytes)` };
    return bytes;
  }
}

export function weighCall(request: ToolRequest): Weight {
  const fault = jsonFault(request.arguments);
  if (fault) return { refusal: `a tool call that holds ${fault}` };
  const bytes = jsonBytes(request);
  if (bytes <= LARGEST_CALL_BYTES) return bytes;
  return { refusal: `a tool call of ${bytes} bytes, over the limit of ${LARGEST_CALL_BYTES}` };
}
