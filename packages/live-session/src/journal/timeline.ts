// Which runs, and which changes to the files, count at each point of a journal. A rewind does not erase what it takes
// back, so these form a tree, and a later rewind may go to any branch of it.
import type { Step } from "@fairlead/snapshots";
import type { JournalRecord } from "./records.ts";
import { addStep, mayChangeFiles, type SessionState } from "./state.ts";

/** A change that the session made to the files. Without `step`, no snapshot shows it. */
interface Change {
  step: Step | undefined;
  isAfterCrash?: boolean;
  before: Change | undefined;
}

interface Run {
  /** The `seq` of the last record before it. */
  after: number;
  /** Of its first message. */
  messageId: string;
  before: Run | undefined;
}

interface Moment {
  seq: number;
  change: Change | undefined;
  run: Run | undefined;
  snapshot: string | undefined;
  revision: string | undefined;
}

export interface Route {
  steps: Step[];
  /** False if the route passes a tool call that ran without snapshots. */
  isCovered: boolean;
  /** It takes back changes that were found after a crash. */
  isPastCrash: boolean;
}

export class Timeline {
  readonly snapshotIds = new Set<string>();
  readonly #beginning: Moment = { seq: 0, change: undefined, run: undefined, snapshot: undefined, revision: undefined };
  readonly #moments: Moment[] = [this.#beginning];

  /** `state` is as it was just before the record. */
  readonly apply = (record: JournalRecord, seq: number, state: SessionState): void => {
    const now = this.at(Number.POSITIVE_INFINITY);
    const add = (fields: Partial<Moment>): void => void this.#moments.push({ ...now, ...fields, seq });
    switch (record.type) {
      case "user_message":
        return state.isRunning
          ? undefined
          : add({ run: { after: seq - 1, messageId: record.messageId, before: now.run } });
      case "result": {
        // A steer that missed its run starts the next one.
        const next = state.messages[state.messagesThrough(record.messageId).length];
        return next && add({ run: { after: seq, messageId: next.id, before: now.run } });
      }
      case "tool_result": {
        const effect = state.run.effects.get(record.callId);
        const hasActed = effect?.kind === "tool" && effect.call && mayChangeFiles(effect.call);
        if (!hasActed || record.outcome === "not_run" || (state.opened?.hasSnapshots && !state.run.isUncovered)) return;
        return add({ change: { step: undefined, before: now.change } });
      }
      case "snapshot": {
        const { id: to, isOwn, revision } = record;
        const from = state.lastSnapshot;
        this.snapshotIds.add(to);
        // If nothing was changed before the first snapshot, it stands for all earlier points.
        if (from === undefined && !now.change)
          for (const moment of this.#moments) if (!moment.change) Object.assign(moment, { snapshot: to, revision });
        if (isOwn && from !== undefined)
          return add({
            snapshot: to,
            revision,
            change: { step: { from, to }, isAfterCrash: record.isAfterCrash && from !== to, before: now.change },
          });
        if (state.run.hasSnapshot || !state.isRunning) return add({ snapshot: to, revision: revision ?? now.revision });
        // A run's first snapshot may be journalled late, though before any tool runs, so it stands for the run's start.
        return void Object.assign(now, { snapshot: to, revision });
      }
      case "rewound": {
        const then = this.at(record.to);
        const { snapshot = now.snapshot } = record;
        if (snapshot !== undefined) this.snapshotIds.add(snapshot);
        return add({ ...(!record.keepsFiles && then), run: then.run, snapshot });
      }
      case "forked":
        return add({ snapshot: record.snapshot });
      default:
    }
  };

  /** Just after the record with this `seq`. */
  at(seq: number): Moment {
    return this.#moments.findLast((moment) => moment.seq <= seq) ?? this.#beginning;
  }

  /** The revision, such as git's `HEAD`, on which the session went on from there. */
  revisionAfter(seq: number): string | undefined {
    return (this.#moments.find(({ run }) => run?.after === seq) ?? this.at(seq)).revision;
  }

  /** The steps that take the session's own changes from how they stood at one point to how they stood at another. */
  route(fromSeq: number, toSeq: number): Route {
    const [here, there] = [lineOf(this.at(fromSeq).change), lineOf(this.at(toSeq).change)];
    let shared = 0;
    while (shared < here.length && here[shared] === there[shared]) shared++;
    const back = here.slice(shared).map(({ step }) => step && { from: step.to, to: step.from });
    const all = [...back.reverse(), ...there.slice(shared).map(({ step }) => step)];
    const steps: Step[] = [];
    for (const step of all) if (step) addStep(steps, step);
    const isPastCrash = here.slice(shared).some(({ isAfterCrash }) => isAfterCrash);
    return { steps, isCovered: !all.includes(undefined), isPastCrash };
  }
}

/** Oldest first. */
function lineOf(newest: Change | undefined): Change[] {
  const line: Change[] = [];
  for (let change = newest; change; change = change.before) line.push(change);
  return line.reverse();
}
