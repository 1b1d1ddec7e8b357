import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Store } from "@fairlead/durable-outbox";
import { abortable } from "@fairlead/internals";
import { describeSession, inspectSession, readSession } from "@fairlead/live-session/host";
import type { Database, Sql } from "./database.ts";
import { FleetError, validate } from "./errors.ts";
import { type Base, Bases } from "./files/bases.ts";
import { newJob } from "./rows.ts";
import { INBOX, QUEUE, TASKS } from "./schema.ts";
import { type NewTask, newTaskSchema, parseSpec, type Spec, type Submitted, type TaskRow } from "./task.ts";
import { markWorkspace } from "./workspace.ts";

/** Bound one statement. */
const BATCH_TASKS = 200;
const BATCH_CHARS = 16 * 2 ** 20;
/** The id of every task's first message. */
export const FIRST_MESSAGE = "task";

interface Draft {
  name: string;
  owner: string | null;
  spec: Spec;
  stored: string;
  base: Base | undefined;
}

/** All of the tasks, or none. */
export async function submitTasks(
  db: Database,
  store: Store,
  tasks: readonly NewTask[],
  signal?: AbortSignal,
): Promise<Submitted[]> {
  signal?.throwIfAborted();
  await using bases = new Bases(signal);
  const drafts = await prepare(tasks, bases, signal);
  return await db.transaction(async (sql) => {
    const submitted: Submitted[] = [];
    for (const batch of batches(drafts)) submitted.push(...(await insert(sql, store, batch)));
    const added = drafts.filter((_, index) => submitted[index]?.isNew);
    for (const base of new Set(added.map((draft) => draft.base))) await base?.store(sql);
    const shared = await findShared(sql, added);
    return submitted.map((entry, index) => {
      const draft = entry.isNew ? drafts[index] : undefined;
      if (draft?.base) return { ...entry, leftOut: draft.base.leftOut };
      return draft && shared.has(sharedFolder(draft)) ? { ...entry, sharesFolder: true } : entry;
    });
  }, signal);
}

export async function adoptSession(
  db: Database,
  store: Store,
  task: Omit<NewTask, "text" | "owner" | "snapshot">,
  signal?: AbortSignal,
): Promise<void> {
  const { name } = task;
  const session = await abortable(describeSession(store, name), signal);
  if (!session) throw new FleetError("not_found", `There is no session named "${name}"`);
  if (session.status !== "idle" || session.parent !== undefined)
    throw new FleetError("wrong_status", `Session "${name}" is in a run, or is a child`);
  let text = "Go on";
  for await (const event of readSession(store, name, { signal })) {
    if (event.type !== "user_message") continue;
    text = event.text;
    break;
  }
  await using bases = new Bases(signal);
  for (const draft of await prepare([{ ...task, text, owner: session.owner, snapshot: false }], bases, signal)) {
    const [row] = await db.query<{ isSame: boolean }>(
      `INSERT INTO ${TASKS} AS t (name, owner, spec, shared_folder, status) VALUES ($1, $2, $3, $4, 'completed')
       ON CONFLICT (name) DO UPDATE SET name = t.name RETURNING spec = $3 AND owner IS NOT DISTINCT FROM $2 AS "isSame"`,
      [name, draft.owner, draft.stored, sharedFolder(draft)],
      signal,
    );
    if (!row?.isSame) throw taken(`A task named "${name}" exists`);
  }
}

async function prepare(tasks: readonly NewTask[], bases: Bases, signal: AbortSignal | undefined): Promise<Draft[]> {
  const valid = tasks.map((task) => validate(newTaskSchema, task, `The task ${JSON.stringify(task.name)}`));
  const names = new Set<string>();
  for (const { name } of valid) {
    if (names.has(name)) throw new FleetError("name_taken", `Two of the tasks are named "${name}"`);
    names.add(name);
  }
  const marks = new Map<string, string>();
  const drafts: Draft[] = [];
  for (const { name, owner = null, ...given } of valid) {
    const workspace = given.workspace && resolve(given.workspace);
    const base = workspace && given.snapshot ? await bases.take(workspace, given.snapshot) : undefined;
    const shared = base ? undefined : workspace;
    if (shared && !marks.has(shared)) marks.set(shared, await abortable(markWorkspace(shared), signal));
    const stored = JSON.stringify({
      ...given,
      workspace,
      mark: shared && marks.get(shared),
      ignoresAbove: base?.ignoresAbove,
      ignoredFiles: base?.ignoredFiles,
    } satisfies Spec);
    drafts.push({ name, owner, spec: parseSpec(stored), stored, base });
  }
  return drafts;
}

