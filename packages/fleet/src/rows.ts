// Whatever changes a task first locks its row, and changes its job in the same transaction. So a task that is queued
// or running has exactly one job, and a message can never arrive unnoticed just as its task ends.
import { randomUUID } from "node:crypto";
import type { JobInsert, PgBoss } from "pg-boss";
import type { Sql } from "./database.ts";
import { INBOX, QUEUE, TASKS } from "./schema.ts";
import { parseSpec, type Spec, type TaskRow, type TaskStatus } from "./task.ts";

export type TaskChange = Partial<Omit<TaskRow, "id" | "name" | "spec" | "updated_at"> & { status: TaskStatus }>;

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

export async function countMail(sql: Sql, taskId: string): Promise<number> {
  const [row] = await sql.rows<{ count: number }>(`SELECT count(*)::int FROM ${INBOX} WHERE task = $1`, taskId);
  return row?.count ?? 0;
}
