// Matches a restored agent's request with the journalled effect that it repeats, if any. The order of requests matters
// only among equal ones, which take their effects in turn.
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
  const same = known.filter(({ digest }) => digest === ask.digest);
  // With another model, API, prompt or tools, no request can be the same as before.
  const carried = known.filter(({ setup, reply, isInStep }) => setup !== journalled.opened?.setup && reply && isInStep);
  const [first] = same;
  if (first && (first.settledAt || first.isConcurrent)) return first;
  // If the agent made one call at a time, it must be asking for the first reply that it has not been given yet.
  const [next] = carried;
  if (next && !next.isConcurrent && !next.isStray) return next;
  return carried.find(({ gist }) => gist === ask.gist) ?? first;
}

/** `reply` is the one that asks for the call. */
export function findToolCall(agent: AgentMemory, ask: ToolAsk, reply: ModelEffect | undefined): ToolEffect | undefined {
  const known = [...agent.unclaimed].filter(
    (effect): effect is ToolEffect =>
      effect.kind === "tool" && effect.name === ask.name && !isOutdated(agent, ask, effect),
  );
  if (known.length === 0) return undefined;
  const digest = toolDigest(ask.name, ask.arguments);
  const equal = known.filter((effect) => effect.digest === digest);
  /** True for the same reply and id. A call that has neither can be matched only within its step. */
  const isSameCall = ({ parentId, key }: ToolEffect): boolean =>
    key === ask.key && (reply ? parentId === reply.id : key !== undefined);
  return (
    equal.find(isSameCall) ??
    equal.find(({ isInStep }) => isInStep) ??
    // The same call, though the agent has rewritten its arguments differently this time. It matches only if it had
    // started, since an approval covers only the arguments that were shown.
    known.find((effect) => reply && ask.key && effect.call && isSameCall(effect))
  );
}

/** A stray call's result is not reused if a tool may have changed things since, or if repeating the call is safe. */
function isOutdated(agent: AgentMemory, ask: ToolAsk, effect: ToolEffect): boolean {
  return Boolean(effect.isStray && effect.result && (agent.hasActed || isSafeToRepeat(ask, effect)));
}

/** A new call of an idempotent tool would repeat its nested calls, which may not be idempotent themselves. */
export function isSafeToRepeat({ isIdempotent }: ToolAsk, { hasChildren }: ToolEffect): boolean {
  return isIdempotent && !hasChildren;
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
  let best: { reply: ModelEffect; position: number; faults: number } | undefined;
  for (const reply of candidates()) {
    const asked = agent.askedCalls.get(reply);
    // The agent cannot be acting on a reply of this step that it has not been given yet.
    if (!asked && reply.isInStep) continue;
    for (const [position, call] of callsOf(reply).entries()) {
      if (call.name !== name) continue;
      const hasId = isCallOf(call, { name, key: ask.key });
      const hasArguments = call.valid && toolDigest(name, argumentsOf(call.arguments)) === digest;
      const isNew = !asked?.has(position);
      // An agent may give the model's calls ids of its own.
      if (!hasId && !(asked && hasArguments && isNew)) continue;
      // Ranks the candidates: each test in this list counts for more than all the later ones together.
      const faults = [hasId, asked, isNew, hasArguments].reduce((sum: number, holds) => 2 * sum + (holds ? 0 : 1), 0);
      if (faults < (best?.faults ?? Number.POSITIVE_INFINITY)) best = { reply, position, faults };
    }
    if (best?.faults === 0) break;
  }
  if (!best) return undefined;
  agent.askedCalls.get(best.reply)?.add(best.position);
  return best.reply;
}
