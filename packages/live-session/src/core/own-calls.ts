// Tool calls that the agent runs itself. An announced one goes the way of any call, but ends with its runner. One that
// was not announced is journalled afterwards, from the agent's next request.
import { clip } from "../clip.ts";
import { toolDigest } from "../journal/digest.ts";
import { callsOf, isCallOf } from "../journal/effects.ts";
import { isSameCallId } from "../protocol/broken-calls.ts";
import { argumentsOf } from "../protocol/json-fault.ts";
import type { AnsweredCall } from "./inputs.ts";
import { type Decision, isAdmitted } from "./memory.ts";
import { dismissRunner } from "./run.ts";

const UNANNOUNCED_OUTCOME =
  "outcome unknown: the agent stopped, and may have run this call. It may have had all, some or none of its effect. Check before you repeat it.";

/** To the agent's own calls, the loss of its runner is what the loss of the host is to the others. */
export function abandonOwnCalls({ memory, command }: Decision): void {
  if (memory.agent) return;
  for (const call of memory.toolCalls.values()) {
    if (!call.ask.own || call.isAbandoned) continue;
    call.isAbandoned = true;
    command({ type: "abort_call", ask: call.ask });
  }
}

/** A host that is about to close keeps the runner only for as long as a call is at work in it. */
export function leaveRunner(decision: Decision): void {
  const { memory } = decision;
  const isAtWork = [...memory.toolCalls.values()].some((call) => call.ask.own && isAdmitted(memory, call));
  if (memory.runner.phase !== "none" && !isAtWork) dismissRunner(decision);
}

/**
 * Journals the calls of its own tools that the agent has not announced. With `answered`, these are the calls for which its
 * request holds results. Without, the agent has stopped, and any of the others may have run.
 */
export function journalUnannounced({ memory, write }: Decision, answered?: readonly AnsweredCall[]): void {
  const { journalled, agent, rules } = memory;
  const { effects } = journalled.run;
  for (const reply of effects.replies().filter(({ reply }) => reply?.ownCallIds)) {
    const known = [...effects.childrenOf(reply.id), ...(agent?.queue ?? []).map(({ ask }) => ask)];
    for (const call of callsOf(reply)) {
      const { id: key, name } = call;
      const told = answered?.find(({ id }) => isSameCallId(key, id));
      if (!reply.reply?.ownCallIds?.includes(key) || known.some((made) => isCallOf(call, made))) continue;
      if (answered && !told) continue;
      const [callId, input] = [journalled.nextId("call"), argumentsOf(call.arguments)];
      const identity = { callId, name, replyId: reply.id, key, digest: toolDigest(name, input) };
      write({ type: "tool_call", ...identity, arguments: input, runsInAgent: true, isUnannounced: true });
      const result = told
        ? { content: clip(told.text), isError: told.isError }
        : { content: UNANNOUNCED_OUTCOME, isError: true, outcome: "unknown" as const };
      write({ type: "tool_result", callId, ...result });
      if (!rules.files || journalled.run.isUncovered) continue;
      const message = `Not all that this run changed can be undone: the agent ran its tool "${name}" without announcing it`;
      write({ type: "warning", code: "not_covered", message: clip(message) });
    }
  }
}
