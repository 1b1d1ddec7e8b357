// Whatever changes a task first locks its row, and changes its job in the same transaction. So a task that is queued
// or running has exactly one job, and no message or answer can arrive unnoticed just as its task ends or begins to wait.
import { randomUUID } from "node:crypto";
import type { JobInsert } from "pg-boss";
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

export function newJob(
  { name, owner }: Pick<TaskRow, "name" | "owner">,
  { leaseMs }: Spec,
): JobInsert & { id: string } {
  const heartbeatSeconds = Math.ceil(leaseMs / 1000);
  return { id: randomUUID(), data: { name }, heartbeatSeconds, ...(owner !== null && { group: { id: owner } }) };
}

/** Gives the job's id. It goes ahead of those of tasks that have never started. */
export async function addJob(sql: Sql, task: TaskRow, delaySeconds: number): Promise<string> {
  const job = { ...newJob(task, parseSpec(task.spec)), priority: 1, startAfter: String(delaySeconds) };
  await sql.boss.insert(QUEUE, [job], { db: sql });
  return job.id;
}

/** For a task that has no job. */
export async function requeue(sql: Sql, task: TaskRow, change: TaskChange, delaySeconds = 0): Promise<void> {
  const job = await addJob(sql, task, delaySeconds);
  await changeTask(sql, task.id, { ...change, status: "queued", job, attempt: null, result: null });
}

/** Without text, it is an abort. */
export async function post(sql: Sql, taskId: string, { id, text }: { id: string; text?: string }): Promise<void> {
  await sql.rows(`INSERT INTO ${INBOX} (task, id, text) VALUES ($1, $2, $3)`, taskId, id, JSON.stringify(text) ?? null);
}

/** An answer that is already there is not added again. */
export async function postAnswer(sql: Sql, taskId: string, waitId: string, answerJson: string): Promise<void> {
  await sql.rows(
    `INSERT INTO ${INBOX} (task, id, text, is_answer) SELECT $1, $2, $3, true
     WHERE NOT EXISTS (SELECT FROM ${INBOX} WHERE task = $1 AND is_answer AND id = $2 AND text = $3)`,
    taskId,
    JSON.stringify(waitId),
    answerJson,
  );
}

/** An answer is posted only for a wait that is open, so one for any other has been dealt with. */
export async function dropAnswers(sql: Sql, taskId: string, open: readonly { id: string }[]): Promise<void> {
  const kept = open.map(({ id }) => JSON.stringify(id));
  await sql.rows(`DELETE FROM ${INBOX} WHERE task = $1 AND is_answer AND id <> ALL($2)`, taskId, kept);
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
    `SELECT text IS NULL AS "isAbort" FROM ${INBOX} WHERE task = $1 AND NOT is_answer ORDER BY seq DESC LIMIT 1`,
    taskId,
  );
  return newest?.isAbort ?? false;
}

export async function countMail(sql: Sql, taskId: string, { withoutMessages = false } = {}): Promise<number> {
  const count = `SELECT count(*)::int FROM ${INBOX} WHERE task = $1 AND (NOT $2 OR is_answer OR text IS NULL)`;
  const [row] = await sql.rows<{ count: number }>(count, taskId, withoutMessages);
  return row?.count ?? 0;
}
