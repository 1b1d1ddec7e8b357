// How an answer reaches a wait. A journal has one writer, so each open wait has a log of its own beside it, to which any
// process may write. The first record of that log decides. The host copies it into the journal, and then removes the log.
// These logs are also the index of the sessions that wait.
import { setTimeout as sleep } from "node:timers/promises";
import type { ReadOptions, Store } from "@fairlead/durable-outbox";
import { codeOf, copyJson, jsonBytes } from "@fairlead/internals";
import { invalid, SessionError } from "../errors.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import { loadSession, readRecords } from "./reader.ts";
import { type WaitEnd, waitEndSchema } from "./records.ts";
import type { SessionState } from "./state.ts";
import { APPROVAL, CHILD, endDigest, isAlways, type OpenWait } from "./waits.ts";

export const WAIT_PREFIX = "wait/";
const MAX_ANSWER_BYTES = 2 ** 20;
const MAX_ATTEMPTS = 50;

export function waitLog(sessionName: string, { token }: OpenWait): string {
  return `${WAIT_PREFIX}${sessionName}/${token}`;
}

export function sessionOfWaitLog(log: string): string {
  return log.slice(WAIT_PREFIX.length, log.lastIndexOf("/"));
}

export async function readEnd(store: Store, log: string, options?: ReadOptions): Promise<WaitEnd | undefined> {
  try {
    for await (const { record } of store.read(log, options)) return waitEndSchema.parse(record);
  } catch (error) {
    if (codeOf(error) !== "not_found") throw error;
  }
  return undefined;
}

/** Gives the end that counts: this one, or one that came before it. */
export async function postEnd(store: Store, log: string, end: WaitEnd): Promise<WaitEnd> {
  for (let attempt = 1; ; attempt++) {
    const first = await readEnd(store, log);
    if (first) return first;
    // Opening fences every earlier writer, so the append lands only if the log is still empty.
    const writer = await store.openLog(log);
    try {
      if (writer.head === 0) return await writer.append(end).then(() => end);
    } catch (error) {
      if (codeOf(error) !== "fenced" || attempt === MAX_ATTEMPTS) throw error;
      await sleep(Math.random() * 5 * attempt);
    } finally {
      await writer.close();
    }
  }
}

export async function removeWaitLogs(store: Store, sessionName: string, kept: readonly OpenWait[] = []): Promise<void> {
  const needed = new Set(kept.map((wait) => waitLog(sessionName, wait)));
  for (const { name } of await store.list({ prefix: `${WAIT_PREFIX}${sessionName}/` })) {
    if (sessionOfWaitLog(name) === sessionName && !needed.has(name)) await store.delete(name);
  }
}

/**
 * Answers a wait from any process. A host that has the session open goes on with it; otherwise the next to open it does.
 * The first answer counts. A repeat of it is harmless, and any other rejects with `already_answered`.
 * Of several processes that give the same answer, `isFirst` is true for one at most.
 */
export async function answerWait(
  store: Store,
  name: string,
  id: string,
  answer: unknown,
): Promise<{ isFirst: boolean }> {
  const state = await loadSession(store, name);
  const given = checkAnswer(state, id, answer);
  const wait = state.waits.get(id);
  if (!wait) {
    requireSameEnd(id, given, state.waits.endDigestOf(id));
    return { isFirst: false };
  }
  let first = await postAnswer(store, name, wait, given, Date.now());
  // The host may have settled the wait, and removed its log, since the journal was read.
  for await (const { record } of readRecords(store, name, { after: state.seq })) {
    if (record?.type !== "wait_settled" || record.id !== id) continue;
    first = record;
    await store.delete(waitLog(name, wait));
  }
  requireSameEnd(id, given, endDigest(first));
  return { isFirst: first === given };
}

/** An answer that comes after the deadline is too late, whether or not a host has noticed the time. */
export function postAnswer(store: Store, name: string, wait: OpenWait, given: WaitEnd, now: number): Promise<WaitEnd> {
  return postEnd(store, waitLog(name, wait), isOverdue(wait, now) ? { outcome: "expired" } : given);
}

export function isOverdue({ deadline }: OpenWait, now: number): boolean {
  return deadline !== undefined && now >= deadline;
}

export function checkAnswer({ waits, opened }: SessionState, id: string, answer: unknown): WaitEnd {
  const wait = waits.get(id);
  if (opened?.parent) throw invalid(`This is a child session: answer its waits at "${opened.parent.name}"`);
  if (wait?.kind === CHILD || (!wait && waits.endDigestOf(id) === undefined)) {
    throw new SessionError("not_found", `Session "${opened?.name}" has no wait ${JSON.stringify(id)}`);
  }
  const fault = answer === undefined ? "undefined" : jsonFault(answer);
  if (wait?.kind === APPROVAL && typeof answer !== "boolean" && typeof answer !== "string") {
    if (fault || !isAlways(answer))
      throw invalid("An approval takes true, false, or a string with the reason for a refusal");
    if (!wait.offer) throw invalid("Nothing can be allowed for good with this call: answer true or false");
  }
  if (fault) throw invalid(`An answer must be JSON, and this one holds ${fault}`);
  if (jsonBytes(answer) > MAX_ANSWER_BYTES) throw invalid("An answer may have 1 MiB at most");
  return { outcome: "answered", answer: copyJson(answer) };
}

export function requireSameEnd(id: string, given: WaitEnd, firstDigest: string | undefined): void {
  if (endDigest(given) === firstDigest) return;
  const what =
    firstDigest === "expired"
      ? "has passed its deadline"
      : firstDigest === "cancelled"
        ? "has ended, since its call or its run was stopped"
        : "already has a different answer";
  throw new SessionError("already_answered", `The wait ${JSON.stringify(id)} ${what}`);
}
