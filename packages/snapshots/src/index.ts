export { SnapshotError, type SnapshotErrorCode } from "./errors.ts";
export { openSnapshots } from "./open-snapshots.ts";
export { readIgnoresAbove } from "./scan/ignore-rules.ts";
export type {
  ApplyOptions,
  Change,
  IgnoreAbove,
  PatchOptions,
  Restored,
  Skipped,
  Snapshot,
  Snapshots,
  SnapshotsOptions,
  Step,
} from "./types.ts";
