// Recovery is one rule: an effect that is asked for again gives the outcome that it has, or is going to have.
// A restored agent gets those outcomes in their first order, and anything new waits until it has asked for them all.
// So an agent that acts on whichever call ends first takes the same path again, and one that does not is noticed.
import { clip } from "../clip.ts";
import { toolDigest } from "../journal/digest.ts";
import { callsOf, type Effect, type ModelEffect, type ToolEffect } from "../journal/effects.ts";
import { describeCall, hasBegun, mayChangeFiles } from "../journal/state.ts";
import { brokenCallResult, isBrokenCall } from "../protocol/broken-calls.ts";
import { findModelCall, findToolCall, isSafeToRepeat, takeReplyFor } from "./identity.ts";
import type { ModelAsk, ToolAsk } from "./inputs.ts";
import { type AgentMemory, type Decision, isModelAsk, rewind } from "./memory.ts";
import { handOver, startModelCall } from "./model-calls.ts";
import { deliverMessages, refuseAsk } from "./run.ts";
import { storedResult } from "./tool-results.ts";

/**
 * How long a restored agent may ask for effects from before the checkpoint. An agent that kept such an outcome outside
 * its transcript asks for it straight away. Later, an equal request is a new call.
 */
const WINDOW_MS = 20;
/** How long to wait for a request that the agent should repeat, before it counts as diverged. */
const PATIENCE_MS = 1000;

/** Gives the run to an agent. One that has nothing to catch up on goes straight to `running`. */
export function beginReplay(decision: Decision, agent: AgentMemory): void {
  const { memory, command } = decision;
  const { messages, run } = memory.journalled;
  const seen = messages.filter(({ isSeen }) => isSeen);
  const newest = seen.at(-1);
  for (const { id } of seen) agent.delivered.add(id);
  rewind(memory, agent);
  const expected = stillExpected(agent);
  if (!newest && expected.length === 0) memory.phase = "running";
  if (!newest) return deliverMessages(decision, agent, 1);
  const isAnswered = expected.some(({ kind }) => kind === "model");
  command({ type: "resume_run", messageId: newest.id, turns: run.checkpointTurns ?? 0, isAnswered });
}

/** Every model and tool call of the agent's comes through here. */
export function onAsk(decision: Decision, ask: ModelAsk | ToolAsk): void {
  const { agent, phase, journalled, run } = decision.memory;
  if (!agent || (phase !== "running" && phase !== "replaying")) return refuseAsk(decision, ask);
  if (isModelAsk(ask)) {
    agent.mayCheckpoint = true;
    for (const name of ask.ownTools) agent.ownTools.add(name);
    if (ask.hasTools || !journalled.run.hasOfferedTools || agent.modelCalls.size === 0) run.failure = undefined;
  }
  if (phase === "replaying" && agent.window === "unopened") openWindow(decision, agent);
  route(decision, agent, ask, isModelAsk(ask) ? undefined : takeReplyFor(journalled, agent, ask));
}

function route(decision: Decision, agent: AgentMemory, ask: ModelAsk | ToolAsk, reply: ModelEffect | undefined): void {
  const { phase, journalled } = decision.memory;
  const effect = isModelAsk(ask) ? findModelCall(journalled, agent, ask) : findToolCall(agent, ask, reply);
  const isWindowOpen = phase === "replaying" && agent.window === "open";
  if (effect && !(isWindowOpen && effect.isInStep)) {
    claim(decision, agent, ask, effect);
    // The agent's next request may be from before the checkpoint too, so the window starts again.
    if (isWindowOpen) openWindow(decision, agent);
  } else if (phase === "replaying") agent.heldAsks.push({ ask, reply });
  else if (phase === "running") startAnew(decision, agent, ask, reply);
  else refuseAsk(decision, ask);
}

function openWindow({ command, memory }: Decision, agent: AgentMemory): void {
  const hasEarlier = memory.journalled.run.effects.ofAgent().some(({ isInStep }) => !isInStep);
  agent.window = hasEarlier ? "open" : "closed";
  if (hasEarlier) command({ type: "set_timer", name: "replay_window", ms: WINDOW_MS });
}

