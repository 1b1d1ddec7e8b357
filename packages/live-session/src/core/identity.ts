// Which effect, if any, a request is asking for again. Nothing here depends on the order in which requests arrive,
// but that equal requests take their equal effects in turn.
import { toolDigest } from "../journal/digest.ts";
import { callsOf, isCallOf, type ModelEffect, type ToolEffect } from "../journal/effects.ts";
import type { SessionState } from "../journal/state.ts";
import { argumentsOf } from "../protocol/json-fault.ts";
import type { ModelAsk, ToolAsk } from "./inputs.ts";
import type { AgentMemory } from "./memory.ts";

export function findModelCall(journalled: SessionState, agent: AgentMemory, ask: ModelAsk): ModelEffect | undefined {
  const known = [...agent.unclaimed].filter(
    (effect): effect is ModelEffect => effect.kind === "model" && effect.isCompaction === ask.isCompaction,
  );
  // From before the checkpoint, only a concurrent call can be meant. Any other is being asked again on purpose.
  const same = known.find(({ digest, isInStep, isConcurrent }) => digest === ask.digest && (isInStep || isConcurrent));
  if (same) return same;

  // With another model, API, prompt or tools, no request can be the same as before.
  const carried = known.filter(({ setup, reply, isInStep }) => setup !== journalled.opened?.setup && reply && isInStep);
  const [oldest] = carried;
  // An agent that made one call at a time can only be asking for the first that it has not had.
  if (oldest && !oldest.isConcurrent && !oldest.isStray) return oldest;
  return carried.find(({ gist }) => gist === ask.gist);
}

/** `reply` is the one that asks for the call. */
export function findToolCall(agent: AgentMemory, ask: ToolAsk, reply: ModelEffect | undefined): ToolEffect | undefined {
  const known = [...agent.unclaimed].filter(
    (effect): effect is ToolEffect => effect.kind === "tool" && effect.name === ask.name && !effect.call?.isWithheld,
  );
  if (known.length === 0) return undefined;
  const digest = toolDigest(ask.name, ask.arguments);
  /** The same call of the same reply, or a concurrent call to which the agent gave the same id. */
  const isSameCall = ({ parentId, key, isInStep, isConcurrent }: ToolEffect): boolean =>
    parentId === reply?.id && key === ask.key && (isInStep || reply !== undefined || (!!isConcurrent && !!key));
  return (
    known.find((effect) => effect.digest === digest && isSameCall(effect)) ??
    known.find((effect) => effect.digest === digest && effect.isInStep) ??
    // The agent has changed the model's arguments in another way than before. An approval covers only those it was for.
    known.find((effect) => reply && ask.key && effect.call && isSameCall(effect))
  );
}

/** A call that a tool makes again when it is itself run again. */
export function findNestedCall(unclaimed: Iterable<ToolEffect>, ask: ToolAsk): ToolEffect | undefined {
  const digest = toolDigest(ask.name, ask.arguments);
  const known = [...unclaimed].filter(({ name, key }) => name === ask.name && key === ask.key);
  return known.find((effect) => effect.digest === digest || (ask.key !== undefined && effect.call));
}

/** The reply that asks for a tool call, if one does. Models reuse their ids, so the newest that fits is taken. */
export function takeReplyFor(journalled: SessionState, agent: AgentMemory, ask: ToolAsk): ModelEffect | undefined {
  const { effects } = journalled.run;
  const name = ask.offeredName ?? ask.name;
  const digest = toolDigest(name, ask.arguments);
  const candidates = function* (): Generator<ModelEffect> {
    if (effects.newestReply) yield effects.newestReply;
    for (const effect of effects.all().reverse()) if (effect.kind === "model") yield effect;
  };
  let best: { reply: ModelEffect; position: number; rank: number } | undefined;
  for (const reply of candidates()) {
    const asked = agent.askedCalls.get(reply);
    // A reply of the step that this agent has not been given cannot be what it acts on.
    if (!asked && reply.isInStep) continue;
    for (const [position, call] of callsOf(reply).entries()) {
      if (call.name !== name || !isCallOf(call, { name, key: ask.key })) continue;
      const hasSameArguments = call.valid && toolDigest(call.name, argumentsOf(call.arguments)) === digest;
      const rank = (asked ? 4 : 0) + (asked?.has(position) ? 0 : 2) + (hasSameArguments ? 1 : 0);
      if (rank > (best?.rank ?? -1)) best = { reply, position, rank };
    }
    if (best?.rank === 7) break;
  }
  if (!best) return undefined;
  agent.askedCalls.get(best.reply)?.add(best.position);
  return best.reply;
}
