import type { ReadOptions, Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
import { z } from "zod";
import { invalid, SessionError } from "../errors.ts";
import { JOURNAL_FORMAT, type JournalRecord, recordSchema, type RunResult } from "./records.ts";
import { Lifter, liftFields, readVerdictLog } from "./lift.ts";
import { Unpacker } from "./packing.ts";
import { resultOf, SessionState } from "./state.ts";

/** Sessions share their store with other logs. */
export const LOG_PREFIX = "session/";
const LONGEST_NAME = 200;
const formatSchema = z.object({ format: z.int() });
let compiledRecordSchema: typeof recordSchema | undefined;

type Envelope = { type?: unknown; informational?: unknown } | null;

export function logName(sessionName: string): string {
  if (sessionName.length === 0 || sessionName.length > LONGEST_NAME || /\p{Cc}|\p{Cs}/u.test(sessionName)) {
    const rule = `1 to ${LONGEST_NAME} characters, none of them a control character`;
    throw invalid(`A session's name must have ${rule}, not ${JSON.stringify(sessionName)}`);
  }
  return LOG_PREFIX + sessionName;
}

/** Without an unpacker, transcripts are not whole. `record` is undefined for one that is skipped. */
export async function* readRecords(
  store: Store,
  name: string,
  options: ReadOptions,
  unpacker?: Unpacker,
): AsyncGenerator<{ seq: number; record: JournalRecord | undefined; stored: unknown }> {
  try {
    for await (const { seq, record } of store.read(logName(name), options)) {
      const envelope = record as Envelope;
      if (envelope?.type === "session_opened") checkFormat(name, record);
      try {
        unpacker?.unpack(record, seq);
      } catch (cause) {
        throw unreadable(name, seq, cause);
      }
      const { data, error } = (compiledRecordSchema ??= z.compile(recordSchema)).safeParse(liftFields(record, seq));
      if (error && envelope?.informational !== true) throw unreadable(name, seq, error);
      yield { seq, record: data, stored: record };
    }
  } catch (error) {
    throw codeOf(error) === "trimmed" ? ofEarlierSession(name) : error;
  }
}

export interface LoadOptions {
  signal?: AbortSignal;
  /** The `seq` of the last record to read. Default: all. */
  through?: number;
  /** Gets each record, with the state just before it. */
  onRecord?(record: JournalRecord, seq: number, state: SessionState): void;
}

export async function loadState(store: Store, name: string, options: LoadOptions = {}): Promise<SessionState> {
  const { signal, through: limit } = options;
  const state = new SessionState();
  if (limit === 0) return state;
  const lifter = new Lifter(state, await readVerdictLog(store, name));
  for await (const { seq, record, stored } of readRecords(store, name, { after: 0, limit, signal }, new Unpacker())) {
    if (record) {
      lifter.lift(record, stored, seq);
      options.onRecord?.(record, seq, state);
      state.apply(record, seq);
    } else state.seq = seq;
    if (seq === limit) break;
  }
  lifter.endHost();
  return state;
}

/** Rejects with `not_found` if there is no such session. */
export async function loadSession(store: Store, name: string, options?: LoadOptions): Promise<SessionState> {
  const state = await loadState(store, name, options);
  if (!state.opened) throw notFound(name);
  return state;
}

export function notFound(name: string): SessionError {
  return new SessionError("not_found", `There is no session named "${name}"`);
}

export function ofEarlierSession(name: string): SessionError {
  return new SessionError("not_found", `That event is of an earlier session named "${name}", which was removed`);
}

export async function readRecord(
  store: Store,
  name: string,
  seq: number,
  signal?: AbortSignal,
): Promise<JournalRecord | undefined> {
  for await (const { record } of readRecords(store, name, { after: seq - 1, limit: 1, signal })) return record;
  return undefined;
}

export async function readResult(store: Store, name: string, seq: number): Promise<RunResult> {
  const record = await readRecord(store, name, seq);
  if (record?.type === "result") return resultOf(record);
  throw unreadable(name, seq, undefined);
}

/** Throws if `holder`, an opening record or a summary, names a format that this release does not know. */
export function checkFormat(name: string, holder: unknown): void {
  const format = formatSchema.safeParse(holder).data?.format ?? 0;
  if (format <= JOURNAL_FORMAT) return;
  const message = `Session "${name}" is in journal format ${format}, and this release reads up to ${JOURNAL_FORMAT}; upgrade Fairlead`;
  throw new SessionError("journal_unreadable", message);
}

function unreadable(name: string, seq: number, cause: unknown): SessionError {
  const message = `Record ${seq} of session "${name}" cannot be read; it is damaged, or from a newer release`;
  return new SessionError("journal_unreadable", message, { cause });
}
