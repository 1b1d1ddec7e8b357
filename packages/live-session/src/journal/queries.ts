// What can be done with a stored session without opening it. None of it disturbs a host that is running the session.
import type { LogInfo, Store } from "@fairlead/durable-outbox";
import { codeOf, noUsage } from "@fairlead/internals";
import type { NoteReader } from "@fairlead/tool-stream";
import { z } from "zod";
import { parseOptions, SessionError } from "../errors.ts";
import { removeWaitLogs, sessionOfWaitLog, WAIT_PREFIX, waitLog } from "./answers.ts";
import { type StoredEvent, toEvent } from "./events.ts";
import { isSummaryOutdated, removeVerdictLog } from "./lift.ts";
import { journalsOf, ownerOf, ownerSchema, removeFromIndex } from "./owners.ts";
import {
  checkFormat,
  LOG_PREFIX,
  loadSession,
  loadState,
  logName,
  notFound,
  readRecord,
  readRecords,
} from "./reader.ts";
import type { RunReason, RunResult, SessionUsage } from "./records.ts";
import { removeJournal } from "./removed.ts";
import { readSummary, summarise, summarySchema } from "./summary.ts";
import { toWait, type Wait } from "./waits.ts";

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
  status: "running" | "idle" | "waiting";
  model: string;
  /** As given to the latest `openSession`. */
  metadata: Record<string, unknown> | undefined;
  storedSettings?: Record<string, unknown>;
  lastResult: RunResult | undefined;
  /** Includes the usage of its child sessions. */
  usage: SessionUsage;
  /** What it waits for. `isAnswered` marks a wait whose answer no host has taken in yet. */
  waits: (Wait & { isAnswered?: true })[];
  /** The session that started it, if it is a child. */
  parent?: string;
  /** The child sessions that it has started. */
  children: string[];
}

/** Reads the whole journal, without taking the session over. Undefined if there is no such session. */
export async function inspectSession(
  store: Store,
  name: string,
  options: { signal?: AbortSignal } = {},
): Promise<SessionSummary | undefined> {
  if (!(await store.stat(logName(name)))) return undefined;
  const state = await loadState(store, name, options);
  const { opened, lastResult, usage, status } = state;
  if (!opened) return undefined;
  const { model, metadata, settings, parent } = opened;
  const waits: SessionSummary["waits"] = [];
  for (const wait of state.waits.answerable())
    waits.push({ ...toWait(wait), ...((await store.stat(waitLog(name, wait)))?.head ? { isAnswered: true } : {}) });
  const family = { ...(parent && { parent: parent.name }), children: [...state.children.keys()] };
  return {
    name,
    status,
    model,
    metadata,
    ...(settings && { storedSettings: settings }),
    lastResult,
    usage,
    waits,
    ...family,
  };
}

/** A session's notes as they stand now. It reads the whole journal, and rejects with `not_found` if there is none. */
export async function readNotes(
  store: Store,
  name: string,
  options: { signal?: AbortSignal } = {},
): Promise<NoteReader> {
  return (await loadSession(store, name, options)).notes;
}

/**
 * What a host needs to know before it opens a session, from two of its records. `startedAt` is when its conversation
 * began, and the rest is the latest. Undefined if there is no such session.
 */
export async function readOpening(
  store: Store,
  name: string,
  { signal }: { signal?: AbortSignal } = {},
): Promise<
  | (Pick<SessionSummary, "name" | "status" | "metadata" | "storedSettings" | "parent"> & { startedAt: number })
  | undefined
> {
  const log = await store.stat(logName(name));
  if (!log?.head) return undefined;
  checkFormat(name, log.cursor);
  const summary = summarySchema.safeParse(log.cursor).data;
  const {
    status,
    parent,
    openedSeq = log.trimmed + 1,
  } = summary?.openedSeq ? summary : summarise(await loadState(store, name, { signal }));
  const [first, last] = await Promise.all(
    [log.trimmed + 1, openedSeq].map((seq) => readRecord(store, name, seq, signal)),
  );
  if (!first || last?.type !== "session_opened") return undefined;
  return { name, status, parent, metadata: last.metadata, storedSettings: last.settings, startedAt: first.at };
}

export interface ListedSession {
  name: string;
  /** In milliseconds since the epoch. */
  createdAt: number;
  updatedAt: number;
  /** `unreadable` is for a journal that is damaged or from a newer release; `inspectSession` says which. */
  status: SessionSummary["status"] | "unreadable";
  /** Whether a live process has it open. One that is `running` without that was interrupted. */
  isHosted: boolean;
  model?: string;
  usage: SessionUsage;
  /** Its first 200 characters. */
  firstMessage?: string;
  /** Why the last run ended. */
  lastReason?: RunReason;
  /** If it is `waiting`: up to 20 waits, by deadline. `preview` is the start of their details or arguments, as JSON. */
  waits?: (Omit<Wait, "arguments" | "details"> & { preview: string })[];
  /** In a listing of those that are `waiting`: it has an answer, and goes on when it is opened. */
  isAnswered?: true;
  owner?: string;
  /** The session that started it, if it is a child. */
  parent?: string;
  /** The session that it is a fork of. */
  forkedFrom?: string;
  childCount?: number;
  /** The `label` in the session's `metadata`, if that is a string of at most 1,024 characters. */
  label?: string;
  /** Its notes of the kinds that say `isListed`, by kind and key. */
  notes?: Record<string, Record<string, unknown>>;
}

