import { randomUUID } from "node:crypto";
import type { Store } from "@fairlead/durable-outbox";
import { abortable } from "@fairlead/internals";
import { answerWait, deleteSession, inspectSession, SessionError, type StoredEvent } from "@fairlead/live-session/host";
import { z } from "zod";
import { Database, type Sql } from "./database.ts";
import { FleetError, validate } from "./errors.ts";
import { releaseBase } from "./files/bases.ts";
import { openChanges } from "./files/changes.ts";
import { openHistory } from "./files/history.ts";
import type { TaskChanges, TaskHistory } from "./files/task-changes.ts";
import { followTask } from "./follow.ts";
import { ABORTED, changeTask, countMail, lockTask, post, postAnswer, postGoOn, requeue } from "./rows.ts";
import { QUEUE, QUEUE_SCHEMA, TASKS } from "./schema.ts";
import { adoptSession, FIRST_MESSAGE, submitTasks } from "./submit.ts";
import {
  nameSchema,
  type NewTask,
  ownerSchema,
  parseSpec,
  type Submitted,
  type Task,
  type TaskRow,
  type TaskStatus,
  textSchema,
  toTask,
} from "./task.ts";
import { endWaits } from "./waits.ts";

const MAX_WAITING_STEERS = 1000;
const MAX_ANSWER_BYTES = 2 ** 20;
/** As a task's `problem` stores it. */
const BEING_REMOVED = JSON.stringify("It is being removed");
const steerSchema = z.object({ text: textSchema, id: z.string().regex(/^[!-~]{1,150}$/) });
/**
 * A task counts as queued once pg-boss has taken its job back from a silent worker, though its row still says running.
 */
const VIEW = `(
  SELECT t.id, t.name, t.owner, t.worker, t.failures, t.problem, t.result, t.waits, t.updated_at,
    CASE WHEN t.status = 'running' AND j.state <> 'active' THEN 'queued' ELSE t.status END AS status
  FROM ${TASKS} t LEFT JOIN ${QUEUE_SCHEMA}.job j ON j.name = '${QUEUE}' AND j.id = t.job
) tasks`;

export interface FleetOptions {
  /** `postgres://…`. No error repeats its password. */
  url: string;
  /** Where the sessions are journalled: the same store for all, usually in the same database. It is left open. */
  store: Store;
  /** Aborts the opening only. It gives up on a silent server after 30 s. */
  signal?: AbortSignal;
}

export interface CallOptions {
  /**
   * Ends the wait. The change may have been made all the same. The call is safe to repeat, except a `steer` without an
   * `id`.
   */
  signal?: AbortSignal;
}

export interface Fleet extends AsyncDisposable {
  /** Queues all of the tasks or none. One that was submitted before is left as it is. */
  submit(tasks: readonly NewTask[], options?: CallOptions): Promise<Submitted[]>;
  /** Makes a task of an idle session, such as a fork, with that session's owner. It counts as completed until it is steered. */
  adopt(task: Omit<NewTask, "text" | "owner" | "snapshot">, options?: CallOptions): Promise<void>;
  get(name: string, options?: CallOptions): Promise<Task>;
  /** The folder that the task works in, or on a copy of. Undefined if it names none. */
  workspaceOf(name: string, options?: CallOptions): Promise<string | undefined>;
  /** Newest first. `before` takes an `id`, for paging. The default `limit` is 1,000. */
  list(
    options?: { status?: TaskStatus; owner?: string; limit?: number; before?: number } & CallOptions,
  ): Promise<Task[]>;
  /** The journalled events from the start, through any takeovers, until the task has ended, waits or is parked. */
  follow(name: string, options?: CallOptions): AsyncGenerator<StoredEvent>;
  /**
   * Adds a message, and queues the task again if it had ended. Once this resolves, the message reaches the journal
   * exactly once. A caller that may itself repeat the call gives an `id`. A task that waits goes on waiting.
   */
  steer(name: string, text: string, options?: { id?: string } & CallOptions): Promise<void>;
  /**
   * Answers one of the task's waits, and queues the task again if it was waiting. An approval takes `true`, `false` or
   * the reason for a refusal. The first answer counts, and a repeat is harmless. It rejects as `answerWait` does, with a
   * `SessionError`: `already_answered` for a different answer, and `not_found` for an unknown wait. If you use
   * `answerWait` itself, call `retry` to queue the task.
   */
  answer(name: string, waitId: string, answer: unknown, options?: CallOptions): Promise<void>;
  /** What a task with a `snapshot` has changed. `workspace` is where to apply it; default, the folder that was submitted. */
  openChanges(name: string, options?: { workspace?: string } & CallOptions): Promise<TaskChanges>;
  /** Diff, undo and fork of a task with a `snapshot`, from any machine. `signal` also aborts the later calls. */
  openHistory(name: string, options?: CallOptions): Promise<TaskHistory>;
  /** A running task is stopped by its worker. Any other ends at once. Its waits and children end with it. */
  abort(name: string, options?: CallOptions): Promise<void>;
  /** Queues a parked or waiting task again. If its run ended in an error, the model is asked to go on. */
  retry(name: string, options?: CallOptions): Promise<void>;
  /**
   * Removes the task, its session, its children and its stored files for good, and frees the name. Its worker stops.
   * `erase` is for files of your own, and runs first, while the task takes no steer. With it, a running task is refused.
   */
  remove(name: string, options?: { erase?(this: void): Promise<void> } & CallOptions): Promise<void>;
  close(): Promise<void>;
}

