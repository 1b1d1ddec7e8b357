// What can be done with a stored session without opening it. None of it disturbs a host that is running the session.
import type { LogInfo, Store } from "@fairlead/durable-outbox";
import { noUsage } from "@fairlead/internals";
import { z } from "zod";
import { parseOptions, SessionError } from "../errors.ts";
import { type StoredEvent, toEvent } from "./events.ts";
import { checkFormat, LOG_PREFIX, loadState, logName, readRecords } from "./reader.ts";
import type { RunReason, RunResult, SessionUsage } from "./records.ts";
import { summarise, summarySchema } from "./summary.ts";

const LOGS_PER_PAGE = 500;

export interface ReadOptions {
  /** Starts after the event with this `seq`, without reading what comes before it. Default 0. */
  after?: number;
  /** Waits for further events until `signal` aborts. */
  follow?: boolean;
  signal?: AbortSignal;
}

export const afterSchema = z.object({ after: z.int().nonnegative().default(0) });

/** A session's stored events. It only reads, so the session may be running in another process. */
export async function* readSession(store: Store, name: string, options: ReadOptions = {}): AsyncGenerator<StoredEvent> {
  const { after } = parseOptions(afterSchema, options);
  const log = await store.stat(logName(name));
  if (!log) throw notFound(name);
  if (after > 0) checkFormat(name, log.cursor);
  for await (const { seq, record } of readRecords(store, name, { ...options, after })) {
    const event = record && toEvent(record, seq);
    if (event) yield event;
  }
}

export interface SessionSummary {
  name: string;
  /** `running` also covers a run whose host died. */
  status: "running" | "idle";
  model: string;
  /** As given to the latest `openSession`. */
  metadata: Record<string, unknown> | undefined;
  lastResult: RunResult | undefined;
  usage: SessionUsage;
}

/** Reads the whole journal, without taking the session over. Undefined if there is no such session. */
export async function inspectSession(
  store: Store,
  name: string,
  options: { signal?: AbortSignal } = {},
): Promise<SessionSummary | undefined> {
  if (!(await store.stat(logName(name)))) return undefined;
  const state = await loadState(store, name, options.signal);
  const { opened, lastResult, usage } = state;
  if (!opened) return undefined;
  return { name, status: summarise(state).status, model: opened.model, metadata: opened.metadata, lastResult, usage };
}

export interface ListedSession {
  name: string;
  /** In milliseconds since the epoch. */
  createdAt: number;
  updatedAt: number;
  /** `unreadable` is for a journal that is damaged or from a newer release; `inspectSession` says which. */
  status: SessionSummary["status"] | "unreadable";
  model?: string;
  usage: SessionUsage;
  /** Its first 200 characters. */
  firstMessage?: string;
  /** Why the last run ended. */
  lastReason?: RunReason;
}

export interface ListSessionsOptions {
  /** Default: all. */
  limit?: number;
  status?: ListedSession["status"];
}

const listSchema = z.object({ status: z.enum([...summarySchema.shape.status.options, "unreadable"]).optional() });

/** Newest first. It reads no journal, but for one in format 1 that has not been opened since. */
export async function listSessions(store: Store, options: ListSessionsOptions = {}): Promise<ListedSession[]> {
  const { status } = parseOptions(listSchema, options);
  const { limit = Number.POSITIVE_INFINITY } = options;
  const pageSize = status && limit > 0 ? LOGS_PER_PAGE : options.limit;
  const found: ListedSession[] = [];
  for (let before: number | undefined; ; ) {
    const logs = await store.list({ prefix: LOG_PREFIX, limit: pageSize, before });
    for (const log of logs) {
      const session = await describe(store, log);
      if ((!status || session.status === status) && found.push(session) >= limit) return found;
    }
    if (!status || logs.length < LOGS_PER_PAGE) return found;
    before = logs.at(-1)?.id;
  }
}

async function describe(store: Store, { cursor, createdAt, updatedAt, ...log }: LogInfo): Promise<ListedSession> {
  const name = log.name.slice(LOG_PREFIX.length);
  try {
    checkFormat(name, cursor);
    const { format: _format, ...summary } =
      summarySchema.safeParse(cursor).data ?? summarise(await loadState(store, name));
    return { name, createdAt, updatedAt, ...summary };
  } catch (error) {
    // One journal that cannot be read must not hide the others.
    const { code } = error as { code?: unknown };
    if (code !== "journal_unreadable" && code !== "damaged" && code !== "not_found") throw error;
    return { name, createdAt, updatedAt, status: "unreadable", usage: noUsage() };
  }
}

/** A host that is running the session stops with `taken_over`. */
export async function deleteSession(store: Store, name: string): Promise<void> {
  if (!(await store.stat(logName(name)))) throw notFound(name);
  await store.delete(logName(name));
}

function notFound(name: string): SessionError {
  return new SessionError("not_found", `There is no session named "${name}"`);
}
