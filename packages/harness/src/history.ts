// What a stored session changed in its workspace, and the ways back: undo, rewind and fork.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import {
  deleteSession,
  forkSession,
  readChanges,
  type Rewound,
  rewindSession,
  undoSession,
} from "@fairlead/live-session/host";
import { findCheckout } from "@fairlead/sandbox";
import type { Change, Snapshots, Step } from "@fairlead/snapshots";
import { deleteCheck, isCheckMessage } from "./check.ts";
import { invalid } from "./errors.ts";
import { copiesFolder, removeCopy, removeUnusedCopies } from "./files/child-files.ts";
import { copyWorkspace, rootOfCopy } from "./files/copy-workspace.ts";
import { relocator } from "./files/relocate.ts";
import { describeRevision, readRevision } from "./files/revision.ts";
import { openStateSnapshots, ownerOf, storePath } from "./files/store.ts";
import type { HarnessSettings } from "./settings.ts";
import type { State } from "./state.ts";

/** The settings must be those that the session works with. */
export interface HistoryOptions
  extends Pick<HarnessSettings, "workspace" | "hidden" | "repo" | "isolation" | "maxSnapshotBytes"> {
  state: State;
  name: string;
  /** Aborts the opening, and every later call. */
  signal?: AbortSignal;
}

export interface GoBackOptions {
  /** Also overwrites files that someone else has changed since, and goes past calls that ran without snapshots. */
  force?: boolean;
  /** Aborts a run that is under way, in place of rejecting with `busy`. */
  stop?: boolean;
  /** Takes back only the conversation. */
  keepsFiles?: boolean;
}

export interface WentBack extends Omit<Rewound, "revision"> {
  /** Set if git's `HEAD` is not where it was at that point. It is left as it is. Each reads like `main at 1a2b3c4d`. */
  movedHead?: { from: string; to: string };
}

export interface ForkRequest {
  /** An empty or missing folder, outside the session's workspace and repository. */
  into: string;
  /** The `seq` of the event just after which it forks. Default: the last. */
  at?: number;
  /** Whether ignored folders, such as `node_modules`, are copied as they are now. Default true. */
  copiesIgnored?: boolean;
  /** Gives the fork's metadata. `moved` turns a path of the session's into the one that stands for it in the fork. */
  metadata?(moved: (path: string) => string): Record<string, unknown>;
}

export interface Forked {
  /** `into`, or with `repo` the folder in it that stands for the session's workspace. */
  workspace: string;
  at: number;
  /** What the copy lacks. Show them to the user. */
  warnings: string[];
}

export interface History extends AsyncDisposable {
  /** All that the session has changed, without others' changes. `isCovered` is false if it may have changed more. */
  changes(): Promise<{ changes: Change[]; isCovered: boolean }>;
  /** The same as a patch for `git apply`, or else that of one step, such as a tool result's `files`. */
  patch(step?: Step): AsyncIterable<string>;
  undo(options?: GoBackOptions): Promise<WentBack>;
  rewind(options: GoBackOptions & { to: number }): Promise<WentBack>;
  fork(newName: string, request: ForkRequest): Promise<Forked>;
  close(): Promise<void>;
}

/** `changes`, `patch` and `fork` leave a running session alone. `undo` and `rewind` stop a host that has it open. */
export async function openHistory(options: HistoryOptions): Promise<History> {
  const { state, name, workspace, signal } = options;
  const { store } = state;
  const snapshots = await openStateSnapshots(state, options);
  const rewinding = ({ force, stop, keepsFiles }: GoBackOptions = {}) => ({
    force,
    stop,
    signal,
    snapshots: keepsFiles ? undefined : snapshots,
  });
  async function finish(going: Promise<Rewound>): Promise<WentBack> {
    const { revision: then, ...rewound } = await going.finally(() => removeUnusedCopies(state, store, name));
    const now = await readRevision(workspace);
    if (then === undefined || now === undefined || then === now) return rewound;
    return { ...rewound, movedHead: { from: describeRevision(then), to: describeRevision(now) } };
  }
  const close = (): Promise<void> => snapshots.close();
  return {
    async changes() {
      const { steps, isCovered } = await readChanges(store, name, { signal });
      return { changes: await snapshots.diff(steps, { signal }), isCovered };
    },
    async *patch(step) {
      const steps = step ? [step] : (await readChanges(store, name, { signal })).steps;
      // In a repository, git takes a patch's paths from the top, wherever it is run.
      const top = existsSync(workspace) ? (await findCheckout(workspace))?.top : undefined;
      yield* snapshots.patch(steps, { folder: top && relative(top, realPath(resolve(workspace))), signal });
    },
    undo: (given) => finish(undoSession(store, name, { ...rewinding(given), isFollowUp: isCheckMessage })),
    rewind: (given) => finish(rewindSession(store, name, { ...rewinding(given), to: given.to })),
    fork: (newName, request) => fork(options, snapshots, newName, request),
    close,
    [Symbol.asyncDispose]: close,
  };
}

async function fork(
  options: HistoryOptions,
  snapshots: Snapshots,
  newName: string,
  request: ForkRequest,
): Promise<Forked> {
  const { state, name, workspace, signal } = options;
  const { copiesIgnored = true } = request;
  const [root, into] = [await rootOfCopy(options), realPath(resolve(request.into))];
  const top = (existsSync(root) && (await findCheckout(root))?.top) || root;
  if (isWithin(into, top)) throw invalid(`A fork's folder must be outside ${top}, and ${into} is not`);
  const existed = existsSync(into);
  if (existed && readdirSync(into).length > 0) throw invalid(`A fork needs an empty folder, and ${into} is not empty`);

  const moved = relocator({ root, copy: into });
  const warnings: string[] = [];
  const warn = (message: string): void => void warnings.push(message);
  const owner = `copying/${randomBytes(8).toString("hex")}`;
  try {
    const { at } = await forkSession(state.store, name, newName, {
      at: request.at,
      snapshots,
      metadata: request.metadata?.(moved),
      signal,
      async prepare(step) {
        if (!step.isCovered) warn("Tools ran without snapshots, so the fork's files may not be those of its step");
        const snapshot = step.snapshot ?? (await snapshots.take({ owner, signal })).id;
        await copyWorkspace({ ...options, ...step, snapshots, snapshot, into, owner, copiesIgnored, warn });
      },
    });
    return { workspace: moved(workspace), at, warnings };
  } catch (error) {
    for (const path of existed ? readdirSync(into).map((entry) => join(into, entry)) : [into]) await removeCopy(path);
    throw error;
  } finally {
    await snapshots.release(owner).catch(() => {});
  }
}

/** Removes a session with its children, its check's verdict, and the snapshots and copies that only it needs. */
export async function removeSession(state: State, name: string): Promise<void> {
  await deleteSession(state.store, name);
  await deleteCheck(state.store, name);
  if (state.folder === undefined || !existsSync(storePath(state))) return;
  const copies = copiesFolder(state, name);
  await removeCopy(copies);
  // The store is opened for a folder that does not exist, since no workspace is touched.
  await using snapshots = await openStateSnapshots(state, { workspace: copies });
  await snapshots.release(ownerOf(name));
  await snapshots.collect();
}
