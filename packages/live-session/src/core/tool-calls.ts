// A tool call from its place in the queue to its result. It is journalled before it starts, and its result before
// anyone sees it.
import { copyJson } from "@fairlead/internals";
import type { ToolResult } from "@fairlead/tool-stream";
import { clip } from "../clip.ts";
import { toolDigest } from "../journal/digest.ts";
import type { RecordOf } from "../journal/records.ts";
import { hasBegun } from "../journal/state.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import { findNestedCall } from "./identity.ts";
import type { Input, Returned, ToolAsk } from "./inputs.ts";
import { type AgentMemory, type Decision, isAdmitted, type LiveToolCall, type QueuedToolCall } from "./memory.ts";
import { refuseAsk, stopRun } from "./run.ts";
import { cancelWaitsOf, closeOrphans, descendantsOf, describeInterruption, storedResult } from "./tool-results.ts";

/** `submit` is outside the limit on tool calls, and must not be a way to fill the journal. */
const SPARE_SUBMITS = 100;

/** Starts the agent's calls in order. Parallel ones may overlap each other; any other runs alone. Its own are its affair. */
export function startQueuedTools(decision: Decision, agent: AgentMemory): void {
  const { memory } = decision;
  for (let [next] = agent.queue; next && !memory.journalled.run.stop; [next] = agent.queue) {
    const running = [...memory.toolCalls.values()].filter(({ ask }) => ask.parentCallId === undefined && !ask.own);
    const isParallel = next.ask.isParallel && running.every(({ ask }) => ask.isParallel);
    if (!next.ask.own && running.length >= (isParallel ? memory.rules.limits.maxParallelToolCalls : 1)) return;
    agent.queue.shift();
    const callId = begin(decision, next);
    if (next.ask.ref !== undefined) agent.refs.set(next.ask.ref, callId);
  }
}

/** A tool decides for itself which of its calls overlap, so these wait in no queue. */
export function onNestedToolAsked(decision: Decision, ask: ToolAsk & { parentCallId: string }): void {
  const { toolCalls, journalled, phase } = decision.memory;
  const parent = toolCalls.get(ask.parentCallId);
  if (!parent || journalled.run.stop || phase === "closed") return refuseAsk(decision, ask);
  const label = ask.key === undefined ? undefined : JSON.stringify([ask.name, ask.key]);
  const repeated = journalled.run.effects.get(label && parent.keyed.get(label));
  const effect =
    repeated?.kind === "tool" && (repeated.call || toolCalls.has(repeated.id))
      ? repeated
      : findNestedCall(parent.toRepeat, ask);
  if (effect) parent.toRepeat.delete(effect);
  const running = effect && toolCalls.get(effect.id);
  if (running) running.askers.push(ask);
  else if (effect?.result) decision.command({ type: "answer_tool", ask, result: storedResult(effect) });
  const callId = running || effect?.result ? effect?.id : begin(decision, { ask, effect });
  if (label && callId) parent.keyed.set(label, callId);
}

/** Gives the call's id. */
function begin(decision: Decision, queued: QueuedToolCall): string {
  const { memory, write, command } = decision;
  const { ask, effect } = queued;
  // A call from an earlier host may be for a tool that this one lacks, or whose arguments have changed.
  const refusal = queued.refusal ?? ask.problem;
  const { effects } = memory.journalled.run;
  const callId = effect?.id ?? memory.journalled.nextId("call");
  if (effect?.call && !ask.isIdempotent) {
    closeOrphans(decision, [effect, ...descendantsOf(decision, callId)]);
    command({ type: "answer_tool", ask, result: storedResult(effect) });
    return callId;
  }
  const parent = ask.parentCallId === undefined ? undefined : memory.toolCalls.get(ask.parentCallId);
  const mayBeAskedAgain = parent?.mayRunAgain ?? true;
  const call: LiveToolCall = {
    ...queued,
    callId,
    digest: toolDigest(ask.name, ask.arguments),
    askers: [ask],
    keyed: new Map(),
    toRepeat: new Set(effect ? effects.childrenOf(callId) : []),
    mayBeAskedAgain,
    mayRunAgain: ask.isIdempotent && mayBeAskedAgain,
    keepsResult: mayBeAskedAgain || ask.key !== undefined,
  };
  memory.toolCalls.set(callId, call);
  const { waits } = memory.journalled;
  // If an earlier host opened a wait for approval, that wait still decides, even if this host needs no approvals.
  const hasWait = Boolean(waits.get(callId) ?? waits.endOf(callId));
  if (effect?.call) {
    command({ type: "run_tool", ask, callId, arguments: effect.call.arguments });
  } else if (
    refusal === undefined &&
    (memory.rules.needsApproval || ask.needsApproval || hasWait) &&
    !ask.isSubmit &&
    !stopAtLimit(decision)
  ) {
    if (!effect) write({ type: "approval_requested", ...identityOf(call) });
    command({ type: "ask_approval", ask, callId, hasWait });
  } else admit(decision, call, refusal);
  return callId;
}

export function onApprovalDecided(decision: Decision, input: Extract<Input, { type: "approval_decided" }>): void {
  const { verdict, callId } = input;
  const { memory } = decision;
  const call = memory.toolCalls.get(callId);
  if (!call) return;
  call.verdict = verdict;
  const isSibling = (other: LiveToolCall): boolean =>
    other.ask.own?.startsWithSiblings === true && other.replyId === call.replyId && !isAdmitted(memory, other);
  const together = isSibling(call) ? [...memory.toolCalls.values()].filter(isSibling) : [call];
  if (together.some((one) => one.verdict === undefined)) return;
  const isCancelled = together.some((one) => one.verdict === "cancelled");
  for (const one of together) {
    const refusal = typeof one.verdict === "object" ? one.verdict.refusal : undefined;
    one.verdict = undefined;
    if (isCancelled) cancel(decision, one);
    else admit(decision, one, refusal);
  }
}

