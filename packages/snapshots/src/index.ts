export { SnapshotError, type SnapshotErrorCode } from "./errors.ts";
export { openSnapshots } from "./open-snapshots.ts";
export { readIgnoresAbove } from "./scan/ignore-rules.ts";
export type {
  ApplyOptions,
  Change,
  FileDiff,
  Hunk,
  IgnoreAbove,
  Look,
  LookOptions,
  MergeOptions,
  PatchOptions,
  Plan,
  PlanOptions,
  ProposedEdit,
  Restored,
  ReviewedFile,
  ReviewOptions,
  Skipped,
  Snapshot,
  Snapshots,
  SnapshotsOptions,
  Step,
  Tracker,
  TrackOptions,
} from "./types.ts";
