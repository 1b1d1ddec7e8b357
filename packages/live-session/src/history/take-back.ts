// Takes back some of a session's changes to files, and leaves the conversation as it is.
import type { Store } from "@fairlead/durable-outbox";
import type { MergeOptions, Plan, Step } from "@fairlead/snapshots";
import { clip } from "../clip.ts";
import { backwards, USER } from "../journal/files.ts";
import { Journal } from "../journal/journal.ts";
import { loadSession, logName } from "../journal/reader.ts";
import { checkParent } from "../journal/summary.ts";
import type { Workspace } from "../workspace.ts";
import { readChanges } from "./diff.ts";
import { write } from "./records.ts";
import { finishRewind, refuseRun, type RewindOptions, toRecord } from "./rewind.ts";

export interface TakeBackOptions
  extends Omit<MergeOptions, "madeIn">,
    Pick<RewindOptions, "takeOver" | "isPreview" | "signal"> {
  snapshots: Workspace;
  /** From `readChanges`. Default: all that the session has changed. */
  steps?: readonly Step[] | undefined;
}

/**
 * It counts as a further change of the session's, and ends with a `warning` of the code `taken_back`, which the model is
 * shown with the next message. To reverse it, take back the changes from two records before that event up to it.
 */
export async function takeBackChanges(store: Store, name: string, options: TakeBackOptions): Promise<Plan> {
  const { snapshots, takeOver, isPreview, signal } = options;
  const owner = logName(name);
  await checkParent(store, name, undefined);
  refuseRun(name, (await loadSession(store, name, { signal })).status);
  if (!isPreview) await finishRewind(store, name, options);
  const steps = (options.steps ?? (await readChanges(store, name, { signal })).steps).map(backwards).reverse();
  // What is refused must not stop a host that has the session open.
  const trial = await snapshots.plan(steps, { ...options, owner, isTrial: true });
  if (isPreview || trial.changes.length === 0) return trial;

  const journal = await Journal.open({ store, name, takeOver, signal });
  const { state } = journal;
  const tracker = snapshots.track({ owner, name, receipts: state.files.receipts });
  try {
    refuseRun(name, state.status);
    const plan = await snapshots.plan(steps, { ...options, owner });
    if (!plan.step) return plan;
    // After a kill before the record, the change counts as someone else's, which an undo leaves as it is.
    await snapshots.carryOut(plan.step, { signal });
    const seen = await tracker.look({ since: state.files.lastSnapshot, suspects: [], snapshot: "quick" });
    const record = toRecord({ ...seen, steps: [...seen.steps, { ...plan.step, by: [USER] }] }, state);
    const message = clip(`Changed back by the user: ${plan.changes.map(({ path }) => path).join(", ")}`, 500);
    await write(journal, [record, { type: "warning", code: "taken_back", message }]);
    await tracker.forget(seen.receipts);
    return plan;
  } finally {
    await tracker.close();
    await journal.close();
  }
}
