import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { resolve } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import type { OpenedSession, Session, SessionEvent } from "@fairlead/live-session/host";
import type { Snapshots } from "@fairlead/snapshots";
import { z } from "zod";
import { validate } from "../errors.ts";
import type { FleetOptions } from "../fleet.ts";
import type { TaskStatus, TaskWait } from "../task.ts";

/** Hand `name`, `owner`, `store`, `onEvent`, `signal` and `snapshots` on to `openSession`. */
export interface TaskContext {
  name: string;
  owner?: string;
  /** Opens journals only while this worker holds the task. */
  store: Store;
  onEvent(this: void, event: SessionEvent): void;
  signal: AbortSignal;
  settings: Record<string, unknown>;
  /** For a task with a `snapshot`, its private copy, which has a new path at each attempt. */
  workspace: string | undefined;
  /** For a private copy. Hand it to your sandbox, so that commands see each copy at the submitted folder's path. */
  standIn?: { copy: string; original: string };
  /**
   * The snapshots of a private copy. Changes that the session has not taken with them are lost with the copy. Set the
   * copy up before the session opens. In every copy after the first, the set-up's changes to snapshotted files are
   * undone. If their `take` or `diff` fails, the attempt fails.
   */
  snapshots?: Snapshots;
  /** Hide these from commands, so that they cannot remove the workspace's mark. */
  hidden: string[];
}

export type WorkerEvent =
  | { type: "task_started"; name: string; isTakeover: boolean }
  | {
      type: "task_ended";
      name: string;
      status: Exclude<TaskStatus, "queued" | "running" | "waiting">;
      problem?: string;
    }
  | { type: "task_waiting"; name: string; waits: TaskWait[] }
  /** Without a `problem`, it was handed back or has new messages. */
  | { type: "task_requeued"; name: string; problem?: string }
  /** It is another worker's by now, or was removed. */
  | { type: "task_lost"; name: string }
  | { type: "warning"; message: string };

export interface WorkerOptions extends FleetOptions {
  /**
   * Opens a task's session, and sends it nothing. If this throws, the task is offered to the other workers. Return a
   * disposable `{ session }` to close what the session needs too.
   */
  open(task: TaskContext): Promise<Session | OpenedSession>;
  /**
   * Where private copies are made, on this machine's own disk. Workers of one fleet may share it, and those of two may
   * not. Without it, tasks with a `snapshot` are left to other workers.
   */
  folder?: string;
  /** Sessions at a time. Default 4. */
  concurrency?: number;
  /** One owner's tasks that run at a time, on all workers together. Give each worker the same. Default: no limit. */
  maxTasksPerOwner?: number | undefined;
  /** How long `close` lets running tool calls finish. Default 10 s. */
  graceMs?: number;
  /** How often it asks for tasks and messages. Default 500 ms. */
  pollMs?: number;
  onEvent?(event: WorkerEvent): void;
}

const plainSchema = z.object({
  folder: z
    .string()
    .min(1)
    .transform((path) => resolve(path))
    .optional(),
  concurrency: z.int().min(1).default(4),
  maxTasksPerOwner: z.int32().min(1).optional(),
  graceMs: z.number().min(0).max(86_400_000).default(10_000),
  pollMs: z.number().min(1).max(60_000).default(500),
});

export type WorkerSettings = WorkerOptions & z.infer<typeof plainSchema> & { id: string };

export function resolveOptions(options: WorkerOptions): WorkerSettings {
  const id = `${hostname()}:${process.pid}:${randomBytes(2).toString("hex")}`;
  return { ...options, ...validate(plainSchema, options, "A worker's option"), id };
}
