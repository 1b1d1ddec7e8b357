export { SnapshotError, type SnapshotErrorCode } from "./errors.ts";
export { openSnapshots } from "./open-snapshots.ts";
export type { Change, PatchOptions, Restored, Skipped, Snapshot, Snapshots, SnapshotsOptions, Step } from "./types.ts";
