import { copyJson, isSameJson } from "@fairlead/internals";
import type { TranscriptChange } from "../protocol/frames.ts";

/** Works out what the host has not been told of a transcript. An agent may copy its entries, or change them in place. */
export class Checkpoints {
  readonly #known: unknown[];
  /** The entries as they were last given. One that is frozen, and is given again, needs no comparing. */
  #given: readonly unknown[] = [];

  constructor(restored: readonly unknown[]) {
    this.#known = restored.map(copyJson);
  }

  /** `isEmpty` if nothing changed since the last call. */
  advance(transcript: readonly unknown[]): { change: TranscriptChange; isEmpty: boolean } {
    const known = this.#known;
    const isSame = (entry: unknown, at: number): boolean =>
      at < known.length && ((entry === this.#given[at] && Object.isFrozen(entry)) || isSameJson(known[at], entry));
    let keep = 0;
    while (keep < transcript.length && isSame(transcript[keep], keep)) keep++;
    this.#given = [...transcript];
    const append = transcript.slice(keep);
    const isEmpty = keep === known.length && append.length === 0;
    known.length = keep;
    for (const entry of append) known.push(copyJson(entry));
    return { change: { keep, append }, isEmpty };
  }
}
