import type { TranscriptChange } from "../protocol/frames.ts";

/** Works out what the host has not been told of a transcript yet. */
export class Checkpoints {
  #known: readonly unknown[];

  constructor(restored: readonly unknown[]) {
    this.#known = restored.slice();
  }

  /** `isEmpty` if nothing changed since the last call. */
  advance(transcript: readonly unknown[]): { change: TranscriptChange; isEmpty: boolean } {
    const known = this.#known;
    let keep = 0;
    while (keep < known.length && keep < transcript.length && known[keep] === transcript[keep]) keep++;
    this.#known = transcript.slice();
    return {
      change: { keep, append: transcript.slice(keep) },
      isEmpty: keep === known.length && keep === transcript.length,
    };
  }
}
