// A run from its first message to its result.
import { clip } from "../clip.ts";
import type { RunEnd, RunResult } from "../journal/records.ts";
import type { OpenMessage } from "../journal/state.ts";
import { CANCELLED_RESULT } from "../protocol/model.ts";
import type { IdleFrame, ModelAsk, RunnerFault, ToolAsk } from "./inputs.ts";
import { type AgentMemory, type Decision, isModelAsk, newRunMemory } from "./memory.ts";
import { closeOrphans } from "./tool-results.ts";
import { cancelWaits, endWait } from "./waits.ts";

/** How long a runner has to end a run that was stopped, before the host ends it alone. */
const STOP_GRACE_MS = 5000;
/** The total length of the texts in a result's `clearedMessages`. Their own records have the whole text. */
const CLEARED_CHARS = 2 ** 20;

export function beginRun(decision: Decision): void {
  const { memory } = decision;
  const { maxRunMs } = memory.rules.limits;
  memory.run = newRunMemory();
  if (maxRunMs !== undefined) memory.run.clock = { leftMs: maxRunMs - (memory.journalled.run.usedMs ?? 0) };
  // A run that is stopped already is one whose host died before it could end it.
  if (memory.journalled.run.stop) memory.phase = "draining";
  else if (memory.journalled.run.isWaiting) memory.phase = "waiting";
  else startRun(decision);
}

export function startRun({ memory }: Decision): void {
  memory.phase = "starting";
  // The scan goes on beside the first model call.
  if (memory.rules.files) memory.files.queue.push({ moment: "run_begins" });
}

/** The clock of `maxRunMs` stands still while the run waits. */
export function keepTime({ memory, now, command }: Decision): void {
  const { clock } = memory.run;
  const { isRunning, run } = memory.journalled;
  const shouldRun = isRunning && !run.isWaiting && !memory.isLeaving && memory.phase !== "closed";
  if (!clock || shouldRun === (clock.since !== undefined)) return;
  clock.leftMs = Math.max(0, clock.leftMs - (now - (clock.since ?? now)));
  clock.since = shouldRun ? now : undefined;
  command(
    shouldRun ? { type: "set_timer", name: "run_time", ms: clock.leftMs } : { type: "clear_timer", name: "run_time" },
  );
}

/** Sends the first `count` open messages, except those that the agent already has. */
export function deliverMessages({ memory, command }: Decision, agent: AgentMemory, count = Infinity): void {
  const { messages, notice: news } = memory.journalled;
  for (const [index, { id, text, parts, compacts }] of messages.slice(0, count).entries()) {
    if (agent.delivered.has(id)) continue;
    agent.delivered.add(id);
    if (parts && !agent.takesImages) {
      command({ type: "warn", message: "This runner takes no images, so the model gets only the message's text" });
    }
    const notice = index === 0 ? news : "";
    const withNotice = parts && notice ? [{ type: "text" as const, text: notice }, ...parts] : parts;
    command({
      type: "deliver_message",
      messageId: id,
      text: notice + text,
      parts: agent.takesImages ? withNotice : undefined,
      compacts,
    });
  }
}

/** Stops the run, and with it every message accepted so far. The first reason stands. */
export function stopRun(decision: Decision, end: RunEnd): void {
  const { memory, command } = decision;
  const { agent, journalled, phase } = memory;
  const [earlier, newest] = [journalled.run.stop?.request, journalled.messages.at(-1)];
  if (!newest || phase === "closed" || earlier?.messageId === newest.id) return;
  decision.write({ ...(earlier ?? end), type: "stop_requested", messageId: newest.id });
  if (earlier) return;
  cancelWaits(decision);
  if (!agent || phase !== "running") return stopWithoutRunner(decision);
  memory.phase = "stopping";
  // Abort the agent first, so that it does not take its aborted calls for failures.
  command({ type: "abort_agent" });
  command({ type: "abort_work", reason: "The run was stopped" });
  command({ type: "set_timer", name: "stop_grace", ms: STOP_GRACE_MS });
  for (const { ask } of agent.queue.splice(0)) refuseAsk(decision, ask);
}

/**
 * For a runner that is lost, still replaying or not answering. Its transcript would be out of date, so it is dismissed.
 */
export function stopWithoutRunner(decision: Decision): void {
  dismissRunner(decision);
  decision.command({ type: "abort_work", reason: "The run was stopped" });
  decision.memory.phase = "draining";
}

export function dismissRunner({ memory, command }: Decision, fault?: RunnerFault): void {
  command({ type: "dismiss_runner", fault });
  command({ type: "clear_timer", name: "restart" });
  memory.agent = undefined;
  memory.runner.phase = "none";
}

