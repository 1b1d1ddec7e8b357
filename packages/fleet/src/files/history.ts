// Diff, undo and fork of a task with a private copy. All that changed in a copy is the task's own, and each of its
// snapshots is in Postgres. So no file is written here: going back only changes which one the next copy is made from.
import type { Store } from "@fairlead/durable-outbox";
import {
  deleteSession,
  forkSession,
  readOpening,
  redoSession,
  type RewindOptions,
  rewindSession,
  undoSession,
  type Workspace,
} from "@fairlead/live-session/host";
import type { Snapshots } from "@fairlead/snapshots";
import type { Database } from "../database.ts";
import { FleetError, validate } from "../errors.ts";
import { ARCHIVES, PIECES, TASKS } from "../schema.ts";
import { nameSchema, type TaskRow } from "../task.ts";
import { openStored, stepsBetween } from "./changes.ts";
import type { GoBack, TaskHistory } from "./task-changes.ts";

export async function openHistory(
  db: Database,
  store: Store,
  task: TaskRow,
  signal: AbortSignal | undefined,
): Promise<TaskHistory> {
  const { name, first_snapshot: first } = task;
  const { snapshots, close } = await openStored(db, task, { signal });
  const head = { id: task.last_snapshot };
  const rewinding = ({ keepsFiles, isPreview }: GoBack = {}): RewindOptions => ({
    isPreview,
    snapshots: keepsFiles ? undefined : storedWorkspace(db, task, snapshots, head),
    takeOver: false,
    signal,
  });
  return {
    changes: async () => ({ changes: await snapshots.diff(stepsBetween(first, head.id), { signal }), isCovered: true }),
    patch: (step) => snapshots.patch(step ? [step].flat() : stepsBetween(first, head.id), { signal }),
    review: async (steps = stepsBetween(first, head.id), options) => ({
      files: await snapshots.review(steps, { signal, ...options }),
      isCovered: true,
    }),
    redo: (options) => redoSession(store, name, rewinding(options)),
    undo: (options) => undoSession(store, name, rewinding(options)),
    rewind: (options) => rewindSession(store, name, { ...rewinding(options), to: options.to }),
    async fork(newName, options = {}) {
      validate(nameSchema, newName, "The name");
      let snapshot = first;
      const { at } = await forkSession(store, name, newName, {
        at: options.at,
        storedSettings: (await readOpening(store, name, { signal }))?.storedSettings,
        prepare: (step) => Promise.resolve(void (snapshot = step.snapshot ?? first)),
        signal,
      });
      await copyTask(db, task, newName, snapshot).catch(async (error: unknown) => {
        await deleteSession(store, newName);
        throw error;
      });
      return { at, warnings: [] };
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

function storedWorkspace(db: Database, task: TaskRow, snapshots: Snapshots, head: { id: string | null }): Workspace {
  const nothing = { untouched: [], lost: [], conflicts: [], uncertain: [], inUse: [] };
  const take = (): ReturnType<Snapshots["take"]> => snapshots.get(head.id ?? task.base ?? "");
  const stored: Snapshots = {
    ...snapshots,
    take,
    async plan(steps, options) {
      const [step] = stepsBetween(head.id, steps.at(-1)?.to);
      return { ...nothing, step, changes: await snapshots.diff(step ? [step] : [], { signal: options?.signal }) };
    },
    async carryOut({ from, to }) {
      // A worker that has claimed the task makes its copy from what the row said then.
      const moved = await db.query(
        `UPDATE ${TASKS} SET last_snapshot = $3
         WHERE id = $1 AND last_snapshot IN ($2, $3) AND status NOT IN ('queued', 'running') RETURNING id`,
        [task.id, from, to],
      );
      if (moved.length === 0) throw new FleetError("wrong_status", `"${task.name}" has been queued again`);
      head.id = to;
      return { notKept: [] };
    },
  };
  return stored;
}

/** The fork gets archives of its own, so that it outlives the task. It has ended, until it is steered. */
function copyTask(db: Database, task: TaskRow, name: string, snapshot: string | null): Promise<void> {
  return db.transaction(async (sql) => {
    const [fork] = await sql.rows<{ id: string }>(
      `INSERT INTO ${TASKS} (name, spec, owner, status, base, first_snapshot, last_snapshot)
       SELECT $2, spec, owner, 'completed', base, first_snapshot, coalesce($3, first_snapshot)
       FROM ${TASKS} WHERE id = $1 FOR SHARE ON CONFLICT DO NOTHING RETURNING id`,
      task.id,
      name,
      snapshot,
    );
    if (!fork) throw new FleetError("name_taken", `A task named "${name}" exists, or "${task.name}" has been removed`);
    await sql.rows(
      `WITH own AS MATERIALIZED (
         SELECT *, gen_random_uuid() AS copy FROM ${ARCHIVES} WHERE task = $1 AND snapshot IS NOT NULL
       ), copied AS (
         INSERT INTO ${ARCHIVES} (id, seq, task, snapshot) OVERRIDING SYSTEM VALUE SELECT copy, seq, $2, snapshot FROM own
       )
       INSERT INTO ${PIECES} SELECT copy, position, bytes FROM ${PIECES} JOIN own ON archive = own.id`,
      task.id,
      fork.id,
    );
  });
}
