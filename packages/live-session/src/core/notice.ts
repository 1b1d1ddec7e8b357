// Recovery for a step that must not or cannot be replayed. The agent is prompted with what became of the step's calls.
import { callsOf, isCallOf, type ModelEffect, type ToolEffect } from "../journal/effects.ts";
import { describeCall } from "../journal/state.ts";
import type { ModelAsk } from "./inputs.ts";
import type { AgentMemory, Decision } from "./memory.ts";
import { handOver } from "./model-calls.ts";
import { journalUnannounced } from "./own-calls.ts";
import { closeOrphans } from "./tool-results.ts";

/** Undefined if the step can be replayed. Replaying a reply would make an agent run its unannounced calls again. */
export function closeStepWithNotice(decision: Decision, agent: AgentMemory): string | undefined {
  const { journalled, toolCalls } = decision.memory;
  const { effects } = journalled.run;
  journalUnannounced(decision);
  const calls = effects.ofStep().filter((effect): effect is ToolEffect => effect.kind === "tool");
  if (!agent.resumesByPrompt && !calls.some(({ call }) => call?.isUnannounced)) return undefined;

  const made = calls.filter(({ call }) => call);
  const pending = calls.filter(({ id, call, result }) => !call && !result && !toolCalls.has(id));
  closeOrphans(decision, made);
  agent.toRepeat.clear();
  // If the model makes one of these again, it is the call that was approved or refused.
  for (const effect of pending) agent.toRepeat.add(effect);
  const reply = effects.get(pending.at(-1)?.parentId);
  if (agent.resumesByPrompt && reply?.kind === "model") agent.reoffer = { reply, ids: notMade(reply, made) };

  const names = [...new Set(pending.map(({ name }) => name))].join(", ");
  return [
    "[You were interrupted, and have been restarted.",
    ...(made.length > 0 ? ["These are the latest tool calls, whatever the conversation above says of them:"] : []),
    ...made.map(describeCall),
    ...(pending.length > 0 && !agent.reoffer
      ? [`Your last call of ${names} was not run yet. Make it again, unchanged.`]
      : []),
    "Go on with the task. Do not repeat a call that has finished.]",
  ].join("\n");
}

function notMade(reply: ModelEffect, made: readonly ToolEffect[]): string[] {
  const own = made.filter(({ parentId }) => parentId === reply.id);
  return callsOf(reply).flatMap((call) => (own.some((effect) => isCallOf(call, effect)) ? [] : call.id));
}

/** Answers the agent's first turn after a notice with the calls that were waiting. False if there are none. */
export function reoffer(decision: Decision, agent: AgentMemory, ask: ModelAsk): boolean {
  const { reply: effect, ids } = agent.reoffer ?? {};
  if (!effect?.reply || ask.aside || ask.isCompaction) return false;
  agent.reoffer = undefined;
  handOver(decision, agent, effect);
  decision.command({ type: "replay_model", ask, reply: effect.reply, api: effect.api, onlyCalls: ids });
  return true;
}
