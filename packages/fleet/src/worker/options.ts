import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import type { Store } from "@fairlead/durable-outbox";
import type { OpenedSession, Session, SessionEvent } from "@fairlead/live-session/host";
import { z } from "zod";
import { validate } from "../errors.ts";
import type { FleetOptions } from "../fleet.ts";
import type { TaskStatus } from "../task.ts";

/** Hand `name`, `store`, `onEvent` and `signal` on to `openSession`. */
export interface TaskContext {
  name: string;
  /** Opens the journal only while this worker holds the task. */
  store: Store;
  onEvent(this: void, event: SessionEvent): void;
  signal: AbortSignal;
  settings: Record<string, unknown>;
  workspace: string | undefined;
  /** Hide these from commands, so that they cannot remove the workspace's mark. */
  hidden: string[];
}

export type WorkerEvent =
  | { type: "task_started"; name: string; isTakeover: boolean }
  | { type: "task_ended"; name: string; status: Exclude<TaskStatus, "queued" | "running">; problem?: string }
  /** Without a `problem`, it was handed back or has new messages. */
  | { type: "task_requeued"; name: string; problem?: string }
  /** It is another worker's by now, or was removed. */
  | { type: "task_lost"; name: string }
  | { type: "warning"; message: string };

export interface WorkerOptions extends FleetOptions {
  /** Opens a task's session, and sends it nothing. If this throws, the task is offered to the other workers. */
  open(task: TaskContext): Promise<Session | OpenedSession>;
  /** Sessions at a time. Default 4. */
  concurrency?: number;
  /** How long `close` lets running tool calls finish. Default 10 s. */
  graceMs?: number;
  /** How often it asks for tasks and messages. Default 500 ms. */
  pollMs?: number;
  onEvent?(event: WorkerEvent): void;
}

const numbersSchema = z.object({
  concurrency: z.int().min(1).default(4),
  graceMs: z.number().min(0).max(86_400_000).default(10_000),
  pollMs: z.number().min(1).max(60_000).default(500),
});

export type WorkerSettings = WorkerOptions & z.infer<typeof numbersSchema> & { id: string };

export function resolveOptions(options: WorkerOptions): WorkerSettings {
  const id = `${hostname()}:${process.pid}:${randomBytes(2).toString("hex")}`;
  return { ...options, ...validate(numbersSchema, options, "A worker's option"), id };
}
