// The two transactions around an attempt. pg-boss refuses both to a worker whose job it has taken back.
import type { RunResult, Wait } from "@fairlead/live-session/host";
import type { JobAttempt } from "pg-boss";
import type { Database, Sql } from "../database.ts";
import {
  ABORTED,
  addJob,
  changeTask,
  countMail,
  dropAnswers,
  isAbortWaiting,
  lockTask,
  postGoOn,
  requeue,
  type TaskChange,
} from "../rows.ts";
import { QUEUE } from "../schema.ts";
import { parseSpec, type TaskRow, type TaskWait } from "../task.ts";
import { secondsToDeadline } from "../waits.ts";
import type { WorkerEvent } from "./options.ts";

const LONGEST_DELAY_SECONDS = 60;
const HOSTED = { problem: "Another process has its session open", delaySeconds: 2 };
/** The most that pg-boss allows. It lists the oldest first, and keeps the workers of the last week. */
const MAX_INSTANCES = 100_000;

/**
 * How an attempt ended. `refused`: this worker cannot open the session, though another might. `hosted`: another process
 * has it open, which is no failure.
 */
export type Outcome =
  | { type: "ended"; result: RunResult }
  | { type: "waiting"; waits: Wait[]; listed: TaskWait[]; isFull: boolean }
  | { type: "handed_back" }
  | { type: "hosted" }
  | { type: "failed" | "refused" | "parked"; problem: string };

export interface Claimant {
  db: Database;
  worker: string;
  name: string;
  job: JobAttempt;
}

export interface Claim {
  task: TaskRow;
  isTakeover: boolean;
  /** The `claimed_seq` of the worker before. */
  earlierSeq: number | null;
  /** Set if so many workers died on this task that it is parked instead of run. */
  verdict?: Outcome;
}

/** Undefined if the job is no longer this worker's, or no longer the task's. */
export function claim(
  { db, worker, name, job }: Claimant,
  seq: number | null,
  signal: AbortSignal,
): Promise<Claim | undefined> {
  return db.transaction(async (sql) => {
    const task = await lockTask(sql, name);
    if (task?.job !== job.id) {
      await db.boss.deleteJob(QUEUE, job, { db: sql });
      return undefined;
    }
    if ((await db.boss.touch(QUEUE, job, { db: sql })).affected === 0) return undefined;
    const isTakeover = task.attempt !== null && task.attempt !== job.retryCount;
    const problem = `Its worker, ${task.worker}, died or was cut off`;
    const failures = task.failures + Number(isTakeover);
    const change = { status: "running", worker, attempt: job.retryCount, claimed_seq: seq, failures } as const;
    await changeTask(sql, task.id, isTakeover ? { ...change, problem: JSON.stringify(problem) } : change);
    const isSpent = isTakeover && failures >= parseSpec(task.spec).maxFailures;
    const verdict = isSpent ? ({ type: "parked", problem } as const) : undefined;
    return { task: { ...task, ...change }, isTakeover, earlierSeq: task.claimed_seq, verdict };
  }, signal);
}

