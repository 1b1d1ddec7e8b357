import type { Rewound } from "@fairlead/live-session/host";
import type { Change, Plan, PlanOptions, ReviewedFile, ReviewOptions, Step } from "@fairlead/snapshots";

/** What a task had changed when this was opened. */
export interface TaskChanges extends AsyncDisposable {
  /** The folder that `apply` changes. */
  readonly workspace: string;
  readonly changes: Change[];
  /** For `git apply`. `folder` goes before each path. */
  patch(options?: { folder?: string }): AsyncIterable<string>;
  /**
   * Merges the changes into `workspace`; after an earlier `apply` there, those that are new. If someone has changed the
   * same lines, it changes nothing, and rejects with a `SnapshotError` whose code is `conflict` and which has the `paths`.
   * `isBack` takes the last apply there back, by the same merge.
   */
  apply(
    options?: Pick<PlanOptions, "partial" | "isPreview"> & { isBack?: boolean | undefined },
  ): Promise<Omit<Plan, "step">>;
  close(): Promise<void>;
}

/** A task's private copy, with its conversation. To go back, the task must not be queued or in a run. */
export interface GoBack {
  keepsFiles?: boolean | undefined;
  /** Changes nothing, but says what it would do. */
  isPreview?: boolean | undefined;
}

export interface TaskHistory extends AsyncDisposable {
  changes(): Promise<{ changes: Change[]; isCovered: boolean }>;
  /** For `git apply`: all the changes, or those of one step, such as a tool result's `files`. */
  patch(step?: Step | readonly Step[]): AsyncIterable<string>;
  /** The same for people to read, file by file. */
  review(steps?: readonly Step[], options?: ReviewOptions): Promise<{ files: ReviewedFile[]; isCovered: boolean }>;
  /** Takes back the last run. With `keepsFiles`, only its conversation. What was applied to a folder stays there. */
  undo(options?: GoBack): Promise<Rewound>;
  redo(options?: Pick<GoBack, "isPreview">): Promise<Rewound>;
  rewind(options: GoBack & { to: number }): Promise<Rewound>;
  /** Makes a task with the conversation and the files of that event. It counts as completed until it is steered. */
  fork(newName: string, options?: { at?: number }): Promise<{ at: number; warnings: string[] }>;
  close(): Promise<void>;
}
