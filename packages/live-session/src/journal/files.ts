// What a journal says of the session's workspace.
import type { Step } from "@fairlead/snapshots";
import type { OwnStep, RecordOf } from "./records.ts";

/** The writer of a step that takes a change back. The model does not know of it. */
export const USER = "user";
const MAX_RECEIPTS = 64;
const MAX_STEPS = 2000;

export class FilesState {
  lastSnapshot: string | undefined;
  revision: string | undefined;
  /** The writers that are at work, and do not report their writes. */
  suspects: readonly string[] = [];
  receipts: string[] = [];
  /** The session's latest steps, and the number of all. */
  readonly steps: OwnStep[] = [];
  stepCount = 0;
  /** What a rewind has yet to do to the files, as far as the journal knows. */
  unfinished: Step | undefined;

  applyLook(record: RecordOf<"snapshot">): void {
    for (const step of record.steps ?? []) {
      this.stepCount++;
      if (this.steps.push(step) > MAX_STEPS) this.steps.shift();
    }
    this.receipts = [...this.receipts, ...(record.receipts ?? [])].slice(-MAX_RECEIPTS);
    Object.assign(this, { lastSnapshot: record.id, revision: record.revision, suspects: record.suspects ?? [] });
    this.unfinished = undefined;
  }

  applyRewind({ snapshot, steps }: RecordOf<"rewound">): void {
    this.lastSnapshot = snapshot ?? this.lastSnapshot;
    this.unfinished = steps?.[0];
  }
}

/** Adds a step. One between two snapshots is joined to the one before it, if it begins where that ends. */
export function addStep(steps: Step[], { from, to, edits, isBack }: Step): void {
  const last = steps.at(-1);
  if (edits !== undefined) steps.push({ from, to, edits, ...(isBack && { isBack }) });
  else if (last?.to === from && last.edits === undefined) last.to = to;
  else steps.push({ from, to });
}

export function backwards({ from, to, edits, isBack }: Step): Step {
  return { from: to, to: from, edits, isBack: isBack ? undefined : true };
}
