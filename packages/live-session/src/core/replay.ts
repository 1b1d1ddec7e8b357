// An effect that is asked for again gives the outcome that it has, or is going to have. A restored agent gets those
// outcomes in their first order, and anything new waits, for as long as it goes on asking for them. No clock takes part.
import { clip } from "../clip.ts";
import { toolDigest } from "../journal/digest.ts";
import { callsOf, type Effect, type ModelEffect, type ToolEffect } from "../journal/effects.ts";
import { describeCall, hasBegun, mayChangeFiles } from "../journal/state.ts";
import { brokenCallResult, isBrokenCall } from "../protocol/broken-calls.ts";
import { findModelCall, findToolCall, isSafeToRepeat, takeReplyFor } from "./identity.ts";
import type { ModelAsk, ToolAsk } from "./inputs.ts";
import { type AgentMemory, type Decision, isModelAsk, restartStep, syncWithAgent, takeSilence } from "./memory.ts";
import { handOver, startModelCall } from "./model-calls.ts";
import { closeStepWithNotice, reoffer } from "./notice.ts";
import { deliverMessages, refuseAsk } from "./run.ts";
import { storedResult } from "./tool-results.ts";

/** Gives the run to an agent. One that has nothing to catch up on goes straight to `running`. */
export function beginReplay(decision: Decision, agent: AgentMemory): void {
  const { memory, command } = decision;
  const { messages, run } = memory.journalled;
  const seen = messages.filter(({ isSeen }) => isSeen);
  const newest = seen.at(-1);
  for (const { id } of seen) agent.delivered.add(id);
  restartStep(memory, agent);
  const notice = closeStepWithNotice(decision, agent);
  const expected = stillExpected(agent);
  if (notice !== undefined || (!newest && expected.length === 0)) memory.phase = "running";
  if (!newest) return deliverMessages(decision, agent, 1);
  const isAnswered = expected.some(({ kind }) => kind === "model");
  command({ type: "resume_run", messageId: newest.id, turns: run.checkpointTurns ?? 0, isAnswered, notice });
}

/** Every model and tool call of the agent's comes through here. */
export function onAsk(decision: Decision, ask: ModelAsk | ToolAsk): void {
  const { agent, phase, journalled, run, isLeaving } = decision.memory;
  if (!agent || (phase !== "running" && phase !== "replaying")) return refuseAsk(decision, ask);
  if (isModelAsk(ask) || ask.own) agent.mayCheckpoint = true;
  // The runner is only kept for its calls that are at work. The next host will be asked again.
  if (isLeaving) return;
  agent.hasAsked = true;
  if (isModelAsk(ask)) {
    const isTurn = ask.hasTools || !journalled.run.hasOfferedTools || agent.modelCalls.size === 0;
    if (isTurn && !ask.aside) run.failure = undefined;
    return reoffer(decision, agent, ask) ? undefined : route(decision, agent, ask, undefined);
  }
  const reply = takeReplyFor(journalled, agent, ask);
  const behind = reply ? [] : repliesToAwait(decision, agent, ask);
  if (behind.length > 0 || (!reply && isQueued(agent, ask))) agent.ambiguousAsks.push({ ask, behind });
  else route(decision, agent, ask, reply);
}

function route(decision: Decision, agent: AgentMemory, ask: ModelAsk | ToolAsk, reply: ModelEffect | undefined): void {
  const { phase, journalled } = decision.memory;
  const effect = isModelAsk(ask) ? findModelCall(journalled, agent, ask) : findToolCall(journalled, agent, ask, reply);
  if (effect) answerWith(decision, agent, ask, effect);
  else if (phase === "replaying") agent.heldAsks.push({ ask, reply });
  else if (phase === "running") startAnew(decision, agent, ask, reply);
  else refuseAsk(decision, ask);
}

/**
 * An id that is known already may yet be a new call's: an agent may start a call while its reply still streams, and
 * providers reuse their ids. So such a request waits for the replies that are under way.
 */
function repliesToAwait({ memory }: Decision, agent: AgentMemory, { name, key }: ToolAsk): ModelAsk[] {
  if (agent.modelCalls.size === 0) return [];
  const known = memory.journalled.run.effects.callsWithId(name, key);
  return known.length === 0 || known.some((call) => agent.toRepeat.has(call)) ? [] : [...agent.modelCalls.keys()];
}

