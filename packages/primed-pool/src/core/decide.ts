import { randomUUID } from "node:crypto";
import { abortable, type FairSlots, messageOf } from "@fairlead/internals";
import { asDecisionError, DecisionError } from "../errors.ts";
import type { Answer, Branch, PrimedSession, Turn } from "../runtime.ts";
import type { Admission, Decision, DecisionRequest, PrimeSpec } from "../types.ts";
import type { AnswerFormat } from "./answer-format.ts";
import type { Call } from "./call.ts";
import type { KeyTable } from "./key-table.ts";
import type { KeyServices, PrimedKey } from "./primed-key.ts";
import { sleep } from "./waits.ts";

export interface Services extends KeyServices {
  keys: KeyTable;
  slots: FairSlots;
}

export interface Job {
  call: Call;
  spec: PrimeSpec;
  request: DecisionRequest;
  format: AnswerFormat | undefined;
  retries: number;
}

/** What a decision knows once its turn has ended. */
type Outcome = Answer & Pick<Decision, "cache" | "admissionId" | "threadId">;

/** Ids are unique across processes, at the cost of one random number for all of them. */
const ADMISSION_PREFIX = randomUUID();
let admissions = 0;

/** Marks a request whose caller waits out rate limits itself, outside the deadline. */
export const WAITS_OUT_LIMITS: unique symbol = Symbol("waitsOutLimits");

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 8000;

/** Runs one decision to its end, which after an abort can be later than its caller waits. */
export async function decide(services: Services, job: Job): Promise<Decision> {
  const { call, spec, format } = job;
  for (let attempts = 1; ; attempts++) {
    try {
      const { incomplete, ...outcome } = await attempt(services, job);
      const { content, cache } = outcome;
      if (incomplete) {
        throw new DecisionError("invalid_answer", `The answer is incomplete: ${incomplete}.`, { content });
      }
      const value = format && (await abortable(format.parse(content), call.signal));
      const prime = cache === "hit" ? "warm" : "cold";
      return { key: spec.key, ...outcome, value, prime, attempts, timing: call.timing() };
    } catch (thrown) {
      const error = call.explain(thrown);
      if (error.reason === "rate_limited" && WAITS_OUT_LIMITS in job.request) throw error;
      const delayMs = retryDelay(error, attempts);
      if (call.signal.aborted || !error.retryable || attempts > job.retries || delayMs >= call.remainingMs) throw error;
      services.emit({ type: "retry", key: spec.key, attempt: attempts, delayMs, error });
      call.enter("waitMs");
      await sleep(delayMs, call.signal);
    }
  }
}

/** Writes the cache for a key, unless it is warm already. */
export async function prime(services: Services, call: Call, spec: PrimeSpec): Promise<void> {
  await withPrimedKey(services, { call, spec }, async (primed, session, isLead) => {
    if (!isLead || !session.warm) return;
    await services.primerSlots.acquire(spec.key, call.signal);
    try {
      services.limits.throwIfBlocked();
      const sentAt = performance.now();
      const tokens = await session.warm(call.signal).catch((thrown: unknown) => {
        services.tally.spend(asDecisionError(thrown).tokens, call);
        throw primed.primerError(thrown);
      });
      services.tally.spend(tokens, call);
      primed.noteAnswer(tokens, sentAt, 0);
    } finally {
      services.primerSlots.release();
    }
  });
}

function retryDelay({ resetsAt }: DecisionError, attempts: number): number {
  // Timers can fire a millisecond early, which would spend the retry on a block that has not quite lifted.
  if (resetsAt !== undefined) return Math.max(0, resetsAt - Date.now()) + 5;
  return Math.min(FIRST_RETRY_MS * 2 ** (attempts - 1), LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
}

async function withPrimedKey<T>(
  { limits, keys }: Services,
  { call, spec }: Pick<Job, "call" | "spec">,
  use: (primed: PrimedKey, session: PrimedSession, isLead: boolean) => Promise<T>,
): Promise<T> {
  call.enter("waitMs");
  if (limits.isBlocked) await limits.admit(call.signal);
  const { primed, unpin } = await keys.pin(spec, call.signal);
  let endLead: (() => void) | undefined;
  try {
    call.enter("primeMs");
    const session = primed.session ?? (await primed.open(call));
    if (!primed.isWritten) endLead = await primed.takeLead(call.signal, call.remainingMs / 2);
    return await use(primed, session, endLead !== undefined);
  } finally {
    endLead?.();
    unpin();
  }
}

/** A key that went stale in the queue, or whose session is gone, is primed again: once each, and before any input is sent. */
async function attempt(services: Services, job: Job): Promise<Outcome> {
  const { call, spec } = job;
  let mayBeStale = true;
  let mayBeLost = true;
  for (;;) {
    const outcome = await withPrimedKey(services, job, async (primed, session) => {
      call.enter("waitMs");
      await services.slots.acquire(spec.key, call.signal);
      try {
        services.limits.throwIfBlocked();
        if (mayBeStale && primed.staleness) {
          mayBeStale = false;
          return undefined;
        }
        call.enter("branchMs");
        const branch = await session.branch(call.signal).catch((thrown: unknown) => {
          const error = noteFailure(services, call, primed, thrown);
          if (error.reason !== "session_lost" || !mayBeLost) throw error;
          mayBeLost = false;
        });
        return branch ? await runTurn(services, job, primed, branch) : undefined;
      } finally {
        services.slots.release();
      }
    });
    if (outcome) return outcome;
  }
}

async function runTurn(services: Services, job: Job, primed: PrimedKey, branch: Branch): Promise<Outcome> {
  const { call, spec, request, format } = job;
  const admissionId = `${ADMISSION_PREFIX}-${++admissions}`;
  const { threadId } = branch;
  const { signal } = call;
  const check = (): void => {
    call.throwIfEnded();
    services.limits.throwIfBlocked();
  };
  try {
    check();
    call.admissionId = admissionId;
    if (request.onAdmission) {
      call.enter("admissionMs");
      const admission = { admissionId, key: spec.key, runtime: services.driver.name, threadId, signal };
      await abortable(admit(request, admission), signal);
      check();
    }
  } catch (error) {
    branch.discard();
    throw error;
  }

  const turn: Turn = { text: request.input + (format?.request ?? ""), outputSchema: format?.jsonSchema };
  const sentAt = performance.now();
  try {
    const answer = await call.dispatching(() => branch.run(turn, signal));
    services.tally.spend(answer.tokens, call);
    return { ...answer, admissionId, threadId, cache: primed.noteAnswer(answer.tokens, sentAt, turn.text.length) };
  } catch (thrown) {
    services.tally.spend(asDecisionError(thrown).tokens, call);
    throw noteFailure(services, call, primed, thrown);
  }
}

async function admit(request: DecisionRequest, admission: Admission): Promise<void> {
  try {
    await request.onAdmission?.(admission);
  } catch (cause) {
    throw new DecisionError("admission", `onAdmission refused the decision: ${messageOf(cause)}`, { cause });
  }
}

/** Runs before the slot is given up, so that the next in line already sees a block or a lost session. */
function noteFailure({ limits }: Services, call: Call, primed: PrimedKey, thrown: unknown): DecisionError {
  const error = limits.noteFailure(asDecisionError(thrown));
  if (!call.signal.aborted) primed.noteFailure(error);
  return error;
}