/** Journals the call, and runs it unless it is refused. */
function admit(decision: Decision, call: LiveToolCall, refusal: string | undefined): void {
  const { memory, write, command } = decision;
  const { ask, callId } = call;
  const { run } = memory.journalled;
  // Checked again here, so that calls that waited for approval together cannot pass the limit together.
  if (!ask.isSubmit) stopAtLimit(decision);
  else if (++memory.run.submits > run.turns + SPARE_SUBMITS)
    stopRun(decision, { reason: "error", error: `The agent keeps calling ${SUBMIT_TOOL.name}` });
  const isTooLate = memory.phase === "closed" || (memory.isLeaving && ask.parentCallId === undefined);
  if (run.stop || isTooLate) return cancel(decision, call);

  const isOwnSubmit = (ask.name === SUBMIT_TOOL.name && !ask.isSubmit) || undefined;
  write({
    type: "tool_call",
    ...identityOf(call),
    arguments: ask.arguments,
    isOwnSubmit,
    runsInAgent: ask.own && true,
    isReadOnly: ask.isReadOnly || undefined,
    wasPutOff: call.effect?.isPutOff,
  });
  if (refusal !== undefined) settle(decision, call, { content: clip(refusal), isError: true }, { outcome: "not_run" });
  else if (ask.isSubmit) settle(decision, call, { content: "submitted", isError: false });
  else {
    if (memory.agent && !ask.isReadOnly) memory.agent.hasActed = true;
    command({ type: "run_tool", ask, callId, arguments: ask.arguments });
  }
}

export function onToolReturned(decision: Decision, input: Returned): void {
  const { memory, write } = decision;
  const { callId, result, abort, files, notes } = input;
  const call = memory.toolCalls.get(callId);
  if (!call) return;
  if ((memory.phase === "closed" || call.isAbandoned) && abort) return onCutShort(decision, call, input);

  const skipped = [...call.toRepeat].filter(hasBegun);
  if (skipped.length > 0 && !result.isError) {
    const names = skipped.map(({ id, name }) => `${id} (${name})`).join(", ");
    const message = `Tool "${call.ask.name}" was run again after a restart, and did not ask again for ${names}. A call whose arguments vary needs a key.`;
    write({ type: "warning", code: "diverged", message: clip(message) });
  }
  if (call.effect) closeOrphans(decision, descendantsOf(decision, callId));
  const outcome = abort === "ignored" ? "unknown" : call.ask.own && abort === "before_start" ? "not_run" : undefined;
  settle(decision, call, result, { outcome, files, notes });
}

/** Closing, or the loss of the runner that it ran in, has interrupted the call. That must leave the model no worse off than a crash would. */
function onCutShort(decision: Decision, call: LiveToolCall, returned: Returned): void {
  const { result, abort, files, notes } = returned;
  const { callId, ask } = call;
  // It gets no result, so the next host runs it again.
  if (ask.isIdempotent) return release(decision, call, result);
  if (abort !== "before_start") {
    const content = describeInterruption(decision.memory, returned);
    return settle(decision, call, { content, isError: true }, { outcome: "unknown", files, notes });
  }
  if (!call.mayBeAskedAgain) return settle(decision, call, result, { outcome: "not_run" });
  decision.write({ type: "tool_put_off", callId });
  release(decision, call, result);
}

function settle(
  decision: Decision,
  call: LiveToolCall,
  result: ToolResult,
  { outcome, files, notes }: Pick<RecordOf<"tool_result">, "outcome" | "files" | "notes"> = {},
): void {
  const { effects } = decision.memory.journalled.run;
  const { callId, keepsResult, ask } = call;
  const { parentCallId } = ask;
  const { content, isError, parts } = result;
  const value = (parentCallId !== undefined || ask.own) && keepsResult ? copyJson(result.value) : undefined;
  cancelWaitsOf(decision, callId);
  decision.write({
    type: "tool_result",
    callId,
    parentCallId,
    content,
    isError,
    parts,
    value,
    ...(ask.own?.holds && value !== undefined && { isHeld: true }),
    outcome,
    ...(files && { files }),
    ...(notes && { notes }),
  });
  // A Python cell may make thousands of calls, whose results must not pile up in memory.
  const effect = effects.get(callId);
  if (effect && !keepsResult) effects.forget(effect);
  release(decision, call, result);
}

/** For a call that has not started. Nothing is journalled, so a later host may still run it. */
function cancel(decision: Decision, call: LiveToolCall): void {
  decision.memory.toolCalls.delete(call.callId);
  for (const ask of call.askers) refuseAsk(decision, ask);
}

function release({ memory, command }: Decision, call: LiveToolCall, result: ToolResult): void {
  memory.toolCalls.delete(call.callId);
  for (const ask of call.askers) command({ type: "answer_tool", ask, result });
}

/** Stops the run if it has made as many tool calls as it may, and says whether it did. */
function stopAtLimit(decision: Decision): boolean {
  const { rules, journalled } = decision.memory;
  const { maxToolCalls } = rules.limits;
  if (journalled.run.toolCalls < maxToolCalls) return false;
  stopRun(decision, { reason: "budget", error: `The run reached its limit of ${maxToolCalls} tool calls` });
  return true;
}

function identityOf({
  callId,
  digest,
  replyId,
  ask,
}: LiveToolCall): Omit<RecordOf<"approval_requested">, "type" | "at"> {
  return { callId, name: ask.name, parentCallId: ask.parentCallId, replyId, key: ask.key, digest };
}
