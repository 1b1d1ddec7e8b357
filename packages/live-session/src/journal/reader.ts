import type { Store } from "@fairlead/durable-outbox";
import { z } from "zod";
import { SessionError } from "../errors.ts";
import { type StoredEvent, toEvent } from "./events.ts";
import { JOURNAL_FORMAT, type JournalRecord, recordSchema, type RunResult, type SessionUsage } from "./records.ts";
import { SessionState } from "./state.ts";

/** Sessions share their store with other logs. */
const LOG_PREFIX = "session/";
const LONGEST_NAME = 200;
const openingSchema = z.object({ type: z.literal("session_opened"), format: z.int() });
let compiledRecordSchema: typeof recordSchema | undefined;

export function logName(sessionName: string): string {
  if (sessionName.length === 0 || sessionName.length > LONGEST_NAME || /\p{Cc}|\p{Cs}/u.test(sessionName)) {
    const rule = `1 to ${LONGEST_NAME} characters, none of them a control character`;
    throw new SessionError("invalid_option", `A session's name must have ${rule}, not ${JSON.stringify(sessionName)}`);
  }
  return LOG_PREFIX + sessionName;
}

export interface ReadOptions {
  /** Waits for further events until `signal` aborts. */
  follow?: boolean;
  signal?: AbortSignal;
}

async function* readRecords(store: Store, name: string, options: ReadOptions): AsyncGenerator<JournalRecord> {
  for await (const { seq, record } of store.read(logName(name), { after: 0, ...options })) {
    const format =
      (record as { type?: unknown } | null)?.type === "session_opened" && openingSchema.safeParse(record).data?.format;
    if (format && format > JOURNAL_FORMAT) {
      const message = `Session "${name}" is in journal format ${format}, and this release reads up to ${JOURNAL_FORMAT}; upgrade Fairlead`;
      throw new SessionError("journal_unreadable", message);
    }
    const parsed = (compiledRecordSchema ??= z.compile(recordSchema)).safeParse(record);
    if (!parsed.success) {
      const message = `Record ${seq} of session "${name}" cannot be read; it is damaged, or from a newer release`;
      throw new SessionError("journal_unreadable", message, { cause: parsed.error });
    }
    yield parsed.data;
  }
}

export async function loadState(store: Store, name: string, signal?: AbortSignal): Promise<SessionState> {
  const state = new SessionState();
  for await (const record of readRecords(store, name, { signal })) state.apply(record);
  return state;
}

/** A session's events from its start. It only reads, so the session may be running in another process. */
export async function* readSession(store: Store, name: string, options: ReadOptions = {}): AsyncGenerator<StoredEvent> {
  if (!(await store.stat(logName(name)))) throw notFound(name);
  for await (const record of readRecords(store, name, options)) {
    const event = toEvent(record);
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
  const { opened, isRunning, lastResult, usage } = await loadState(store, name, options.signal);
  if (!opened) return undefined;
  return {
    name,
    status: isRunning ? "running" : "idle",
    model: opened.model,
    metadata: opened.metadata,
    lastResult,
    usage,
  };
}

/** Newest first. Times are in milliseconds since the epoch. */
export async function listSessions(
  store: Store,
  options: { limit?: number } = {},
): Promise<{ name: string; createdAt: number; updatedAt: number }[]> {
  const logs = await store.list({ prefix: LOG_PREFIX, limit: options.limit });
  return logs.map(({ name, createdAt, updatedAt }) => ({ name: name.slice(LOG_PREFIX.length), createdAt, updatedAt }));
}

/** A host that is running the session stops with `taken_over`. */
export async function deleteSession(store: Store, name: string): Promise<void> {
  if (!(await store.stat(logName(name)))) throw notFound(name);
  await store.delete(logName(name));
}

function notFound(name: string): SessionError {
  return new SessionError("not_found", `There is no session named "${name}"`);
}
