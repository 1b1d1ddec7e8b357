// Takes a session's conversation and files back. Nothing is erased: the journal gets a record that says where it went.
import type { Store } from "@fairlead/durable-outbox";
import { jsonBytes, sharedLength } from "@fairlead/internals";
import type { Change, Snapshots } from "@fairlead/snapshots";
import { SessionError } from "../errors.ts";
import { endStoredRun } from "../host/stored-run.ts";
import { Journal } from "../journal/journal.ts";
import { loadSession, loadState, logName, notFound } from "../journal/reader.ts";
import type { JournalRecord, RecordOf, Unstamped } from "../journal/records.ts";
import type { SessionState } from "../journal/state.ts";
import { checkParent, readSummary } from "../journal/summary.ts";
import { Timeline } from "../journal/timeline.ts";
import { findCut } from "./cut.ts";

const TRANSCRIPT_PIECE_BYTES = 8 * 2 ** 20;

export interface RewindOptions {
  /** The snapshots of the session's workspace. Without them, only the conversation goes back. */
  snapshots?: Snapshots;
  /** Also overwrites files that someone else has changed since, and goes past calls that ran without snapshots. */
  force?: boolean;
  /** Aborts a run that is under way, or whose host died, in place of rejecting with `busy`. */
  stop?: boolean;
  signal?: AbortSignal;
}

export interface UndoOptions extends RewindOptions {
  /** True for a message that the host sent to carry on the run before it. Those runs are taken back as one. */
  isFollowUp?(this: void, messageId: string): boolean;
}

export interface Rewound {
  /** The `seq` of the last record that still counts. */
  to: number;
  /**
   * The `seq` from just before this rewind. Rewind to it to reverse this one, or fork at it to get the files as they
   * were.
   */
  before: number;
  /** What was done to the files. */
  changes: Change[];
  /** Paths that still differ, because snapshots leave them out. */
  untouched: string[];
  /** What `readRevision` gave at that point. If it gives another now, something such as git's `HEAD` has moved. */
  revision: string | undefined;
  /** Set if it took back what changed after a host had died in mid-call, which may include someone else's edits. */
  isPastCrash?: true;
}

/** Takes back the last run: its messages, and what it changed in the workspace. */
export function undoSession(store: Store, name: string, options: UndoOptions = {}): Promise<Rewound> {
  return goBack(store, name, options, (timeline, head) => {
    let { run } = timeline.at(head);
    while (run?.before && options.isFollowUp?.(run.messageId)) run = run.before;
    if (!run) throw new SessionError("not_found", `Session "${name}" has no run to undo`);
    return run.after;
  });
}

/** Puts the conversation and the files as they were just after the event whose `seq` is `to`. */
export async function rewindSession(
  store: Store,
  name: string,
  options: RewindOptions & { to: number },
): Promise<Rewound> {
  const head = (await store.stat(logName(name)))?.head;
  if (!head) throw notFound(name);
  const cut = await findCut(store, name, options.to, head);
  return goBack(store, name, options, () => cut);
}

/** Aborts the run of a session that no host has open, with its waits and children. A host that has it open stops. */
export async function abortSession(
  store: Store,
  name: string,
  options: Pick<RewindOptions, "snapshots" | "signal"> = {},
): Promise<void> {
  const { snapshots, signal } = options;
  await checkParent(store, name, undefined);
  if (!(await loadSession(store, name, { signal })).isRunning) return;
  const journal = await Journal.open({ store, name, signal });
  await endStoredRun(journal, snapshots && { snapshots, owner: logName(name) }).finally(() => journal.close());
}