/** Such a call is no effect yet, so a repeat of it has nothing to join. */
function isQueued({ queue }: AgentMemory, { name, key }: ToolAsk): boolean {
  return Boolean(key) && queue.some(({ ask }) => ask.name === name && ask.key === key);
}

/** True if any could be routed. */
export function routeAmbiguousAsks(decision: Decision, agent: AgentMemory): boolean {
  const count = agent.ambiguousAsks.length;
  for (const held of agent.ambiguousAsks.splice(0)) {
    const { ask, behind } = held;
    if (behind.some((call) => agent.modelCalls.has(call)) || isQueued(agent, ask)) agent.ambiguousAsks.push(held);
    else route(decision, agent, ask, takeReplyFor(decision.memory.journalled, agent, ask));
  }
  return agent.ambiguousAsks.length < count;
}

function answerWith(decision: Decision, agent: AgentMemory, ask: ModelAsk | ToolAsk, effect: Effect): void {
  const { memory } = decision;
  if (agent.toRepeat.delete(effect)) agent.sync &&= "outdated";
  if (!isModelAsk(ask)) {
    if (ask.ref !== undefined) agent.refs.set(ask.ref, effect.id);
    if (effect.digest !== toolDigest(ask.name, ask.arguments)) {
      const message = `After a restart, the agent gave other arguments for ${effect.id} (${ask.name}). The call is not run again, and keeps its first outcome.`;
      decision.write({ type: "warning", code: "diverged", message });
    }
  }
  const running = memory.toolCalls.get(effect.id);
  if (effect.settledAt && memory.phase === "replaying") agent.heldAnswers.push({ ask, effect });
  else if (effect.settledAt) answer(decision, agent, ask, effect);
  else if (isModelAsk(ask)) startModelCall(decision, agent, ask, effect.id);
  else if (running) running.askers.push(ask);
  else agent.queue.push({ ask, replyId: effect.parentId, effect: effect as ToolEffect });
}

function answer(decision: Decision, agent: AgentMemory, ask: ModelAsk | ToolAsk, effect: Effect): void {
  const { command } = decision;
  agent.sync &&= "outdated";
  if (effect.kind === "tool") {
    const { result, settledAt: seq = 0 } = effect;
    if (!result) return command({ type: "answer_tool_from_journal", ask: ask as ToolAsk, seq });
    return command({ type: "answer_tool", ask: ask as ToolAsk, result: storedResult(effect) });
  }
  const { reply, failure, api } = effect;
  if (reply) {
    handOver(decision, agent, effect);
    command({ type: "replay_model", ask: ask as ModelAsk, reply, api });
  } else
    command({ type: "refuse_model", ask: ask as ModelAsk, message: failure?.message ?? "", status: failure?.status });
}

function startAnew(decision: Decision, agent: AgentMemory, ask: ModelAsk | ToolAsk, reply?: ModelEffect): void {
  if (isModelAsk(ask)) return startModelCall(decision, agent, ask);
  // With no id from a reply, nothing shows that this is not one of the calls that the agent has yet to repeat.
  const isAlike = (effect: Effect): boolean => effect.kind === "tool" && effect.name === ask.name;
  if (!(reply && ask.key) && stillExpected(agent).some(isAlike)) reportDivergence(decision, agent);
  const source = reply ?? decision.memory.journalled.run.effects.newestReply;
  const refusal =
    source && isBrokenCall(source.reply?.brokenCallIds ?? [], ask.key)
      ? brokenCallResult(ask.name, ask.key, callsOf(source))
      : (ask.problem ?? refuseLookalike(decision, agent, ask));
  agent.queue.push({ ask, replyId: reply?.id, refusal });
}

/**
 * A model that was asked again does not know what its first reply did, and may word the same act differently. If that
 * act's tool is gone, any other may be its new name.
 */