/** Submits and controls tasks from any machine. It runs none: `startWorker` does. */
export async function openFleet({ url, store, signal }: FleetOptions): Promise<Fleet> {
  return fleetOn(await Database.open(url, { supervise: false, registerInstance: false }, signal), store);
}

function fleetOn(db: Database, store: Store): Fleet {
  async function select(condition: string, values: unknown[], signal?: AbortSignal): Promise<Task[]> {
    return (await db.query<TaskRow>(`SELECT * FROM ${VIEW} WHERE ${condition}`, values, signal)).map(toTask);
  }

  async function get(name: string, { signal }: CallOptions = {}): Promise<Task> {
    const [task] = await select("name = $1", [validate(nameSchema, name, "The name")], signal);
    if (!task) throw notFound(name);
    return task;
  }

  function change<Result>(
    name: string,
    signal: AbortSignal | undefined,
    work: (sql: Sql, task: TaskRow) => Promise<Result>,
  ): Promise<Result> {
    validate(nameSchema, name, "The name");
    return db.transaction(async (sql) => {
      const task = await lockTask(sql, name);
      if (!task) throw notFound(name);
      return work(sql, task);
    }, signal);
  }

  return {
    submit: (tasks, { signal } = {}) => submitTasks(db, store, tasks, signal),
    adopt: (task, { signal } = {}) => adoptSession(db, store, task, signal),
    get,

    async workspaceOf(name, { signal } = {}) {
      const values = [validate(nameSchema, name, "The name")];
      const [task] = await db.query<Pick<TaskRow, "spec">>(`SELECT spec FROM ${TASKS} WHERE name = $1`, values, signal);
      if (!task) throw notFound(name);
      return parseSpec(task.spec).workspace;
    },

    list: async ({ status = null, owner, limit = 1000, before = Number.MAX_SAFE_INTEGER, signal } = {}) =>
      select(
        "id < $1 AND ($2::text IS NULL OR status = $2) AND ($4::text IS NULL OR owner = $4) ORDER BY id DESC LIMIT $3",
        [before, status, limit, validate(ownerSchema.optional(), owner, "The owner") ?? null],
        signal,
      ),

    follow: (name, { signal } = {}) => followTask(store, name, (until) => get(name, { signal: until }), signal),

    async steer(name, text, { id = randomUUID(), signal } = {}) {
      validate(steerSchema, { text, id }, "The message");
      await change(name, signal, async (sql, task) => {
        if (task.problem === BEING_REMOVED) throw new FleetError("wrong_status", `"${name}" is being removed`);
        if ((await countMail(sql, task.id)) >= MAX_WAITING_STEERS)
          throw new FleetError("queue_full", `${MAX_WAITING_STEERS} messages are already waiting for "${name}"`);
        await post(sql, task.id, { id: `steer:${id}`, text });
        if (!isActive(task)) await revive(sql, task);
      });
    },

    async answer(name, waitId, answer, { signal } = {}) {
      await get(name, { signal });
      const wait = (await inspectSession(store, name, { signal }))?.waits.find(({ id }) => id === waitId);
      const schema = wait?.kind === "approval" ? z.union([z.boolean(), z.string()]) : z.json();
      const json = JSON.stringify(validate(schema, answer, "The answer"));
      if (Buffer.byteLength(json) > MAX_ANSWER_BYTES)
        throw new FleetError("invalid_option", "An answer may have 1 MiB at most");
      const deliver = (): Promise<void> =>
        change(name, signal, async (sql, task) => {
          if (!isActive(task) && task.status !== "waiting") return;
          await postAnswer(sql, task.id, waitId, json);
          if (task.status === "waiting") await revive(sql, task);
        });
      // The answer is posted and the task queued in one commit, so a caller that dies after it leaves the rest to a worker.
      // The wait's own log still decides which answer is the first.
      if (wait) await deliver();
      const { isFirst } = await abortable(answerWait(store, name, waitId, answer), signal);
      // The wait was opened just after it was looked for.
      if (isFirst && !wait) await deliver();
    },

    async openChanges(name, options = {}) {
      const task = await change(name, options.signal, (_sql, row) => Promise.resolve(row));
      return openChanges(db, task, options);
    },

    async openHistory(name, { signal } = {}) {
      return openHistory(db, store, await change(name, signal, (_sql, row) => Promise.resolve(row)), signal);
    },

    async abort(name, { signal } = {}) {
      const isAborted = await change(name, signal, async (sql, task) => {
        if (!isActive(task) && task.status !== "parked" && task.status !== "waiting") return task.status === "aborted";
        // It stays in the inbox of a task that is not running, so that a later steer cannot revive the aborted run.
        await post(sql, task.id, { id: randomUUID() });
        if (await hasWorker(sql, task)) return false;
        await dropJob(sql, task);
        await changeTask(sql, task.id, ABORTED);
        return true;
      });
      if (isAborted) await endWaits(db, store, name, signal);
    },

    async retry(name, { signal } = {}) {
      await change(name, signal, async (sql, task) => {
        if (isActive(task)) return;
        if (task.status === "waiting") return revive(sql, task);
        if (task.status !== "parked")
          throw new FleetError("wrong_status", `"${name}" is not parked but ${task.status}`);
        if (toTask(task).result) await postGoOn(sql, task);
        // Send the first message again, in case the session was removed. A session that already has it ignores it.
        else await post(sql, task.id, { id: FIRST_MESSAGE, text: parseSpec(task.spec).text });
        await revive(sql, task);
      });
    },

    async remove(name, { erase, signal } = {}) {
      // The row goes last, so that a call that was cut short leaves a task to be removed again, and no orphaned session.
      const id = await change(name, signal, async (sql, task) => {
        if (erase && (await hasWorker(sql, task))) throw new FleetError("wrong_status", `"${name}" is still running`);
        await dropJob(sql, task);
        await changeTask(sql, task.id, { status: "parked", job: null, problem: BEING_REMOVED, result: null });
        return task.id;
      });
      await erase?.();
      await abortable(deleteSession(store, name), signal).catch((error: unknown) => {
        if (!(error instanceof SessionError && error.code === "not_found")) throw error;
      });
      await db.transaction(async (sql) => {
        // A retry may have queued it again.
        const [task] = await sql.rows<TaskRow>(`DELETE FROM ${TASKS} WHERE id = $1 RETURNING job, base`, id);
        if (task) await dropJob(sql, task);
        if (task?.base) await releaseBase(sql, task.base);
      }, signal);
    },

    close: () => db.close(),
    [Symbol.asyncDispose]: () => db.close(),
  };
}

async function revive(sql: Sql, task: TaskRow): Promise<void> {
  // A waiting task may have a job for its deadline.
  await dropJob(sql, task);
  await requeue(sql, task, { failures: 0, refused_by: [], problem: null });
}

async function dropJob(sql: Sql, task: TaskRow): Promise<void> {
  if (task.job !== null) await sql.boss.deleteJob(QUEUE, task.job, { db: sql });
}

async function hasWorker(sql: Sql, task: TaskRow): Promise<boolean> {
  return (await sql.rows(`SELECT FROM ${VIEW} WHERE id = $1 AND status = 'running'`, task.id)).length > 0;
}

function isActive({ status }: TaskRow): boolean {
  return status === "queued" || status === "running";
}

function notFound(name: string): FleetError {
  return new FleetError("not_found", `There is no task named "${name}"`);
}
