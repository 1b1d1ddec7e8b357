import type { Change } from "@fairlead/snapshots";

/** What a task had changed when this was opened. */
export interface TaskChanges extends AsyncDisposable {
  /** The folder that `apply` changes. */
  readonly workspace: string;
  readonly changes: Change[];
  /** For `git apply`. `folder` goes before each path. */
  patch(options?: { folder?: string }): AsyncIterable<string>;
  /**
   * Makes the changes in `workspace`; after an earlier `apply` there, those that are new. If someone has changed one of
   * their files, it changes nothing, and rejects with a `SnapshotError` whose code is `conflict` and which has the `paths`.
   * `untouched` names what the folder's own snapshots leave out, and was therefore not written.
   */
  apply(): Promise<{ changes: Change[]; untouched: string[] }>;
  close(): Promise<void>;
}
