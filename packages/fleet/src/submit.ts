import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Store } from "@fairlead/durable-outbox";
import { abortable } from "@fairlead/internals";
import { inspectSession } from "@fairlead/live-session/host";
import type { PgBoss } from "pg-boss";
import type { Database, Sql } from "./database.ts";
import { FleetError, validate } from "./errors.ts";
import { newJob } from "./rows.ts";
import { INBOX, QUEUE, TASKS } from "./schema.ts";
import { type NewTask, newTaskSchema, parseSpec, type Spec, type Submitted } from "./task.ts";
import { markWorkspace } from "./workspace.ts";

/** Bound one statement. */
const BATCH_TASKS = 200;
const BATCH_CHARS = 16 * 2 ** 20;
/** The id of every task's first message. */
export const FIRST_MESSAGE = "task";

interface Draft {
  name: string;
  spec: Spec;
  stored: string;
}

/** All of the tasks, or none. */
export async function submitTasks(
  db: Database,
  store: Store,
  tasks: readonly NewTask[],
  signal?: AbortSignal,
): Promise<Submitted[]> {
  signal?.throwIfAborted();
  const drafts = await abortable(prepare(tasks), signal);
  return db.transaction(async (sql) => {
    const submitted: Submitted[] = [];
    for (const batch of batches(drafts)) submitted.push(...(await insert({ sql, boss: db.boss, store }, batch)));
    return submitted;
  }, signal);
}

async function prepare(tasks: readonly NewTask[]): Promise<Draft[]> {
  const valid = tasks.map((task) => validate(newTaskSchema, task, `The task ${JSON.stringify(task.name)}`));
  const names = new Set<string>();
  for (const { name } of valid) {
    if (names.has(name)) throw new FleetError("name_taken", `Two of the tasks are named "${name}"`);
    names.add(name);
  }
  const marks = new Map<string, string>();
  const drafts: Draft[] = [];
  for (const { name, ...given } of valid) {
    const workspace = given.workspace && resolve(given.workspace);
    if (workspace && !marks.has(workspace)) marks.set(workspace, await markWorkspace(workspace));
    const stored = JSON.stringify({ ...given, workspace, mark: workspace && marks.get(workspace) });
    drafts.push({ name, spec: parseSpec(stored), stored });
  }
  return drafts;
}

function* batches(drafts: Draft[]): Generator<Draft[]> {
  let batch: Draft[] = [];
  let chars = 0;
  for (const draft of drafts) {
    batch.push(draft);
    chars += draft.stored.length;
    if (batch.length < BATCH_TASKS && chars < BATCH_CHARS) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

async function insert(
  { sql, boss, store }: { sql: Sql; boss: PgBoss; store: Store },
  batch: Draft[],
): Promise<Submitted[]> {
  const names = batch.map(({ name }) => name);
  const jobs = batch.map(({ name, spec }) => newJob(name, spec));
  const inserted = await sql.rows<{ name: string }>(
    `WITH given AS (SELECT * FROM unnest($1::text[], $2::text[], $3::uuid[], $4::text[]) AS g (name, spec, job, text)),
     added AS (
       INSERT INTO ${TASKS} (name, spec, job) SELECT name, spec, job FROM given ON CONFLICT DO NOTHING RETURNING id, name
     ), posted AS (
       INSERT INTO ${INBOX} (task, id, text) SELECT id, '${FIRST_MESSAGE}', text FROM added JOIN given ON added.name = given.name
     )
     SELECT name FROM added`,
    names,
    batch.map(({ stored }) => stored),
    jobs.map(({ id }) => id),
    batch.map(({ spec }) => JSON.stringify(spec.text)),
  );
  const added = new Set(inserted.map(({ name }) => name));

  const earlier = await sql.rows<{ name: string; spec: string }>(
    `SELECT name, spec FROM ${TASKS} WHERE name = ANY($1)`,
    names.filter((name) => !added.has(name)),
  );
  for (const { name, spec } of earlier) {
    const [old, fresh] = [parseSpec(spec), batch[names.indexOf(name)]?.spec];
    const changed = (["text", "workspace", "settings"] as const).find(
      (key) => !isDeepStrictEqual(old[key], fresh?.[key]),
    );
    if (changed) throw taken(`A task named "${name}" exists, and differs in its ${changed}`);
  }
  const sessions = await Promise.all([...added].map((name) => inspectSession(store, name)));
  const session = sessions.find((found) => found !== undefined);
  if (session) throw taken(`A session named "${session.name}" exists, and is not a task's`);

  const newJobs = jobs.filter((_, index) => added.has(names[index] ?? ""));
  if (newJobs.length > 0) await boss.insert(QUEUE, newJobs, { db: sql });
  return names.map((name) => ({ name, isNew: added.has(name) }));
}

function taken(problem: string): FleetError {
  return new FleetError("name_taken", `${problem}: remove it, or use another name. Nothing was submitted`);
}
