// A model call from its first attempt to its outcome.
import { callsOf, type ModelEffect } from "../journal/effects.ts";
import { isOnTheSide } from "../journal/state.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import type { RunEnd } from "../journal/records.ts";
import { claimEarlyCalls } from "./identity.ts";
import type { Input, ModelAsk, ModelFailure } from "./inputs.ts";
import { type AgentMemory, type Decision, restartStep } from "./memory.ts";
import { journalUnannounced } from "./own-calls.ts";
import { dismissRunner, refuseAsk, stopRun } from "./run.ts";
import { journalWithheldCalls } from "./withheld-calls.ts";

const LONGEST_BACKOFF_MS = 60_000;
/** Calls in a row that bring no reply, beyond the retries, before the agent is taken to be stuck. */
const SPARE_FRUITLESS_CALLS = 20;
/** The same limit for calls that the agent abandons, for example because it races several. */
const MAX_ABANDONED_CALLS = 256;
const MAX_NUDGES = 2;
const EMPTY_NUDGE = "Your last reply was empty. Go on with the task, or give your answer if it is done.";
const SUBMIT_NUDGE = `Your answer counts only if you give it with the ${SUBMIT_TOOL.name} tool. Call it now.`;

/** `knownId` is given for a call that was in flight when an earlier runner was lost. */
export function startModelCall(decision: Decision, agent: AgentMemory, ask: ModelAsk, knownId?: string): void {
  const { journalled, run } = decision.memory;
  const { digest, gist, isCompaction } = ask;
  journalUnannounced(decision, ask.answeredCalls);
  journalWithheldCalls(decision, agent, ask.answeredCalls);
  enforceLimits(decision, agent, isCompaction);
  if (journalled.run.stop) return refuseAsk(decision, ask);
  const callId = knownId ?? journalled.nextId("model");
  const flags = { isCompaction: isCompaction || undefined, hasTools: ask.hasTools || undefined, aside: ask.aside };
  decision.write({ type: "model_call", callId, digest, gist, ...flags });
  agent.modelCalls.set(ask, { callId, attempts: run.attempts });
  decision.command({ type: "call_model", ask, callId, delayMs: Math.max(0, run.notBefore - decision.now) });
}

/** The runner has a turn cap of its own, but is not trusted to keep it. */
function enforceLimits(decision: Decision, agent: AgentMemory, isCompaction: boolean): void {
  const { journalled, rules, run } = decision.memory;
  const { maxTurns, maxModelAttempts } = rules.limits;
  const { turns } = journalled.run;
  // Turns that have begun count too, so that concurrent calls cannot pass the limit together.
  const begun = [...agent.modelCalls.keys()].filter((ask) => !ask.isCompaction).length;
  if (turns + begun >= maxTurns) {
    stopRun(decision, { reason: "turn_limit", error: `The run reached its limit of ${maxTurns} turns` });
  } else if (isCompaction && ++run.compactions > (turns + 2) * maxModelAttempts) {
    stopRun(decision, { reason: "error", error: "The agent keeps summarising and makes no progress" });
  } else if (
    run.fruitlessCalls >= maxModelAttempts + SPARE_FRUITLESS_CALLS ||
    run.abandonedCalls >= MAX_ABANDONED_CALLS
  ) {
    const error = `The agent made ${run.fruitlessCalls + run.abandonedCalls} model calls in a row that brought no reply`;
    stopRun(decision, { reason: "error", error });
  }
}

export function onModelReplied(decision: Decision, { ask, reply }: Extract<Input, { type: "model_replied" }>): void {
  const { agent, run, journalled } = decision.memory;
  const callId = agent?.modelCalls.get(ask)?.callId;
  // The call's runner or run is gone, so the reply is dropped.
  if (!agent || callId === undefined) return;
  agent.modelCalls.delete(ask);
  Object.assign(run, { attempts: 0, fruitlessCalls: 0, abandonedCalls: 0 });
  const ownCallIds = agent.announcesCalls ? undefined : reply.ownCallIds;
  decision.write({ type: "model_reply", callId, ...reply, ownCallIds });
  const effect = journalled.run.effects.get(callId);
  if (effect?.kind !== "model") return;
  if (!isOnTheSide(effect, journalled.run)) run.failure = undefined;
  handOver(decision, agent, effect);
}

