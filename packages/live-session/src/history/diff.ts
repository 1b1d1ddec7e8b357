import type { Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
import type { Step } from "@fairlead/snapshots";
import { addStep } from "../journal/files.ts";
import { loadSession, logName } from "../journal/reader.ts";
import { Timeline } from "../journal/timeline.ts";
import type { Workspace } from "../workspace.ts";

export interface SessionChanges {
  /** For `diff`, `patch` or `apply` of the snapshots. Changes that others made, and runs that were undone, are left out. */
  steps: Step[];
  /** False if a tool call ran without snapshots, and so may have changed more. */
  isCovered: boolean;
  /** The workspace as the session last saw it. */
  lastSnapshot: string | undefined;
  /** An undo was killed halfway, and `finishRewind` has work to do. */
  isUnfinished: boolean;
  /** The `seq` of the journal's last record, and that of the record which made it a fork, or 0. */
  lastSeq: number;
  forkedAt: number;
}

/** What a session has changed in its workspace. It only reads, so the session may be running. */
export async function readChanges(
  store: Store,
  name: string,
  options: {
    /** Only what has changed since this `seq`, or since the fork. */
    after?: number | "fork" | undefined;
    /** Only what had changed by this `seq`. */
    through?: number | undefined;
    /** Only what one run changed, by the `seq` of its result. */
    run?: number | undefined;
    /** With it, the steps also have what is not journalled yet, such as the writes of a call whose host was killed. */
    snapshots?: Workspace;
    signal?: AbortSignal;
  } = {},
): Promise<SessionChanges> {
  const timeline = new Timeline();
  const { seq, files } = await loadSession(store, name, { signal: options.signal, onRecord: timeline.apply });
  const [{ run, through = run ?? seq }, { forkedAt }] = [options, timeline];
  const after = run === undefined ? (options.after ?? 0) : (timeline.at(run - 1).run?.after ?? run);
  const { steps, isCovered } = timeline.route(after === "fork" ? forkedAt : after, through);
  const tracker = options.snapshots?.track({ owner: logName(name), name, receipts: files.receipts, isPeek: true });
  try {
    const look = await tracker?.look({ since: undefined, suspects: [], snapshot: "none", signal: options.signal });
    for (const step of look?.steps ?? []) addStep(steps, step);
  } catch (error) {
    if (codeOf(error) !== "no_workspace") throw error;
  } finally {
    await tracker?.close();
  }
  return {
    steps,
    isCovered,
    lastSnapshot: files.lastSnapshot,
    isUnfinished: !!files.unfinished,
    lastSeq: seq,
    forkedAt,
  };
}
