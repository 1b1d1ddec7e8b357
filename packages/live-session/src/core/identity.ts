// Finds the journalled effect that a request repeats, if any. A tool call with an id is that effect for the whole run.
// Any other request is matched only within its step, where equal requests take their effects in turn.
//
// - A tool call with an id: the same tool, id and arguments. If it is a model's call that began before the restart,
//   other arguments match too, with a warning.
// - Any tool call: the same tool and arguments as one that the restored agent has not asked for again.
// - A model call: an equal request, apart from the model's name and fields such as `user` and `stream`. After a change
//   of settings: the next journalled reply, or among concurrent calls the one with that system prompt and last text.
//   A call that failed fails again.
// - A call through `context.callTool`: the same parent and tool, and the same `key`, or with no key the same arguments.
import { toolDigest } from "../journal/digest.ts";
import { callsOf, isCallOf, type ModelEffect, type ToolEffect } from "../journal/effects.ts";
import type { SessionState } from "../journal/state.ts";
import { argumentsOf } from "../protocol/json-fault.ts";
import type { ModelAsk, ToolAsk } from "./inputs.ts";
import type { AgentMemory } from "./memory.ts";

export function findModelCall(journalled: SessionState, agent: AgentMemory, ask: ModelAsk): ModelEffect | undefined {
  const known = [...agent.toRepeat].filter(
    (effect): effect is ModelEffect => effect.kind === "model" && effect.isCompaction === ask.isCompaction,
  );
  const same = known.filter(({ digest }) => digest === ask.digest);
  // With another model, API, prompt or tools, no request can be the same as before.
  const carried = known.filter(({ setup, reply }) => setup !== journalled.opened?.setup && reply);
  const [first] = same;
  if (first && (first.settledAt || first.isConcurrent)) return first;
  // If the agent made one call at a time, it must be asking for the first reply that it has not been given yet.
  const [next] = carried;
  if (next && !next.isConcurrent && !next.isSkipped) return next;
  return carried.find(({ gist }) => gist === ask.gist) ?? first;
}

/** `reply` is what `takeReplyFor` gave. */
export function findToolCall(
  journalled: SessionState,
  agent: AgentMemory,
  ask: ToolAsk,
  reply: ModelEffect | undefined,
): ToolEffect | undefined {
  const { name, key } = ask;
  const toRepeat = [...agent.toRepeat].filter(
    (effect): effect is ToolEffect => effect.kind === "tool" && effect.name === name,
  );
  // Providers reuse their ids, so a model's id counts only within its reply.
  const named = reply
    ? toRepeat.filter((effect) => effect.parentId === reply.id && effect.key === key)
    : [...toRepeat.filter((effect) => key && effect.key === key), ...journalled.run.effects.callsWithId(name, key)];
  if (toRepeat.length + named.length === 0) return undefined;
  const digest = toolDigest(name, ask.arguments);
  return (
    named.find((effect) => effect.digest === digest) ??
    toRepeat.find((effect) => effect.digest === digest && effect.isInStep && !isOutdated(agent, ask, effect)) ??
    named.find((effect) => key && mayBeReworded(agent, effect))
  );
}

/**
 * A restored agent may rewrite the arguments of a model's call differently. The call must have got past its approval,
 * which covers only the arguments that were shown.
 */
function mayBeReworded(agent: AgentMemory, effect: ToolEffect): boolean {
  const { parentId, call, settledAt = Number.POSITIVE_INFINITY } = effect;
  if (parentId === undefined) return false;
  return agent.toRepeat.has(effect) ? call !== undefined : settledAt <= agent.restoredAt;
}

/** A skipped call's result is not reused if a tool may have changed things since, or if repeating the call is safe. */
function isOutdated(agent: AgentMemory, ask: ToolAsk, effect: ToolEffect): boolean {
  return Boolean(effect.isSkipped && effect.result && (agent.hasActed || isSafeToRepeat(ask, effect)));
}

/** A new call of an idempotent tool would repeat its nested calls, which may not be idempotent themselves. */
export function isSafeToRepeat({ isIdempotent }: ToolAsk, { hasChildren }: ToolEffect): boolean {
  return isIdempotent && !hasChildren;
}

/** A call that a tool makes again when it is itself run again. */
export function findNestedCall(toRepeat: Iterable<ToolEffect>, ask: ToolAsk): ToolEffect | undefined {
  const digest = toolDigest(ask.name, ask.arguments);
  const known = [...toRepeat].filter(({ name, key }) => name === ask.name && key === ask.key);
  return known.find((effect) => effect.digest === digest || (ask.key !== undefined && effect.call));
}

/**
 * The reply that holds this call, if the agent has not made that call before. It is found by the call's id, or by its
 * arguments if the agent gives ids of its own. Of several with that id, the arguments decide, and else the newest.
 */
export function takeReplyFor(journalled: SessionState, agent: AgentMemory, ask: ToolAsk): ModelEffect | undefined {
  const { effects } = journalled.run;
  const name = ask.offeredName ?? ask.name;
  const all = effects.replies().flatMap((reply) => {
    const asked = agent.askedCalls.get(reply);
    // The agent cannot be acting on a reply of this step that it has not been given yet.
    if (!asked && reply.isInStep) return [];
    return callsOf(reply).map((call, position) => ({ reply, call, position, asked }));
  });
  const named = all.filter(({ call }) => call.name === name);
  // An agent may have a name of its own for a tool that the provider defines.
  const isRenamed = ask.own && ask.key && named.length === 0;
  const calls = isRenamed ? all.filter(({ call }) => isCallOf(call, ask)) : named;
  type Found = (typeof calls)[number];
  const isOpen = ({ reply, call, position, asked }: Found): boolean =>
    asked ? !asked.has(position) : !effects.childrenOf(reply.id).some((child) => isCallOf(call, child));
  const hasArguments = ({ call }: Found): boolean =>
    call.valid && toolDigest(name, argumentsOf(call.arguments)) === toolDigest(name, ask.arguments);

  const withId = calls.filter(({ call }) => isCallOf(call, { name, key: ask.key }));
  const open = (withId.length > 0 ? withId : calls.filter((one) => one.asked && hasArguments(one))).filter(isOpen);
  const found = (open.length > 1 && open.find(hasArguments)) || open[0];
  found?.asked?.add(found.position);
  return found?.reply;
}

/** The positions of the reply's calls that the agent made before it had the whole reply. No later request may take them. */
export function claimEarlyCalls(journalled: SessionState, agent: AgentMemory, reply: ModelEffect): Set<number> {
  const asked = new Set<number>();
  const claim = (made: { name: string; key?: string }): boolean => {
    const position = callsOf(reply).findIndex((call, at) => !asked.has(at) && isCallOf(call, made));
    if (position >= 0) asked.add(position);
    return position >= 0;
  };
  for (const child of journalled.run.effects.childrenOf(reply.id))
    if (!agent.toRepeat.has(child) && !child.call?.isWithheld) claim(child);
  for (const queued of agent.queue)
    if (!queued.replyId && queued.ask.key && claim(queued.ask)) queued.replyId = reply.id;
  return asked;
}