function sharedFolder({ spec }: Draft): string | null {
  return spec.mark === undefined ? null : JSON.stringify(spec.workspace);
}

/** Those of the tasks' folders in which more than one task may still work. */
async function findShared(sql: Sql, drafts: Draft[]): Promise<Set<string | null>> {
  const rows = await sql.rows<{ folder: string }>(
    `SELECT shared_folder AS folder FROM ${TASKS}
     WHERE shared_folder IS NOT NULL AND md5(shared_folder) IN (SELECT md5(unnest($1::text[])))
       AND status IN ('queued', 'running', 'waiting')
     GROUP BY 1 HAVING count(*) > 1`,
    [...new Set(drafts.map(sharedFolder))],
  );
  return new Set(rows.map(({ folder }) => folder));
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

async function insert(sql: Sql, store: Store, batch: Draft[]): Promise<Submitted[]> {
  const names = batch.map(({ name }) => name);
  const jobs = batch.map((draft) => newJob(draft, draft.spec));
  const inserted = await sql.rows<{ name: string }>(
    `WITH given AS (
       SELECT * FROM unnest($1::text[], $2::text[], $3::uuid[], $4::text[], $5::text[], $6::text[], $7::text[])
         AS g (name, spec, job, text, base, folder, owner)
     ), added AS (
       INSERT INTO ${TASKS} (name, spec, job, base, shared_folder, owner)
       SELECT name, spec, job, base, folder, owner FROM given
       ON CONFLICT DO NOTHING RETURNING id, name
     ), posted AS (
       INSERT INTO ${INBOX} (task, id, text) SELECT id, '${FIRST_MESSAGE}', text FROM added JOIN given ON added.name = given.name
     )
     SELECT name FROM added`,
    names,
    batch.map(({ stored }) => stored),
    jobs.map(({ id }) => id),
    batch.map(({ spec }) => JSON.stringify(spec.text)),
    batch.map(({ base }) => base?.id ?? null),
    batch.map(sharedFolder),
    batch.map(({ owner }) => owner),
  );
  const added = new Set(inserted.map(({ name }) => name));

  const earlier = await sql.rows<Pick<TaskRow, "name" | "owner" | "spec">>(
    `SELECT name, owner, spec FROM ${TASKS} WHERE name = ANY($1)`,
    names.filter((name) => !added.has(name)),
  );
  for (const { name, owner, spec } of earlier) {
    // Checked first, so that the refusal says nothing of another owner's task.
    if (owner !== batch[names.indexOf(name)]?.owner) throw taken(`A task named "${name}" exists`);
    const [old, fresh] = [parseSpec(spec), batch[names.indexOf(name)]?.spec];
    const changed = (["text", "workspace", "settings"] as const).find(
      (key) => !isDeepStrictEqual(old[key], fresh?.[key]),
    );
    if (!old.snapshot !== !fresh?.snapshot) throw taken(`A task named "${name}" exists, and differs in its snapshot`);
    if (changed) throw taken(`A task named "${name}" exists, and differs in its ${changed}`);
  }
  const sessions = await Promise.all([...added].map((name) => inspectSession(store, name)));
  const session = sessions.find((found) => found !== undefined);
  if (session) throw taken(`A session named "${session.name}" exists, and is not a task's`);

  const newJobs = jobs.filter((_, index) => added.has(names[index] ?? ""));
  if (newJobs.length > 0) await sql.boss.insert(QUEUE, newJobs, { db: sql });
  return names.map((name) => ({ name, isNew: added.has(name) }));
}

function taken(problem: string): FleetError {
  return new FleetError("name_taken", `${problem}: remove it, or use another name. Nothing was submitted`);
}
