import type { Change, Plan, PlanOptions } from "@fairlead/snapshots";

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