/** The agent is about to get this reply, for the first time or again. */
export function handOver({ memory, command }: Decision, agent: AgentMemory, effect: ModelEffect): void {
  const { reply, isCompaction, isConcurrent } = effect;
  agent.askedCalls.set(effect, claimEarlyCalls(memory.journalled, agent, effect));
  if (!reply || isCompaction || reply.isCutOff || reply.isRefused || isOnTheSide(effect, memory.journalled.run)) return;
  const isDue = memory.rules.needsOutput ? callsOf(effect).length === 0 : reply.isEmpty && !isConcurrent;
  memory.run.nudges = isDue ? memory.run.nudges + 1 : 0;
  if (isDue && memory.run.nudges <= MAX_NUDGES)
    command({ type: "nudge_agent", text: memory.rules.needsOutput ? SUBMIT_NUDGE : EMPTY_NUDGE });
}

export function onModelFailed(decision: Decision, input: Extract<Input, { type: "model_failed" }>): void {
  const { ask, callId, failure } = input;
  const { agent, run, journalled, phase } = decision.memory;
  const call = agent?.modelCalls.get(ask);
  const attempt = (call?.attempts ?? 0) + 1;
  const failed = { type: "model_failed", callId, attempt, usage: failure.usage } as const;
  if (!agent || !call || failure.code === "aborted" || phase === "stopping") {
    if (agent?.modelCalls.delete(ask)) run.abandonedCalls++;
    if (failure.usage) decision.write({ ...failed, message: "The call was abandoned", text: failure.text });
    return;
  }

  const canRetry = !failure.hasBegun || (agent.takesCheckpoints && !agent.resumesByPrompt);
  const retryInMs = canRetry ? planRetry(decision, failure, attempt) : undefined;
  const text = retryInMs === undefined ? failure.text : undefined;
  decision.write({ ...failed, message: failure.message, status: failure.status, retryInMs, text });
  // Other calls to this provider would fail too, so they also wait.
  if (retryInMs !== undefined) run.notBefore = Math.max(run.notBefore, decision.now + retryInMs);
  if (retryInMs !== undefined && !failure.hasBegun) {
    call.attempts = attempt;
    return decision.command({ type: "call_model", ask, callId, delayMs: retryInMs });
  }
  agent.modelCalls.delete(ask);
  run.attempts = attempt;
  run.fruitlessCalls++;
  const failedCall = journalled.run.effects.get(callId);
  if (failedCall?.kind !== "model" || !isOnTheSide(failedCall, journalled.run))
    run.failure = describeFailure(decision, failure, attempt);
  if (retryInMs === undefined) return;

  // The agent has seen a part of the reply, so it must go back to its checkpoint and ask anew.
  const effects = journalled.run.effects.ofAgent();
  const isAlone = effects.every((effect) => !effect.isInStep || (effect.kind === "model" && !effect.reply));
  // If the step has other work, only a new runner is sure to start cleanly from the checkpoint.
  if (!isAlone || agent.modelCalls.size + agent.queue.length + agent.ambiguousAsks.length > 0)
    return dismissRunner(decision);
  restartStep(decision.memory, agent);
  decision.command({ type: "retry_in_agent" });
}

/** How long until the next attempt; undefined if there is none. */
function planRetry({ memory, random }: Decision, failure: ModelFailure, attempt: number): number | undefined {
  const { maxModelAttempts, retryDelayMs, maxRetryAfterMs } = memory.rules.limits;
  const { retryable, retryAfterMs = 0 } = failure;
  if (!retryable || attempt >= maxModelAttempts || retryAfterMs > maxRetryAfterMs) return undefined;
  // The jitter keeps sessions that failed together from coming back together.
  const backoffMs = Math.min(retryDelayMs * 2 ** (attempt - 1), LONGEST_BACKOFF_MS) * (0.75 + random / 4);
  return Math.ceil(Math.max(retryAfterMs, backoffMs));
}

function describeFailure({ memory }: Decision, failure: ModelFailure, attempt: number): RunEnd {
  const { message, code, retryable, retryAfterMs = 0 } = failure;
  const isWaitTooLong = retryAfterMs > memory.rules.limits.maxRetryAfterMs;
  const notes = [
    ...(retryable && attempt > 1 ? [`after ${attempt} attempts`] : []),
    ...(isWaitTooLong ? [`the provider asks to wait ${Math.ceil(retryAfterMs / 1000)} s`] : []),
  ];
  const error = notes.length > 0 ? `${message} (${notes.join("; ")})` : message;
  return { reason: code === "budget_spent" ? "budget" : "error", error, retryable };
}