/** Gives up the job, and says what became of the task, if that is news. */
export async function settle(claimant: Claimant, outcome: Outcome): Promise<WorkerEvent | undefined> {
  const { db, worker, name, job } = claimant;
  const instances = outcome.type === "refused" ? await db.boss.getInstances({ limit: MAX_INSTANCES }) : [];
  const others = instances.flatMap(({ live, name: id }) => (live && id && id !== worker ? id : []));

  return db.transaction(async (sql): Promise<WorkerEvent | undefined> => {
    const task = await lockTask(sql, name);
    const { affected } = await db.boss.deleteJob(QUEUE, job, { db: sql });
    if (affected === 0 || task?.job !== job.id) return { type: "task_lost", name };
    const hasEndedWell = outcome.type === "ended" && outcome.result.reason !== "error";
    // An abort that this attempt missed ends the task here, with no further attempt.
    if (!hasEndedWell && (await isAbortWaiting(sql, task.id))) {
      await changeTask(sql, task.id, ABORTED);
      return { type: "task_ended", name, status: "aborted" };
    }
    if (outcome.type === "handed_back") return queueAgain(sql, task, {});
    if (outcome.type === "hosted") {
      const event = await queueAgain(sql, task, {}, HOSTED.problem, HOSTED.delaySeconds);
      return task.problem === JSON.stringify(HOSTED.problem) ? undefined : event;
    }
    if (outcome.type === "ended") return end(sql, task, outcome.result);
    if (outcome.type === "waiting") return putToSleep(sql, task, outcome);

    const { problem } = outcome;
    if (outcome.type === "parked") return park(sql, task, problem, {});
    const hasRefusedBefore = task.refused_by.includes(worker);
    const refusedBy = [...task.refused_by.filter((id) => others.includes(id)), worker];
    // One worker that lacks a mount or a key must not park what the others could run.
    if (outcome.type === "refused" && others.some((id) => !refusedBy.includes(id))) {
      const event = await queueAgain(sql, task, { refused_by: refusedBy }, problem, 1);
      return hasRefusedBefore ? undefined : event;
    }
    const change = { failures: task.failures + 1, ...(outcome.type === "refused" && { refused_by: refusedBy }) };
    if (change.failures >= parseSpec(task.spec).maxFailures) return park(sql, task, problem, change);
    return queueAgain(sql, task, change, problem, delayAfter(task));
  });
}

function delayAfter({ failures }: TaskRow): number {
  return Math.min(2 ** failures, LONGEST_DELAY_SECONDS);
}

async function end(sql: Sql, task: TaskRow, result: RunResult): Promise<WorkerEvent> {
  await dropAnswers(sql, task.id, []);
  if ((await countMail(sql, task.id)) > 0) return queueAgain(sql, task, {});
  const change = { result: JSON.stringify(result) };
  if (result.reason === "error") {
    const [problem, failures] = [result.error ?? "The run failed", task.failures + 1];
    if (!result.retryable || failures >= parseSpec(task.spec).maxFailures)
      return park(sql, task, problem, { ...change, failures });
    await postGoOn(sql, task);
    return queueAgain(sql, task, { failures }, problem, delayAfter(task));
  }
  await changeTask(sql, task.id, { ...change, status: result.reason, job: null, failures: 0, problem: null });
  return { type: "task_ended", name: task.name, status: result.reason };
}

async function putToSleep(
  sql: Sql,
  task: TaskRow,
  { waits, listed, isFull }: Extract<Outcome, { type: "waiting" }>,
): Promise<WorkerEvent> {
  await dropAnswers(sql, task.id, waits);
  // Messages that the session has no room for must not queue the task, or it would be woken in a loop.
  if ((await countMail(sql, task.id, { withoutMessages: isFull })) > 0) return queueAgain(sql, task, {});
  const delay = secondsToDeadline(waits);
  const job = delay === undefined ? null : await addJob(sql, task, delay);
  const afresh = { attempt: null, failures: 0, refused_by: [], problem: null };
  await changeTask(sql, task.id, { ...afresh, status: "waiting", job, waits: JSON.stringify(listed) });
  return { type: "task_waiting", name: task.name, waits: listed };
}

async function park(sql: Sql, task: TaskRow, problem: string, change: TaskChange): Promise<WorkerEvent> {
  await changeTask(sql, task.id, { ...change, status: "parked", job: null, problem: JSON.stringify(problem) });
  return { type: "task_ended", name: task.name, status: "parked", problem };
}

async function queueAgain(
  sql: Sql,
  task: TaskRow,
  change: TaskChange,
  problem?: string,
  delaySeconds = 0,
): Promise<WorkerEvent> {
  await requeue(sql, task, { ...change, problem: JSON.stringify(problem) ?? null }, delaySeconds);
  return { type: "task_requeued", name: task.name, problem };
}
