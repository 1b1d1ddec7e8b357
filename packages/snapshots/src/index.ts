export { SnapshotError, type SnapshotErrorCode } from "./errors.ts";
export { openSnapshots } from "./open-snapshots.ts";
export type {
  ApplyOptions,
  Change,
  PatchOptions,
  Restored,
  Skipped,
  Snapshot,
  Snapshots,
  SnapshotsOptions,
  Step,
} from "./types.ts";