function refuseLookalike({ memory }: Decision, agent: AgentMemory, ask: ToolAsk): string | undefined {
  const isRenamed = ({ name, call }: ToolEffect): boolean =>
    !memory.rules.toolNames.has(name) && call !== undefined && !call.runsInAgent && mayChangeFiles(call);
  const made = [...agent.toRepeat].filter(
    (effect): effect is ToolEffect =>
      effect.kind === "tool" &&
      (effect.name === ask.name || isRenamed(effect)) &&
      !!effect.isSkipped &&
      hasBegun(effect) &&
      !isSafeToRepeat(ask, effect),
  );
  if (ask.isSubmit || made.length === 0) return undefined;
  // Once the model has been told, it may repeat them if it likes.
  for (const effect of made) agent.toRepeat.delete(effect);
  const calls = made.map(describeCall).join("\n");
  return `This call was not run, because it may repeat one that you made before a restart:\n${calls}\nIf it is still needed, make it again.`;
}

/** Releases the outcomes and requests that no longer have to be held back. */
export function advanceReplay(decision: Decision, agent: AgentMemory): void {
  const { memory } = decision;
  // An agent that has gone silent waits for something that is held, so it may never ask for the rest.
  const expected = takeSilence(agent) ? [] : stillExpected(agent);
  const isCaughtUp = agent.hasAsked && expected.length === 0;
  if (isCaughtUp) {
    memory.phase = "running";
    // Before the last outcome, so that a steer enters the transcript where it would have without the crash.
    deliverMessages(decision, agent);
  }
  const place = (effect: Effect): number => placeInOrder(decision, effect);
  const next = expected.reduce((first, effect) => Math.min(first, place(effect)), Number.POSITIVE_INFINITY);
  for (const held of agent.heldAnswers.splice(0).sort((a, b) => place(a.effect) - place(b.effect))) {
    if (place(held.effect) <= next) answer(decision, agent, held.ask, held.effect);
    else agent.heldAnswers.push(held);
  }
  for (const { ask, reply } of isCaughtUp ? agent.heldAsks.splice(0) : []) {
    if (!reply && !isModelAsk(ask) && isQueued(agent, ask)) agent.ambiguousAsks.push({ ask, behind: [] });
    else route(decision, agent, ask, reply);
  }
  if (agent.heldAnswers.length + agent.heldAsks.length > 0) syncWithAgent(decision, agent);
}

export function onSynced({ memory: { agent } }: Decision): void {
  if (agent) agent.sync = agent.sync === "sent" ? "silent" : undefined;
}

/**
 * Journals what the agent should have asked for again, and has gone on without: it has got a new reply, sent a
 * checkpoint or ended the run. It may still ask, and then gets the outcome.
 */
export function reportDivergence({ write }: Decision, agent: AgentMemory): void {
  const missed = stillExpected(agent);
  if (missed.length === 0) return;
  const names = missed.map((effect) => (effect.kind === "tool" ? `${effect.id} (${effect.name})` : effect.id));
  const message = clip(
    `After a restart, the agent did not ask again for ${names.join(", ")}, so it may not be deterministic. No tool call is run twice for this.`,
  );
  write({ type: "warning", code: "diverged", message, callIds: missed.map(({ id }) => id) });
}

/** The effects that a deterministic agent must ask for again. Not summaries: the model's window may have changed. */
function stillExpected(agent: AgentMemory): Effect[] {
  return [...agent.toRepeat].filter((effect) => {
    if (!effect.isInStep || effect.isSkipped || isAside(agent, effect)) return false;
    return effect.kind === "model" ? effect.reply && !effect.isCompaction : effect.call;
  });
}

/** A call on the side, or a tool call of its reply. It is not asked for again if the call that made it has its result. */
export function isAside({ toRepeat }: AgentMemory, effect: Effect): boolean {
  if (effect.kind === "model") return effect.aside !== undefined;
  return [...toRepeat].some((other) => other.id === effect.parentId && other.kind === "model" && other.aside);
}

/** A tool that began before its reply had ended still comes after that reply. */
function placeInOrder({ memory }: Decision, { settledAt = Number.POSITIVE_INFINITY, parentId }: Effect): number {
  return Math.max(settledAt, (memory.journalled.run.effects.get(parentId)?.settledAt ?? 0) + 0.5);
}
