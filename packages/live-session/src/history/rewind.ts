// Takes a session's conversation and files back. Nothing is erased: the journal gets a record that says where it went.
// That record comes first and names the files' changes, so whoever opens the session after a kill can finish them.
import type { Store } from "@fairlead/durable-outbox";
import type { Change, Look, MergeOptions, Plan } from "@fairlead/snapshots";
import { SessionError } from "../errors.ts";
import { endStoredRun } from "../host/stored-run.ts";
import { Journal } from "../journal/journal.ts";
import { loadSession, loadState, logName, notFound } from "../journal/reader.ts";
import type { RecordOf, Unstamped } from "../journal/records.ts";
import type { SessionState } from "../journal/state.ts";
import { checkParent, readSummary } from "../journal/summary.ts";
import { type Route, Timeline } from "../journal/timeline.ts";
import type { Workspace } from "../workspace.ts";
import { findCut } from "./cut.ts";
import { pointOf, write, writeRewound } from "./records.ts";

export interface RewindOptions extends Pick<MergeOptions, "yes" | "partial"> {
  /** The session's workspace. Without it, only the conversation goes back. */
  snapshots?: Workspace | undefined;
  /** Overwrites what someone else has changed in the same lines, includes `yes`, and goes past calls with no snapshots. */
  force?: boolean | undefined;
  /** Aborts a run that is under way, or whose host died, in place of rejecting with `busy`. */
  stop?: boolean | undefined;
  /** With false, a session that a live host has open is refused with `busy`. Default true: that host stops. */
  takeOver?: boolean | undefined;
  /** Changes nothing and disturbs no host, but says what it would do, and what is in the way. */
  isPreview?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface Rewound {
  /** The `seq` of the last record that still counts. */
  to: number;
  /** The `seq` from just before this rewind. Rewind to it to reverse this one, or fork at it to get the files as they were. */
  before: number;
  /** What was done to the files. */
  changes: Change[];
  /** Paths that still differ: someone else has changed them or has them open, and they were left as they are. */
  untouched: string[];
  /** What the session destroyed, and could not be brought back. */
  lost: string[];
  /** What this removed for good, for lack of room, so that a redo cannot bring it back. */
  notKept: string[];
  /** In a preview: what would stop it. */
  obstacles?: Pick<Plan, "conflicts" | "uncertain" | "inUse">;
  /** What `readRevision` gave at that point. If it gives another now, something such as git's `HEAD` has moved. */
  revision: string | undefined;
  /** It passed a call that reported no writes. What that did inside ignored folders is not known, and stays. */
  isPastUnheard?: true;
  /** It passed a crash that a release before journal format 4 recovered from, by taking all changes for the session's. */
  isPastCrash?: true;
  /** An earlier rewind had been killed halfway. This call has finished that one, and done nothing else. */
  isResumed?: true;
}

const NOTHING = { changes: [], untouched: [], lost: [], notKept: [], revision: undefined };

type Choice = (timeline: Timeline, head: number) => { to: number; route: Route & { reverses?: number } };

/** Takes back the last run, with those that it follows up: their messages, and what they changed in the workspace. */
export function undoSession(store: Store, name: string, options: RewindOptions = {}): Promise<Rewound> {
  return goBack(store, name, options, (timeline, head) => {
    let { run } = timeline.at(head);
    while (run?.before && run.isFollowUp) run = run.before;
    if (!run) throw new SessionError("not_found", `Session "${name}" has no run to undo`);
    return { to: run.after, route: timeline.route(head, run.after) };
  });
}

/** Takes back the last undo or rewind, with all that it did to the files. Repeat it for the one before. */
export function redoSession(store: Store, name: string, options: RewindOptions = {}): Promise<Rewound> {
  return goBack(store, name, options, (timeline, head) => {
    const { rewind, run } = timeline.at(head);
    const route = rewind && timeline.routeByReversal(head, rewind.left);
    if (!rewind || !route) throw new SessionError("not_found", `Session "${name}" has no undo to take back`);
    if (run === timeline.at(rewind.seq).run) return { to: rewind.left, route };
    const advice = `Undo what came after it first, or rewind to event ${rewind.left}`;
    throw new SessionError("not_found", `Session "${name}" has gone on since its last undo. ${advice}`);
  });
}

/** Puts the conversation and the files as they were just after the event whose `seq` is `to`. */
export async function rewindSession(
  store: Store,
  name: string,
  options: RewindOptions & { to: number },
): Promise<Rewound> {
  const last = (await store.stat(logName(name)))?.head;
  if (!last) throw notFound(name);
  const to = await findCut(store, name, options.to, last);
  const choose: Choice = (timeline, head) => {
    const reversal = timeline.routeByReversal(head, to);
    // This is a rewind of its own, which a redo can take back.
    return { to, route: reversal ? { ...reversal, reverses: undefined } : timeline.route(head, to) };
  };
  return goBack(store, name, options, choose, { goesOn: true });
}

/** Aborts the run of a session that no host has open, with its waits and children. A host that has it open stops. */
export async function abortSession(
  store: Store,
  name: string,
  options: Pick<RewindOptions, "snapshots" | "signal"> = {},
): Promise<void> {
  const { snapshots: workspace, signal } = options;
  await checkParent(store, name, undefined);
  if (!(await loadSession(store, name, { signal })).isRunning) return;
  const journal = await Journal.open({ store, name, signal });
  await endStoredRun(journal, workspace && { workspace, owner: logName(name) }).finally(() => journal.close());
}

/** If a rewind was killed after its record, makes the rest of its changes to the files. It writes no record. */
export async function finishRewind(
  store: Store,
  name: string,
  options: Pick<RewindOptions, "snapshots" | "signal">,
): Promise<void> {
  const { snapshots, signal } = options;
  const { unfinished } = (await loadSession(store, name, { signal })).files;
  if (unfinished) await snapshots?.carryOut(unfinished, { isResumed: true, signal });
}

async function goBack(
  store: Store,
  name: string,
  options: RewindOptions,
  choose: Choice,
  { goesOn = false, isTrial = false } = {},
): Promise<Rewound> {
  const { snapshots: workspace, stop, signal } = options;
  const isPreview = options.isPreview || isTrial;
  await checkParent(store, name, undefined);
  if (stop && !isPreview) await abortSession(store, name, options);
  // What is refused must not stop a host that has the session open.
  if (workspace && !isPreview && !options.partial) await goBack(store, name, options, choose, { isTrial: true });
  // Opening the journal would stop a running host, so check for a run before opening as well as after.
  const { status } = (await readSummary(store, name)) ?? (await loadSession(store, name, { signal }));
  if (!(stop && isPreview)) refuseRun(name, status);
  const timeline = new Timeline();
  const opening = { store, name, takeOver: options.takeOver, signal, onRecord: timeline.apply };
  const journal = isPreview ? undefined : await Journal.open(opening);
  const state = journal?.state ?? (await loadSession(store, name, { signal, onRecord: timeline.apply }));
  const tracker = workspace?.track({ owner: logName(name), name, receipts: state.files.receipts, isPeek: isPreview });

  /** Records the files as they are, and what the session's jobs have written since its last look. */
  async function look(snapshot: "none" | "quick" | "scan", lookSignal?: AbortSignal): Promise<void> {
    const { lastSnapshot: since, suspects } = state.files;
    const seen = await tracker?.look({ since, suspects, snapshot, signal: lookSignal });
    if (!seen || (snapshot === "none" && seen.steps.length === 0 && suspects.length === 0)) return;
    const record = toRecord(seen, state);
    timeline.apply({ ...record, at: 0 }, state.seq + 1, state);
    if (!journal) return state.apply({ ...record, at: 0 });
    await write(journal, [record]);
    await tracker?.forget(seen.receipts);
  }

  try {
    if (journal) refuseRun(name, state.status);
    const { unfinished } = state.files;
    if (unfinished && workspace && journal) {
      const { notKept } = await workspace.carryOut(unfinished, { isResumed: true, signal });
      // Whoever repeats a command that was killed does not mean to go back twice.
      const [landed, changes] = [timeline.at(state.seq), await workspace.diff([unfinished])];
      await look("quick");
      const place = { to: timeline.lastRewind.to, before: timeline.lastRewind.left, revision: landed.revision };
      if (!goesOn) return { ...NOTHING, ...place, changes, notKept, isResumed: true };
    }
    if (unfinished && isTrial) return { ...NOTHING, to: 0, before: 0 };
    await look("none", signal);
    const { to, route } = choose(timeline, state.seq);
    const plan = await planFor(route, name, { ...options, isTrial });
    if (journal && plan) await look("scan", signal);
    const before = state.seq;
    const { changes = [], untouched = [], lost = [], step } = plan ?? {};
    const outcome = {
      to,
      before,
      changes,
      untouched,
      lost,
      notKept: [] as string[],
      revision: timeline.revisionAfter(to),
      ...(plan && route.isPastCrash && { isPastCrash: true as const }),
      ...(workspace && route.isPastUnheard && { isPastUnheard: true as const }),
    };
    if (!journal)
      return {
        ...outcome,
        obstacles: { conflicts: plan?.conflicts ?? [], uncertain: plan?.uncertain ?? [], inUse: plan?.inUse ?? [] },
      };

    const past = await loadState(store, name, { through: to, signal });
    past.cutRunShort();
    const [present, { lastSnapshot }] = [pointOf(state), state.files];
    // A forced redo may overwrite something, so it counts as a rewind that can be taken back.
    const reverses = options.force ? undefined : route.reverses;
    const place = { to, keepsFiles: !workspace || undefined, snapshot: plan && timeline.at(to).snapshot, reverses };
    await writeRewound(journal, pointOf(past), { ...place, steps: step ? [step] : [] });
    if (!step || !workspace) return outcome;
    const { notKept } = await workspace.carryOut(step, { signal }).catch(async (error: unknown) => {
      await writeRewound(journal, present, { to: before, snapshot: lastSnapshot, steps: [], hasFailed: true });
      throw error;
    });
    // The workspace also has what others changed, which the snapshot of that point lacks.
    await look("quick").catch(() => write(journal, [{ type: "snapshot" }]));
    return { ...outcome, notKept };
  } finally {
    await tracker?.close();
    await journal?.close();
  }
}

function planFor(
  { steps, isCovered }: Route,
  name: string,
  options: RewindOptions & { isTrial: boolean },
): Promise<Plan> | undefined {
  const { snapshots, force, yes, partial, isPreview, isTrial, signal } = options;
  if (snapshots && !isCovered && !force) {
    const problem = `Session "${name}" ran tools without snapshots, so not all that it changed can be taken back`;
    throw new SessionError("not_covered", problem);
  }
  const owner = logName(name);
  return steps.length > 0
    ? snapshots?.plan(steps, { force, yes, partial, isPreview, isTrial, owner, signal })
    : undefined;
}

export function toRecord(
  { snapshot, problem, steps, receipts }: Look,
  { files }: SessionState,
): Unstamped<RecordOf<"snapshot">> {
  const id = problem === undefined ? (snapshot ?? files.lastSnapshot) : undefined;
  return { type: "snapshot", id, ...(steps.length > 0 && { steps, receipts }) };
}

export function refuseRun(name: string, status: string): void {
  if (status === "waiting") throw new SessionError("busy", `Session "${name}" is in a run that waits for an answer`);
  if (status === "running") throw new SessionError("busy", `Session "${name}" is running, or its host died in mid-run`);
}
