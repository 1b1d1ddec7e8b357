// Answering a stored session's approvals from another process, without taking it from a host that still runs it.
import { oneLine, safeText, UsageError } from "@fairlead/cli-kit";
import type { Store } from "@fairlead/durable-outbox";
import { answerWait, readSession, type SessionSummary } from "@fairlead/live-session/host";
import { parseSaved, requireSession } from "./saved.ts";

/** A living host picks up an answer well within this time. */
const HOST_ANSWERS_WITHIN_MS = 2000;

export interface AnswerRequest {
  name: string;
  /** Default: the one approval that is open. */
  id?: string;
  all?: boolean;
  answer: boolean | string;
}

/** The ids that the request means. */
export function chooseWaits({ waits }: Pick<SessionSummary, "waits">, { name, id, all }: AnswerRequest): string[] {
  if (id !== undefined) return [id];
  // Only approvals are chosen. A tool's own wait, such as a question, would take true or false as its answer.
  const approvals = waits.filter(({ kind }) => kind === "approval");
  const open = approvals.filter(({ isAnswered }) => !isAnswered);
  const meant = open.length > 0 ? open : approvals;
  if (meant.length === 0)
    throw new UsageError(`Session "${name}" waits for ${waits.length > 0 ? "no approval" : "nothing"}`);
  if (meant.length === 1 || all) return meant.map((wait) => wait.id);
  const listed = meant.map((wait) => `${wait.id} (${wait.name})`).join(", ");
  throw new UsageError(`Session "${name}" waits for ${meant.length} answers: give one of ${listed}, or --all`);
}

/** Says which call an answer went to, since the user need not have named it. `session` is from before the answer. */
export function describeAnswer({ waits }: Pick<SessionSummary, "waits">, id: string, answer: boolean | string): string {
  const wait = waits.find((open) => open.id === id);
  const verb = answer === true ? "Approved" : "Denied";
  if (!wait || wait.isAnswered) return oneLine(`${id} was already ${verb.toLowerCase()}. No other call is answered.`);
  return safeText(`${verb} ${id}: ${wait.name} ${JSON.stringify(wait.arguments)}`);
}

/** Stores the answer. Gives true if the caller should resume the session: it has finished, or no host is running it. */
export async function answerStored(store: Store, session: SessionSummary, request: AnswerRequest): Promise<boolean> {
  const { name, answer } = request;
  const ids = chooseWaits(session, request);
  let isFirst = true;
  for (const id of ids) {
    if (!(await answerWait(store, name, id, answer)).isFirst) isFirst = false;
    console.error(describeAnswer(session, id, answer));
  }

  const { status, waits } = await requireSession(store, name);
  const pending = waits.find(({ id }) => ids.includes(id));
  // With --ask-later the host has exited. But if someone else has just answered another wait, their process will resume
  // it.
  const isAlone = waits.every(({ id, isAnswered }) => !isAnswered || ids.includes(id));
  const hasNoHost = status === "waiting" && isAlone && parseSaved(session)?.settings.ask === "later";
  if (!pending) return status === "idle" || hasNoHost;
  return (isFirst && hasNoHost) || !(await isTakenIn(store, name, pending.id));
}

async function isTakenIn(store: Store, name: string, id: string): Promise<boolean> {
  // The wait is random, so that two callers who both find no host do not both resume the session.
  const signal = AbortSignal.timeout(Math.round(HOST_ANSWERS_WITHIN_MS * (1 + Math.random())));
  try {
    for await (const event of readSession(store, name, { follow: true, signal }))
      if (event.type === "wait_settled" && event.id === id) return true;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return false;
}