export function closeWindow(decision: Decision): void {
  const { agent, journalled, phase } = decision.memory;
  if (agent?.window !== "open" || phase !== "replaying") return;
  agent.window = "closed";
  for (const effect of agent.unclaimed) {
    // The calls of a reply that the agent has been given again are sure to follow.
    const parent = journalled.run.effects.get(effect.parentId);
    if (!effect.isInStep && !(parent?.kind === "model" && agent.askedCalls.has(parent))) agent.unclaimed.delete(effect);
  }
  for (const { ask, reply } of agent.heldAsks.splice(0)) route(decision, agent, ask, reply);
}

function claim(decision: Decision, agent: AgentMemory, ask: ModelAsk | ToolAsk, effect: Effect): void {
  const { memory } = decision;
  agent.unclaimed.delete(effect);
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
  if (effect.kind === "tool")
    return command({ type: "answer_tool", ask: ask as ToolAsk, result: storedResult(effect) });
  const { reply, failure, api } = effect;
  if (reply) {
    handOver(decision, agent, effect);
    command({ type: "replay_model", ask: ask as ModelAsk, reply, api });
  } else
    command({ type: "refuse_model", ask: ask as ModelAsk, message: failure?.message ?? "", status: failure?.status });
}

function startAnew(decision: Decision, agent: AgentMemory, ask: ModelAsk | ToolAsk, reply?: ModelEffect): void {
  if (isModelAsk(ask)) return startModelCall(decision, agent, ask);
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
    !memory.rules.toolNames.has(name) && call !== undefined && mayChangeFiles(call);
  const made = [...agent.unclaimed].filter(
    (effect): effect is ToolEffect =>
      effect.kind === "tool" &&
      (effect.name === ask.name || isRenamed(effect)) &&
      !!effect.isStray &&
      hasBegun(effect) &&
      !isSafeToRepeat(ask, effect),
  );
  if (ask.isSubmit || made.length === 0) return undefined;
  // Once the model has been told, it may repeat them if it likes.
  for (const effect of made) agent.unclaimed.delete(effect);
  const calls = made.map(describeCall).join("\n");
  return `This call was not run, because it may repeat one that you made before a restart:\n${calls}\nIf it is still needed, make it again.`;
}

/** Releases the outcomes and requests that no longer have to be held back. */
export function advanceReplay(decision: Decision, agent: AgentMemory): void {
  const { memory, command } = decision;
  const expected = stillExpected(agent);
  const isCaughtUp = agent.window === "closed" && expected.length === 0;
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
    if (memory.phase === "running") startAnew(decision, agent, ask, reply);
    else refuseAsk(decision, ask);
  }
  // The timer restarts only when the agent has made progress.
  const waitsFor = agent.heldAnswers.length + agent.heldAsks.length > 0 ? expected.length : undefined;
  const name = "replay_patience";
  if (waitsFor !== agent.waitsFor)
    command(waitsFor ? { type: "set_timer", name, ms: PATIENCE_MS } : { type: "clear_timer", name });
  agent.waitsFor = waitsFor;
}

export function giveUpReplay(decision: Decision): void {
  const { agent } = decision.memory;
  if (agent) reportDivergence(decision, agent);
}

/** Journals what the agent should have asked for again and has not. It may still do so, and then gets the outcome. */
export function reportDivergence({ write }: Decision, agent: AgentMemory): void {
  const missed = stillExpected(agent);
  if (missed.length === 0) return;
  const names = missed.map((effect) => (effect.kind === "tool" ? `${effect.id} (${effect.name})` : effect.id));
  const message = clip(
    `After a restart, the agent did not ask again for ${names.join(", ")} in time, so it may not be deterministic. No tool call is run twice for this.`,
  );
  write({ type: "warning", code: "diverged", message, callIds: missed.map(({ id }) => id) });
}

/** The effects that a deterministic agent must ask for again. Not summaries: the model's window may have changed. */
function stillExpected(agent: AgentMemory): Effect[] {
  return [...agent.unclaimed].filter((effect) => {
    if (!effect.isInStep || effect.isStray) return false;
    return effect.kind === "model" ? effect.reply && !effect.isCompaction : effect.call;
  });
}

/** A tool that began before its reply had ended still comes after that reply. */
function placeInOrder({ memory }: Decision, { settledAt = Number.POSITIVE_INFINITY, parentId }: Effect): number {
  return Math.max(settledAt, (memory.journalled.run.effects.get(parentId)?.settledAt ?? 0) + 0.5);
}
