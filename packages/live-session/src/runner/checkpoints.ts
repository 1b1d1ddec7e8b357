import { copyJson, sharedLength } from "@fairlead/internals";
import type { TranscriptChange } from "../protocol/frames.ts";

/** Works out what the host has not been told of a transcript. An agent may copy its entries, or change them in place. */
export class Checkpoints {
  readonly #known: unknown[];

  constructor(restored: readonly unknown[]) {
    this.#known = restored.map(copyJson);
  }

  /** `isEmpty` if nothing changed since the last call. */
  advance(transcript: readonly unknown[]): { change: TranscriptChange; isEmpty: boolean } {
    const known = this.#known;
    const keep = sharedLength(known, transcript);
    const append = transcript.slice(keep);
    const isEmpty = keep === known.length && append.length === 0;
    known.length = keep;
    for (const entry of append) known.push(copyJson(entry));
    return { change: { keep, append }, isEmpty };
  }
}
