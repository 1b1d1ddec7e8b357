// Answering a stored session's approvals from another process, without taking it from a host that still runs it.
import { setTimeout as sleep } from "node:timers/promises";
import { oneLine, safeText, UsageError } from "@fairlead/cli-kit";
import type { Store } from "@fairlead/durable-outbox";
import { answerWait, describeSession, type SessionSummary } from "@fairlead/live-session/host";
import { requireSession } from "./saved.ts";

const POLL_MS = 50;
/** Only a frozen host needs longer to take an answer in or to leave. It finds the answer when it wakes. */
const PATIENCE_MS = 10_000;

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

/** Stores the answer. Gives true if the session has no host, so that the caller should resume it. */
export async function answerStored(store: Store, session: SessionSummary, request: AnswerRequest): Promise<boolean> {
  const { name, answer } = request;
  const ids = chooseWaits(session, request);
  for (const id of ids) {
    await answerWait(store, name, id, answer);
    console.error(describeAnswer(session, id, answer));
  }
  // A host may be on its way out, as with --ask-later. It has the answer only once its journal says so.
  const patience = AbortSignal.timeout(PATIENCE_MS);
  for (let readSeq = 0; ; await sleep(POLL_MS)) {
    const found = await describeSession(store, name);
    if (!found?.isHosted) return true;
    if (patience.aborted) return false;
    if (found.lastSeq === readSeq) continue;
    readSeq = found.lastSeq;
    if (!(await requireSession(store, name)).waits.some(({ id }) => ids.includes(id))) return false;
  }
}
