// Whatever changes a task first locks its row, and changes its job in the same transaction. So a task that is queued
// or running has exactly one job, and a message can never arrive unnoticed just as its task ends.
import { randomUUID } from "node:crypto";
import type { JobInsert, PgBoss } from "pg-boss";
import type { Sql } from "./database.ts";
import { INBOX, QUEUE, TASKS } from "./schema.ts";
import { parseSpec, type Spec, type TaskRow, type TaskStatus, textSchema } from "./task.ts";

export type TaskChange = Partial<Omit<TaskRow, "id" | "name" | "spec" | "updated_at"> & { status: TaskStatus }>;

/** Begins the id of a message that is the fleet's own. */
export const GO_ON_PREFIX = "go-on:";

export const ABORTED: TaskChange = { status: "aborted", job: null, problem: null, result: null };

export async function lockTask(sql: Sql, name: string): Promise<TaskRow | undefined> {
  return (await sql.rows<TaskRow>(`SELECT * FROM ${TASKS} WHERE name = $1 FOR UPDATE`, name))[0];
}

export async function changeTask(sql: Sql, id: string, change: TaskChange): Promise<void> {
  const columns = Object.keys(change).map((column, index) => `${column} = $${index + 2}`);
  await sql.rows(
    `UPDATE ${TASKS} SET ${columns.join()}, updated_at = now() WHERE id = $1`,
    id,
    ...Object.values(change),
  );
}

export function newJob(name: string, { leaseMs }: Spec): JobInsert & { id: string } {
  return { id: randomUUID(), data: { name }, heartbeatSeconds: Math.ceil(leaseMs / 1000) };
}

/** For a task that has no job. It goes ahead of those that have never started. */
export async function requeue(
  { boss, sql }: { boss: PgBoss; sql: Sql },
  task: TaskRow,
  change: TaskChange,
  delaySeconds = 0,
): Promise<void> {
  const job = { ...newJob(task.name, parseSpec(task.spec)), priority: 1, startAfter: String(delaySeconds) };
  await boss.insert(QUEUE, [job], { db: sql });
  await changeTask(sql, task.id, { ...change, status: "queued", job: job.id, attempt: null, result: null });
}

/** Without text, it is an abort. */
export async function post(sql: Sql, taskId: string, { id, text }: { id: string; text?: string }): Promise<void> {
  await sql.rows(`INSERT INTO ${INBOX} (task, id, text) VALUES ($1, $2, $3)`, taskId, id, JSON.stringify(text) ?? null);
}

/** Starts another run after one that ended in an error. */
export async function postGoOn(sql: Sql, task: TaskRow): Promise<void> {
  const { text } = parseSpec(task.spec);
  // The task is repeated, since the session may have been removed, or may forget between runs.
  const again = `The last run ended with an error. Go on with the task:\n\n${text}`;
  // A message that is too large would block the inbox for good.
  await post(sql, task.id, {
    id: GO_ON_PREFIX + randomUUID(),
    text: textSchema.safeParse(again).success ? again : text,
  });
}

/** Whether the newest thing in the inbox is an abort, so that nothing is left to be run. */
export async function isAbortWaiting(sql: Sql, taskId: string): Promise<boolean> {
  const [newest] = await sql.rows<{ isAbort: boolean }>(
    `SELECT text IS NULL AS "isAbort" FROM ${INBOX} WHERE task = $1 ORDER BY seq DESC LIMIT 1`,
    taskId,
  );
  return newest?.isAbort ?? false;
}

export async function countMail(sql: Sql, taskId: string): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(`SELECT count(*)::int FROM ${INBOX} WHERE task = $1`, taskId);
  return row?.count ?? 0;
}
