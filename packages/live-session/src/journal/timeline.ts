// Which runs, and which changes to the files, count at each point of a journal. A rewind does not erase what it takes
// back, so these form a tree, and a later rewind may go to any branch of it.
import type { Step } from "@fairlead/snapshots";
import { addStep, backwards } from "./files.ts";
import type { JournalRecord } from "./records.ts";
import { mayChangeFiles, type SessionState } from "./state.ts";

/** A change that the session made to the files. */
interface Change {
  /** `unknown`: nothing shows it. `unheard`: a call ran that does not report its writes, and snapshots may not show all. */
  step: Step | "unknown" | "unheard";
  isAfterCrash?: boolean;
  before: Change | undefined;
}

interface Run {
  /** The `seq` of the last record before it. */
  after: number;
  /** It carries on the task of the run before it. */
  isFollowUp: boolean | undefined;
  before: Run | undefined;
}

/** A rewind that has not been taken back. */
interface Rewind {
  /** The `seq` just before it, and its own. */
  left: number;
  seq: number;
  /** What it did to the files, if its record says. */
  steps: Step[] | undefined;
  before: Rewind | undefined;
}

interface Moment {
  seq: number;
  change: Change | undefined;
  run: Run | undefined;
  rewind?: Rewind | undefined;
  snapshot: string | undefined;
  revision: string | undefined;
}

export interface Route {
  steps: Step[];
  /** False if the route passes a tool call that ran without snapshots. */
  isCovered: boolean;
  /** It takes back changes that were found after a crash. */
  isPastCrash: boolean;
  /** It passes a call that did not report its writes. */
  isPastUnheard: boolean;
}

export class Timeline {
  /** All that the journal names in the workspace's store. */
  readonly ids = new Set<string>();
  /** The `seq` of the record that made this session a fork, or 0. */
  forkedAt = 0;
  /** The `seq` that the latest rewind left, and the one that it went to. */
  lastRewind = { left: 0, to: 0 };
  #lastSeq = 0;
  readonly #beginning: Moment = { seq: 0, change: undefined, run: undefined, snapshot: undefined, revision: undefined };
  readonly #moments: Moment[] = [this.#beginning];

  /** `state` is as it was just before the record. */
  readonly apply = (record: JournalRecord, seq: number, state: SessionState): void => {
    const now = this.at(Number.POSITIVE_INFINITY);
    const add = (fields: Partial<Moment>): void => void this.#moments.push({ ...now, ...fields, seq });
    // The pieces of a rewind's transcript come before its record.
    const left = this.#lastSeq;
    if (record.type !== "transcript_set") this.#lastSeq = seq;
    switch (record.type) {
      case "user_message":
        return state.isRunning
          ? undefined
          : add({ run: { after: seq - 1, isFollowUp: record.isFollowUp, before: now.run } });
      case "result": {
        // A steer that missed its run starts the next one.
        const next = state.messages[state.messagesThrough(record.messageId).length];
        return next && add({ run: { after: seq, isFollowUp: next.isFollowUp, before: now.run } });
      }
      case "tool_result": {
        const effect = state.run.effects.get(record.callId);
        const hasActed = effect?.kind === "tool" && effect.call && mayChangeFiles(effect.call);
        if (!hasActed || record.outcome === "not_run" || (state.opened?.hasSnapshots && !state.run.isUncovered)) return;
        return add({ change: { step: "unknown", before: now.change } });
      }
      case "warning":
        return record.code === "not_covered" ? add({ change: { step: "unknown", before: now.change } }) : undefined;
      case "snapshot": {
        const { id: to, revision, isAfterCrash, steps = [] } = record;
        this.#name(to, steps);
        // If nothing was changed before the first snapshot, it stands for all earlier points.
        if (state.files.lastSnapshot === undefined && !now.change && steps.length === 0)
          for (const moment of this.#moments) if (!moment.change) Object.assign(moment, { snapshot: to, revision });
        let change = now.change;
        if (state.files.suspects.length > 0) change = { step: "unheard", before: change };
        for (const step of steps)
          change = { step, isAfterCrash: isAfterCrash && step.from !== step.to, before: change };
        if (change !== now.change) return add({ snapshot: to, revision, change });
        if (state.run.hasSnapshot || !state.isRunning) return add({ snapshot: to, revision: revision ?? now.revision });
        // A run's first snapshot may be journalled late, though before any tool runs, so it stands for the run's start.
        return void Object.assign(now, { snapshot: to, revision });
      }
      case "rewound": {
        const { snapshot = now.snapshot, steps, reverses = 0 } = record;
        const then = this.at(record.to);
        this.#name(snapshot, steps ?? []);
        let rewind = reverses > 0 ? now.rewind : { left, seq, steps, before: now.rewind };
        for (let count = 0; count < reverses; count++) rewind = rewind?.before;
        if (record.hasFailed) rewind = then.rewind;
        this.lastRewind = { left, to: record.to };
        return add({ ...(!record.keepsFiles && then), run: then.run, snapshot, rewind });
      }
      case "forked":
        this.forkedAt = seq;
        return add({ snapshot: record.snapshot, rewind: undefined });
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
    const back = here.slice(shared).map(({ step }) => (typeof step === "string" ? step : backwards(step)));
    const all = [...back.reverse(), ...there.slice(shared).map(({ step }) => step)];
    const steps: Step[] = [];
    for (const step of all) if (typeof step !== "string") addStep(steps, step);
    const isPastCrash = here.slice(shared).some(({ isAfterCrash }) => isAfterCrash);
    return { steps, isCovered: !all.includes("unknown"), isPastCrash, isPastUnheard: all.includes("unheard") };
  }

  /**
   * The route to a point that a rewind has left. It reverses what that rewind and the later ones really did to the files,
   * so it also brings back what they overwrote. Undefined if no rewind that still stands has left that point.
   */
  routeByReversal(fromSeq: number, toSeq: number): (Route & { reverses: number }) | undefined {
    const [target, legs] = [this.at(toSeq), [] as Route[]];
    for (let [at, { rewind }] = [fromSeq, this.at(fromSeq)]; rewind && rewind.seq > toSeq; rewind = rewind.before) {
      const { left, seq, steps } = rewind;
      const leg = this.route(at, steps ? seq : left);
      legs.push({ ...leg, steps: [...leg.steps, ...(steps ?? []).map(backwards)] });
      at = left;
      if (this.at(left).run !== target.run || this.route(left, toSeq).steps.length > 0) continue;
      const [isCovered, isPastCrash] = [legs.every((one) => one.isCovered), legs.some((one) => one.isPastCrash)];
      return {
        steps: legs.flatMap((one) => one.steps),
        isCovered,
        isPastCrash,
        isPastUnheard: false,
        reverses: legs.length,
      };
    }
    return undefined;
  }

  #name(snapshot: string | undefined, steps: readonly Step[]): void {
    for (const id of [snapshot, ...steps.flatMap(({ from, to, edits }) => [from, to, edits])]) if (id) this.ids.add(id);
  }
}

/** Oldest first. */
function lineOf(newest: Change | undefined): Change[] {
  const line: Change[] = [];
  for (let change = newest; change; change = change.before) line.push(change);
  return line.reverse();
}