async function goBack(
  store: Store,
  name: string,
  options: RewindOptions,
  chooseCut: (timeline: Timeline, head: number) => number,
): Promise<Rewound> {
  const { snapshots, force, stop, signal } = options;
  await checkParent(store, name, undefined);
  if (stop) await abortSession(store, name, options);
  // Opening the journal would stop a running host, so check for a run before opening as well as after.
  refuseRun(name, ((await readSummary(store, name)) ?? (await loadSession(store, name, { signal }))).status);
  const timeline = new Timeline();
  const journal = await Journal.open({ store, name, signal, onRecord: timeline.apply });
  try {
    const { state } = journal;
    refuseRun(name, state.status);
    const to = chooseCut(timeline, state.seq);
    const past = await loadState(store, name, { through: to, signal });
    past.cutRunShort();

    const { steps, isCovered, isPastCrash } = timeline.route(state.seq, to);
    if (snapshots && !isCovered && !force) {
      throw new SessionError(
        "not_covered",
        `Session "${name}" ran tools without snapshots, so not all that it changed can be taken back`,
      );
    }

    const present = {
      transcript: [...state.transcript],
      unreported: [...state.unreported],
      lastResult: state.lastResult,
    };
    let left: { to: number; snapshot: string | undefined } | undefined;
    async function leave(backup: string | undefined): Promise<number> {
      if (backup) write(journal, [{ type: "snapshot", id: backup }]);
      left = { to: state.seq, snapshot: backup };
      await writeRewound(journal, past, {
        to,
        keepsFiles: !snapshots || undefined,
        snapshot: backup && timeline.at(to).snapshot,
      });
      return left.to;
    }

    // The record is written in `onBegin`, when the restore is sure to be finished even after a kill. A kill just before
    // the record restores only the files; repeating the call then finds no file to change, and writes the record.
    const owner = logName(name);
    const applying = steps.length > 0 ? snapshots?.apply(steps, { force, owner, onBegin: leave, signal }) : undefined;
    const restored = await applying?.catch(async (error: unknown) => {
      if (left) await writeRewound(journal, present, left);
      throw error;
    });
    const before = left?.to ?? (await leave(restored?.backup));
    // The workspace also has what others changed, which the snapshot of that point lacks.
    const after = restored && (await snapshots?.take({ owner }).catch(() => undefined));
    if (after) write(journal, [{ type: "snapshot", id: after.id }]);
    await journal.written();
    const { changes = [], untouched = [] } = restored ?? {};
    return {
      to,
      before,
      changes,
      untouched,
      revision: timeline.revisionAfter(to),
      ...(restored && isPastCrash && { isPastCrash }),
    };
  } finally {
    await journal.close();
  }
}

function refuseRun(name: string, status: string): void {
  if (status === "waiting") throw new SessionError("busy", `Session "${name}" is in a run that waits for an answer`);
  if (status === "running") throw new SessionError("busy", `Session "${name}" is running, or its host died in mid-run`);
}

function writeRewound(
  journal: Journal,
  { transcript, unreported, lastResult }: Pick<SessionState, "transcript" | "unreported" | "lastResult">,
  place: Pick<RecordOf<"rewound">, "to" | "keepsFiles" | "snapshot">,
): Promise<void> {
  const pieces = transcriptPieces(journal.state.transcript, transcript);
  write(journal, [...pieces, { type: "rewound", ...place, unreported, lastResult }]);
  return journal.written();
}

/** All in one commit. */
function write(journal: Journal, drafts: Unstamped<JournalRecord>[]): void {
  const records = drafts.map((draft) => ({ ...draft, at: Date.now() }));
  for (const record of records) journal.state.apply(record);
  journal.append(records);
}

function transcriptPieces(present: readonly unknown[], wanted: readonly unknown[]): Unstamped<JournalRecord>[] {
  const keep = sharedLength(present, wanted);
  const pieces = [{ type: "transcript_set" as const, keep, append: [] as unknown[] }];
  let bytes = 0;
  for (const [index, entry] of wanted.slice(keep).entries()) {
    const size = jsonBytes(entry);
    if ((bytes += size) > TRANSCRIPT_PIECE_BYTES) {
      pieces.push({ type: "transcript_set", keep: keep + index, append: [] });
      bytes = size;
    }
    pieces.at(-1)?.append.push(entry);
  }
  return pieces;
}