export interface ListSessionsOptions {
  /** Default: all. */
  limit?: number;
  /** `waiting` uses an index. Any other goes through the sessions until it has found `limit` of them. */
  status?: ListedSession["status"];
  /** Only this owner's, without their children. The time taken does not grow with the sessions of others. */
  owner?: string;
}

const listSchema = z.object({
  status: z.enum([...summarySchema.shape.status.options, "unreadable"]).optional(),
  owner: ownerSchema.optional(),
});

/** Newest first. It reads no journal, but for one whose log has no summary. */
export async function listSessions(store: Store, options: ListSessionsOptions = {}): Promise<ListedSession[]> {
  const { status, owner } = parseOptions(listSchema, options);
  const { limit = Number.POSITIVE_INFINITY } = options;
  if (owner !== undefined) {
    const owned = await Promise.all((await journalsOf(store, owner)).map((log) => describe(store, log)));
    return owned.filter((session) => !status || session.status === status).slice(0, limit);
  }
  if (status === "waiting" && limit > 0) return listWaiting(store, limit);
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

/** One session as a listing shows it, and where its journal starts and ends. It reads no more than a listing does. */
export async function describeSession(
  store: Store,
  name: string,
): Promise<(ListedSession & { firstSeq: number; lastSeq: number }) | undefined> {
  const log = await store.stat(logName(name));
  return log?.head ? { ...(await describe(store, log)), firstSeq: log.trimmed + 1, lastSeq: log.head } : undefined;
}

/**
 * Finds sessions by the logs of their open waits, and reads no other. A child's wait counts for the top-level session.
 */
async function listWaiting(store: Store, limit: number): Promise<ListedSession[]> {
  const found = new Map<string, ListedSession | undefined>();
  const waiting = (): ListedSession[] => [...found.values()].filter((session) => session !== undefined);
  const pageSize = Math.min(limit, LOGS_PER_PAGE);
  for (let before: number | undefined; ; ) {
    const logs = await store.list({ prefix: WAIT_PREFIX, limit: pageSize, before });
    const names = new Set(logs.map(({ name }) => sessionOfWaitLog(name)).filter((name) => !found.has(name)));
    const journals = await Promise.all(Array.from(names, (name) => store.stat(LOG_PREFIX + name)));
    for (const log of journals) {
      const session = log && (await describe(store, log));
      if (session) found.set(session.name, session.status === "waiting" ? session : undefined);
    }
    for (const { name, head } of logs)
      if (head > 0) Object.assign(found.get(sessionOfWaitLog(name)) ?? {}, { isAnswered: true });
    if (logs.length < pageSize || waiting().length >= limit) return waiting().slice(0, limit);
    before = logs.at(-1)?.id;
  }
}

async function describe(store: Store, { cursor, createdAt, updatedAt, ...log }: LogInfo): Promise<ListedSession> {
  const name = log.name.slice(LOG_PREFIX.length);
  try {
    checkFormat(name, cursor);
    const stored = summarySchema.safeParse(cursor).data;
    const whole =
      stored && !(await isSummaryOutdated(store, name, stored)) ? stored : summarise(await loadState(store, name));
    const { format: _format, openedSeq: _seq, ...summary } = whole;
    return { name, createdAt, updatedAt, isHosted: log.isHeld, ...summary };
  } catch (error) {
    // One journal that cannot be read must not hide the others.
    const code = codeOf(error);
    if (code !== "journal_unreadable" && code !== "damaged" && code !== "not_found") throw error;
    const owner = ownerOf(cursor);
    return { name, createdAt, updatedAt, isHosted: log.isHeld, status: "unreadable", usage: noUsage(), owner };
  }
}

/**
 * Removes its children too. A host that is running the session stops with `taken_over`. A child whose parent still waits
 * for it is refused with `busy`, since the parent would start it again. A later session of that name gets none of its
 * call ids or event numbers.
 */
export async function deleteSession(store: Store, name: string): Promise<void> {
  if (!(await store.stat(logName(name)))) throw notFound(name);
  const parent = (await readSummary(store, name))?.parent;
  if (parent !== undefined && (await store.stat(logName(parent)))) {
    if ((await loadState(store, parent)).waits.children().includes(name))
      throw new SessionError("busy", `Session "${parent}" still waits for its child "${name}": end or remove that one`);
  }
  await deleteFamily(store, name);
}

async function deleteFamily(store: Store, name: string): Promise<void> {
  const owner = ownerOf((await store.stat(logName(name)))?.cursor);
  const summary = await readSummary(store, name);
  if (summary?.childCount) {
    // Stop the parent's host first, so that it starts no more children. Remove the parent last, so that a repeat of an
    // interrupted call finds the children again.
    await (await store.openLog(logName(name))).close();
    const state = await loadState(store, name).catch(() => undefined);
    for (const child of state?.children.keys() ?? [])
      if ((await readSummary(store, child))?.parent === name) await deleteFamily(store, child);
  }
  // A child is named after a call, so its name never comes again.
  await (summary?.parent === undefined ? removeJournal(store, name) : store.delete(logName(name)));
  if (owner !== undefined) await removeFromIndex(store, owner, name);
  await removeWaitLogs(store, name);
  await removeVerdictLog(store, name);
}
