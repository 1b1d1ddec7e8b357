// What a stored session changed in its workspace, and the ways back: undo, redo, rewind, fork and apply.
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { realPath } from "@fairlead/internals/project";
import {
  deleteSession,
  finishRewind,
  readChanges,
  redoSession,
  type RewindOptions,
  type Rewound,
  rewindSession,
  type SessionChanges,
  takeBackChanges,
  type TakeBackOptions,
  undoSession,
} from "@fairlead/live-session/host";
import { findCheckout } from "@fairlead/sandbox";
import type { Change, Plan, ReviewedFile, ReviewOptions, Step } from "@fairlead/snapshots";
import { copiesFolder, removeCopy, removeUnusedCopies } from "./files/child-files.ts";
import {
  type Applied,
  type ApplyRequest,
  apply,
  type Forked,
  type ForkRequest,
  fork,
  type HistoryOptions,
} from "./files/fork.ts";
import { proposedEdit } from "./files/proposed-edit.ts";
import { describeRevision, readRevision } from "./files/revision.ts";
import { findPlace, openStateSnapshots, ownerOf, removePlace, storePath } from "./files/store.ts";
import type { State } from "./state.ts";
import { WORKPLACES } from "./workplace.ts";

export interface GoBackOptions extends Omit<RewindOptions, "snapshots" | "signal"> {
  /** Takes back only the conversation. */
  keepsFiles?: boolean | undefined;
}

export interface WentBack extends Omit<Rewound, "revision"> {
  /** Set if git's `HEAD` is not where it was at that point. It is left as it is. Each reads like `main at 1a2b3c4d`. */
  movedHead?: { from: string; to: string };
}

export interface History extends AsyncDisposable {
  /** All that the session has changed, without others' changes. `isCovered` is false if it may have changed more. */
  changes(): Promise<{ changes: Change[]; isCovered: boolean; steps: Step[] }>;
  /** The same as a patch for `git apply`, or else that of one step, such as a tool result's `files`. */
  patch(step?: Step | readonly Step[], options?: { isForReading?: boolean }): AsyncIterable<string>;
  /** The same for people to read, file by file. `steps` are a part of the changes, as `readChanges` gives them. */
  review(steps?: readonly Step[], options?: ReviewOptions): Promise<{ files: ReviewedFile[]; isCovered: boolean }>;
  /** What a call of `edit` or `write` would do. Undefined for any other call, and if that cannot be told. */
  reviewCall(call: { name: string; arguments: Record<string, unknown> }): Promise<ReviewedFile | undefined>;
  /** Takes back the changes to `paths`, and leaves the conversation as it is. */
  takeBack(options: Omit<TakeBackOptions, "snapshots" | "signal">): Promise<Plan>;
  undo(options?: GoBackOptions): Promise<WentBack>;
  rewind(options: GoBackOptions & { to: number }): Promise<WentBack>;
  /** Takes back the last undo or rewind. */
  redo(options?: Omit<GoBackOptions, "keepsFiles">): Promise<WentBack>;
  fork(newName: string, request: ForkRequest): Promise<Forked>;
  /** For a fork: makes its own changes in the folder that it came from. */
  apply(request?: ApplyRequest): Promise<Applied>;
  /** Closes this, and does what `removeSession` does. The workspace stays. */
  remove(): Promise<void>;
  close(): Promise<void>;
}

/** Unless `takeOver` is false, `undo`, `redo`, `rewind` and `takeBack` stop a host that has the session open. No other call does. */
export async function openHistory(options: HistoryOptions): Promise<History> {
  const { state, name, workspace, signal } = options;
  const { store } = state;
  const place = await findPlace(state, store, name, workspace);
  const lent = options.within && WORKPLACES.get(options.within)?.snapshots;
  const snapshots = lent ?? (await openStateSnapshots(state, place, options));
  const rewinding = ({ keepsFiles, ...given }: GoBackOptions = {}): RewindOptions => ({
    ...given,
    signal,
    snapshots: keepsFiles ? undefined : snapshots,
  });
  async function finish(going: Promise<Rewound>): Promise<WentBack> {
    const { revision: then, ...rewound } = await going.finally(() => removeUnusedCopies(state, store, name));
    const now = await readRevision(workspace);
    if (then === undefined || now === undefined || then === now) return rewound;
    return { ...rewound, movedHead: { from: describeRevision(then), to: describeRevision(now) } };
  }
  const close = async (): Promise<void> => (lent ? undefined : snapshots.close());
  // A page asks for the patch of every call, and finding this starts git.
  let checkout: ReturnType<typeof findCheckout> | undefined;
  async function readAll(): Promise<SessionChanges> {
    const all = await readChanges(store, name, { snapshots, signal });
    // Only an undo leaves work to finish, and reading a long journal twice takes long.
    if (all.isUnfinished) await finishRewind(store, name, { snapshots, signal });
    return all;
  }
  return {
    async review(given, reviewing) {
      const { steps, isCovered } = given ? { steps: given, isCovered: true } : await readAll();
      return { files: await snapshots.review(steps, { signal, ...reviewing }), isCovered };
    },
    async reviewCall(call) {
      const edit = proposedEdit(call, realPath(resolve(workspace)), place.standIn);
      return edit && snapshots.reviewEdit(edit);
    },
    takeBack: (given) => takeBackChanges(store, name, { ...given, snapshots, signal }),
    async changes() {
      const { steps, isCovered } = await readAll();
      return { changes: await snapshots.diff(steps, { signal }), isCovered, steps };
    },
    async *patch(step, { isForReading } = {}) {
      const steps = step ? [step].flat() : (await readAll()).steps;
      // In a repository, git takes a patch's paths from the top, wherever it is run.
      const top = existsSync(workspace) ? (await (checkout ??= findCheckout(workspace)))?.top : undefined;
      yield* snapshots.patch(steps, {
        folder: top && relative(top, realPath(resolve(workspace))),
        isForReading,
        signal,
      });
    },
    undo: (given) => finish(undoSession(store, name, rewinding(given))),
    rewind: (given) => finish(rewindSession(store, name, { ...rewinding(given), to: given.to })),
    redo: (given) => finish(redoSession(store, name, { ...rewinding(given), snapshots })),
    fork: (newName, request) => fork({ ...options, place }, snapshots, newName, request),
    apply: (request = {}) => apply(options, request),
    remove: () => close().then(() => removeSession(state, name)),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Removes a session with its children and the snapshots and copies that only it needs. */
export async function removeSession(state: State, name: string): Promise<void> {
  const place = state.folder === undefined ? undefined : await findPlace(state, state.store, name, state.folder);
  await deleteSession(state.store, name);
  if (!place) return;
  removePlace(state, name);
  if (!existsSync(storePath(state, place))) return;
  const copies = copiesFolder(state, name);
  await removeCopy(copies);
  // The store is opened for a folder that does not exist, since no workspace is touched.
  await using snapshots = await openStateSnapshots(state, place, { workspace: copies });
  await snapshots.release(ownerOf(name));
  await snapshots.collect();
}
