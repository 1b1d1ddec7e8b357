// An agent may answer a tool call itself, as pi does for an unknown tool or for arguments that do not fit. The turn was
// paid for all the same, so the journal shows such a call, with what the model was told.
import type { ToolCall } from "@fairlead/llm-sse-bridge";
import { clip } from "../clip.ts";
import { toolDigest } from "../journal/digest.ts";
import { callsOf, isCallOf, type ModelEffect, type ToolEffect } from "../journal/effects.ts";
import { isSameCallId } from "../protocol/broken-calls.ts";
import { argumentsOf } from "../protocol/json-fault.ts";
import type { AnsweredCall } from "./inputs.ts";
import type { AgentMemory, Decision } from "./memory.ts";
import { cancelWaitsOf } from "./tool-results.ts";

const WITHHELD = "The agent did not pass this call to the host";

/**
 * Journals the model's tool calls that the agent never passed to the host. `answered` has the calls for which the
 * agent's next request holds results. Without it the run is over, and the last reply's remaining calls are journalled.
 */
export function journalWithheldCalls(decision: Decision, agent: AgentMemory, answered?: readonly AnsweredCall[]): void {
  if (answered?.length === 0) return;
  const { journalled } = decision.memory;
  const { effects } = journalled.run;
  for (const reply of new Set([effects.newestReply, ...(answered ? effects.concurrentReplies() : [])])) {
    // The tools of a call on the side are part of whatever made that call.
    if (!reply || reply.aside === "side") continue;
    for (const { id: key, name, arguments: json, effect } of neverAsked(decision, agent, reply)) {
      if (reply.reply?.ownCallIds?.includes(key)) continue;
      const input = argumentsOf(json);
      const digest = toolDigest(name, input);
      // Models reuse their ids, so the arguments must be the same too, unless they were broken.
      const isBroken = reply.reply?.brokenCallIds?.includes(key);
      const told = answered?.find((call) => isSameCallId(key, call.id) && (isBroken || call.digest === digest));
      if (answered && (!told || (!effect && reply.isConcurrent && wasMade(decision, digest)))) continue;
      const callId = effect?.id ?? journalled.nextId("call");
      const content = clip(told ? `${WITHHELD}, and told the model: ${told.text}` : WITHHELD);
      decision.write({
        type: "tool_call",
        callId,
        name,
        replyId: reply.id,
        key,
        digest,
        arguments: input,
        isWithheld: true,
        wasPutOff: effect?.isPutOff,
      });
      if (effect) agent.toRepeat.delete(effect);
      cancelWaitsOf(decision, callId);
      decision.write({ type: "tool_result", callId, content, isError: true, outcome: "not_run" });
    }
  }
}

/** A call has an `effect` if an earlier agent asked for it, and it never began. Its tool may have changed since. */
function neverAsked(
  { memory }: Decision,
  agent: AgentMemory,
  reply: ModelEffect,
): (ToolCall & { effect?: ToolEffect })[] {
  const asked = agent.askedCalls.get(reply);
  const calls = callsOf(reply);
  if (asked?.size === calls.length) return [];
  if (!asked && reply.isInStep) return [];
  const journalled = memory.journalled.run.effects.childrenOf(reply.id);
  return calls.flatMap((call, position) => {
    const index = journalled.findIndex((child) => isCallOf(call, child));
    const [effect] = index < 0 ? [] : journalled.splice(index, 1);
    if (asked?.has(position)) return [];
    const isDropped = effect && !effect.call && agent.toRepeat.has(effect) && !memory.toolCalls.has(effect.id);
    return !effect || isDropped ? { ...call, effect } : [];
  });
}

/** Whether the host got an equal call. If so, a result in the request may belong to that call, from another reply. */
function wasMade({ memory }: Decision, digest: string): boolean {
  return memory.journalled.run.effects
    .ofAgent()
    .some((effect) => effect.kind === "tool" && !effect.call?.isWithheld && effect.digest === digest);
}