export function endStoppedRun(decision: Decision): void {
  const { journalled, run } = decision.memory;
  if (journalled.run.stop) endRun(decision, journalled.run.stop.request, run.idle);
}

/** `idle` is the frame with which the runner ended the run, if it did. */
export function endRun(decision: Decision, end: RunEnd & { messageId: string }, idle: IdleFrame | undefined): void {
  const { memory, command } = decision;
  const { journalled, agent } = memory;
  const { messageId } = end;
  const { held } = journalled.run;
  const ended = journalled.messagesThrough(messageId);
  const result = resultFor(decision, end, neverShown(ended, journalled.run.turns, idle), idle?.answer);
  // An agent that fails or is stopped may drop its whole step. Its transcript then holds none of the step's calls.
  const { keep, append = [] } = idle?.transcript ?? {};
  const isDropped = end.reason !== "completed" && keep === journalled.transcript.length && append.length === 0;
  const unclaimed = new Set([...(agent?.toRepeat ?? []), ...(isDropped ? journalled.run.effects.ofStep() : [])]);
  const unclaimedIds = [...unclaimed].flatMap((effect) => (effect.kind === "tool" ? effect.id : []));
  // An agent without checkpoints has still seen this step's results. An empty change keeps them out of the next notice.
  const transcript = idle && (idle.transcript ?? { keep: journalled.transcript.length, append: [] });

  command({ type: "abort_work", reason: "The run is over" });
  for (const name of ["run_time", "stop_grace"] as const) command({ type: "clear_timer", name });
  if (agent) releaseAgent(decision, agent, ended);
  closeOrphans(decision, journalled.run.effects.all());
  for (const { id } of journalled.waits.all()) endWait(decision, id, { outcome: "cancelled" });
  decision.write({
    type: "result",
    ...result,
    messageId,
    transcript,
    ...(unclaimedIds.length > 0 && { unclaimedIds }),
  });
  command({ type: "report_result", messageIds: ended.map(({ id }) => id), result, held });
  memory.phase = "idle";
}

/** For a request that comes when no run will take it. */
export function refuseAsk({ command }: Decision, ask: ModelAsk | ToolAsk): void {
  if (isModelAsk(ask)) command({ type: "refuse_model", ask, message: "No run is under way" });
  else command({ type: "answer_tool", ask, result: { content: CANCELLED_RESULT, isError: true } });
}

function releaseAgent(decision: Decision, agent: AgentMemory, ended: OpenMessage[]): void {
  for (const { id } of ended) agent.delivered.delete(id);
  for (const held of [agent.queue, agent.heldAnswers, agent.heldAsks, agent.ambiguousAsks])
    for (const { ask } of held.splice(0)) refuseAsk(decision, ask);
  agent.reoffer = undefined;
  for (const collection of [agent.toRepeat, agent.refs, agent.modelCalls]) collection.clear();
}

function resultFor({ memory }: Decision, end: RunEnd, cleared: OpenMessage[], said?: string): RunResult {
  const { submitted, lastText, turns, usage } = memory.journalled.run;
  const { reason, error, retryable = false, isCutOff, isRefused } = end;
  const isWithheld = reason === "error" && said === "";
  const answer = submitted ? submitted.answer : isWithheld ? "" : (reason === "completed" && said) || lastText || said;
  return {
    reason,
    answer: typeof answer === "string" ? answer : (JSON.stringify(answer) ?? ""),
    ...(submitted && memory.rules.needsOutput && { value: answer }),
    ...(error !== undefined && { error }),
    ...(reason === "error" && { retryable }),
    ...(isCutOff && { isCutOff }),
    ...(isRefused && { isRefused }),
    turns,
    usage,
    ...(memory.run.files && { files: memory.run.files }),
    ...(cleared.length > 0 && {
      clearedMessages: cleared.map(({ id, text }) => ({
        messageId: id,
        text: clip(text, CLEARED_CHARS / cleared.length),
      })),
    }),
  };
}

/** Those of a run's messages that are in no transcript. */
function neverShown(messages: OpenMessage[], turns: number, idle: IdleFrame | undefined): OpenMessage[] {
  const hasAgentBegun = idle && (idle.transcript?.append.length ?? idle.turns) > 0;
  if (turns === 0 && !messages[0]?.isSeen && !hasAgentBegun) return messages;
  const shown = idle
    ? messages.findIndex(({ id }) => id === idle.msg_id)
    : messages.findLastIndex(({ isSeen }) => isSeen);
  return messages.filter(({ id }, index) => index > Math.max(shown, 0) || idle?.cleared_steers?.includes(id));
}
