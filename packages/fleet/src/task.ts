import { jsonBytes, OWNER } from "@fairlead/internals";
import type { RunResult, Wait } from "@fairlead/live-session/host";
import { z } from "zod";

/** A session's own default, so that no message is accepted here and refused there. */
const MAX_MESSAGE_BYTES = 8 * 2 ** 20;

export interface NewTask {
  /** Also the name of its session. Up to 200 characters. */
  name: string;
  /** Whose task and session it is, in up to 200 characters. Workers take the owners' tasks in turn. */
  owner?: string | undefined;
  /** The first message. Up to 8 MiB. */
  text: string;
  /**
   * A folder that has this path on every worker. A marker file is put in it, and a worker that lacks it declines the
   * task.
   */
  workspace?: string;
  /** Stores `workspace` in Postgres instead, as it is now. The task then works in a private copy, on any worker. */
  snapshot?: boolean | SnapshotOptions;
  /** Your own JSON, given to the worker's `open`. It is stored unencrypted. */
  settings?: Record<string, unknown>;
  /** How long its worker may be silent before another takes over. From 10 s; default 30 s. */
  leaseMs?: number;
  /** Attempts that may fail in a row, with no tool call finished in between, before it is parked. Default 5. */
  maxFailures?: number;
}

export interface SnapshotOptions {
  /** Paths to leave out, beside `.git` and all that git ignores. */
  exclude?: readonly string[];
  /** Also stores the single files that git ignores, such as `.env`. Ignored folders stay out. */
  includesIgnored?: boolean;
  /** What the folder may take in Postgres, compressed. The task's changes may take as much again. Default 256 MiB. */
  maxBytes?: number;
}

const STATUSES = ["queued", "running", "waiting", "completed", "aborted", "turn_limit", "budget", "parked"] as const;
const statusSchema = z.enum(STATUSES);
export type TaskStatus = (typeof STATUSES)[number];

export interface Submitted {
  name: string;
  /** False if the same task had been submitted before. */
  isNew: boolean;
  /** For a new task with a `snapshot`: up to 100 paths that its copy lacks, ignored files first. */
  leftOut?: string[];
  /** Set for a new task if another that has not ended works in the same folder. */
  sharesFolder?: true;
}

/** `preview` is the start of the wait's details or arguments, as JSON. `inspectSession` gives them whole. */
export type TaskWait = Omit<Wait, "arguments" | "details"> & { preview: string };

export interface Task {
  /** Larger for a task that was submitted later. */
  id: number;
  name: string;
  owner?: string;
  status: TaskStatus;
  /** The one that runs it, or last did. */
  worker: string | undefined;
  failures: number;
  /** Why it is parked, or why its last attempt failed. */
  problem: string | undefined;
  result: RunResult | undefined;
  /** If it is `waiting`: up to 20 of its waits, with those of its children. */
  waits?: TaskWait[];
  /** Milliseconds since the epoch. */
  updatedAt: number;
}

export const nameSchema = z
  .string()
  .refine(
    (name) => name.length <= 200 && Buffer.byteLength(name) <= 500 && /^[^\p{Cc}\p{Cs}]+$/u.test(name),
    "must have 1 to 200 characters, in up to 500 bytes, and no control character",
  );

export const ownerSchema = z.string().regex(OWNER.pattern, OWNER.rule);

export const textSchema = z
  .string()
  .refine((text) => text.trim() !== "", "must not be empty")
  .refine((text) => jsonBytes(text) <= MAX_MESSAGE_BYTES, "must not be over 8 MiB");

const copySchema = z.object({
  exclude: z.array(z.string()).default([]),
  includesIgnored: z.boolean().optional(),
  maxBytes: z
    .int()
    .positive()
    .default(256 * 2 ** 20),
});
export type CopySpec = z.infer<typeof copySchema>;

/** A stored format. */
export const specSchema = z.object({
  text: textSchema,
  workspace: z.string().min(1).optional(),
  mark: z.string().optional(),
  snapshot: copySchema.optional(),
  ignoresAbove: z.array(z.object({ toWorkspace: z.string(), base64: z.string() })).optional(),
  /** The ignored files that stayed at home. What the task writes at their paths is not kept, and so cannot replace them. */
  ignoredFiles: z.array(z.string()).optional(),
  settings: z.record(z.string(), z.unknown()).default({}),
  leaseMs: z.number().min(10_000).max(86_400_000).default(30_000),
  maxFailures: z.int().min(1).default(5),
});
export type Spec = z.infer<typeof specSchema>;

export const newTaskSchema = specSchema
  .omit({ mark: true, ignoresAbove: true, ignoredFiles: true })
  .extend({
    name: nameSchema,
    owner: ownerSchema.optional(),
    snapshot: z
      .preprocess((given) => (given === true ? {} : given === false ? undefined : given), copySchema.optional())
      .optional(),
  })
  .refine(({ snapshot, workspace }) => !snapshot || workspace, "a snapshot needs a workspace");

export function parseSpec(stored: string): Spec {
  return specSchema.parse(JSON.parse(stored));
}

/** As `pg` gives it. */
export interface TaskRow {
  id: string;
  name: string;
  owner: string | null;
  spec: string;
  status: string;
  job: string | null;
  attempt: number | null;
  claimed_seq: number | null;
  worker: string | null;
  failures: number;
  refused_by: string[];
  problem: string | null;
  result: string | null;
  waits: string | null;
  base: string | null;
  first_snapshot: string | null;
  last_snapshot: string | null;
  applied: string | null;
  updated_at: Date;
}

export function toTask(
  row: Pick<
    TaskRow,
    "id" | "name" | "owner" | "status" | "worker" | "failures" | "problem" | "result" | "waits" | "updated_at"
  >,
): Task {
  return {
    id: Number(row.id),
    name: row.name,
    ...(row.owner !== null && { owner: row.owner }),
    status: statusSchema.parse(row.status),
    worker: row.worker ?? undefined,
    failures: row.failures,
    problem: row.problem === null ? undefined : z.string().parse(JSON.parse(row.problem)),
    result: row.result === null ? undefined : (JSON.parse(row.result) as RunResult),
    ...(row.status === "waiting" && { waits: JSON.parse(row.waits ?? "[]") as TaskWait[] }),
    updatedAt: row.updated_at.getTime(),
  };
}
