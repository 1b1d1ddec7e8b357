export { FleetError, type FleetErrorCode } from "./errors.ts";
export { type CallOptions, type Fleet, type FleetOptions, openFleet } from "./fleet.ts";
export type { TaskChanges, TaskHistory } from "./files/task-changes.ts";
export type { NewTask, SnapshotOptions, Submitted, Task, TaskStatus, TaskWait } from "./task.ts";
export type { TaskContext, WorkerEvent, WorkerOptions } from "./worker/options.ts";
export { startWorker, type Worker } from "./worker/worker.ts";
