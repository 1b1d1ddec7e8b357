export { SnapshotError, type SnapshotErrorCode } from "./errors.ts";
export { openSnapshots } from "./open-snapshots.ts";
export { readIgnoresAbove } from "./scan/ignore-rules.ts";
export type {
  ApplyOptions,
  Change,
  IgnoreAbove,
  Look,
  LookOptions,
  MergeOptions,
  PatchOptions,
  Plan,
  PlanOptions,
  Restored,
  Skipped,
  Snapshot,
  Snapshots,
  SnapshotsOptions,
  Step,
  Tracker,
  TrackOptions,
} from "./types.ts";
