// A wait from its first request to its end, and the status `waiting` of a run in which every call waits.
import type { WaitEnd } from "../journal/records.ts";
import { CHILD, type OpenWait, toWait } from "../journal/waits.ts";
import type { Input, WaitAsk } from "./inputs.ts";
import { type Decision, isAdmitted, type LiveToolCall, type Memory, syncWithAgent, takeSilence } from "./memory.ts";

const MAX_OPEN_WAITS = 1024;
/** All of them must fit in one `waiting` record. */
const MAX_OPEN_CHARS = 16 * 2 ** 20;
const CANCELLED: WaitEnd = { outcome: "cancelled" };

export function onWaitAsked(decision: Decision, { isRelayed, ...ask }: WaitAsk): void {
  const { memory, write, command } = decision;
  const { waits, run } = memory.journalled;
  const { id } = ask;
  const call = memory.toolCalls.get(ask.callId);
  if (call && !isRelayed) call.waitId = id;
  if (waits.get(id)) return;
  const open = [...waits.all(), ask];
  const isRefused = open.length > MAX_OPEN_WAITS || JSON.stringify(open).length > MAX_OPEN_CHARS;
  const end = waits.endOf(id);
  if (end || !call || isRefused || run.stop || memory.phase === "closed")
    return command({ type: "end_wait", id, end: end ?? CANCELLED });

  write({ ...ask, type: "wait_opened", needsHost: ask.needsHost || !outlivesHost(memory, call) || undefined });
  const wait = waits.get(id);
  if (wait && wait.kind !== CHILD) command({ type: "watch_wait", wait });
}

/**
 * Whether a later host can continue this call's wait: the call has not started or can run again, and so can its
 * callers.
 */
function outlivesHost(memory: Memory, call: LiveToolCall): boolean {
  return isAdmitted(memory, call) ? call.mayRunAgain : call.mayBeAskedAgain;
}

export function endWait({ memory, write, command }: Decision, id: string, end: WaitEnd): void {
  const wait = memory.journalled.waits.get(id);
  // A host that is closing leaves the wait, and any answer to it, to the next one.
  if (!wait || memory.phase === "closed") return;
  // So does a call whose runner is gone, to the next runner.
  const isLeft = memory.toolCalls.get(wait.callId)?.isAbandoned && !memory.journalled.run.stop;
  if (isLeft && end.outcome === "cancelled") return;
  if (memory.isLeaving && wait.kind !== CHILD && end.outcome !== "cancelled") return;
  write({ type: "wait_settled", id, ...end });
  command({ type: "end_wait", id, end, wait });
}

/** Skips waits for child sessions, which stay open until the child is sure to have ended. */
export function cancelWaits(decision: Decision, isMeant: (wait: OpenWait) => boolean = () => true): void {
  for (const wait of decision.memory.journalled.waits.answerable())
    if (isMeant(wait)) endWait(decision, wait.id, CANCELLED);
}

/** Takes up the waits that an earlier host left. */
export function resumeWaits(decision: Decision): void {
  cancelWaits(decision, ({ needsHost }) => needsHost === true);
  for (const wait of decision.memory.journalled.waits.answerable()) decision.command({ type: "watch_wait", wait });
}

export function onChildChanged({ memory, write }: Decision, input: Extract<Input, { type: "child_changed" }>): void {
  const { journalled, toolCalls } = memory;
  const { session, usage, waitsFor } = input;
  if (JSON.stringify(journalled.children.get(session)) !== JSON.stringify(usage))
    write({ type: "child_spent", session, usage });
  const wait = journalled.waits.all().find((open) => open.kind === CHILD && open.session === session);
  const call = wait && toolCalls.get(wait.callId);
  if (call) call.childWaitsFor = waitsFor;
}

/** An agent sends its parallel calls in separate frames, so it waits only if a round trip to it brings no more. */
export function advanceToWaiting(decision: Decision): void {
  const { run, journalled, agent, phase } = decision.memory;
  const isDue = !journalled.run.isWaiting && isBlocked(decision.memory);
  if (!isDue) run.isAboutToWait = false;
  if (!agent || phase === "replaying" || run.isAboutToWait) return;
  const isSilent = takeSilence(agent);
  if (!isDue) agent.sync &&= "outdated";
  else if (!isSilent) syncWithAgent(decision, agent);
  else {
    run.isAboutToWait = true;
    decision.command({ type: "prepare_to_wait" });
  }
}

export function onReadyToWait({ memory, now, write }: Decision): void {
  const { isAboutToWait, clock } = memory.run;
  if (!isAboutToWait) return;
  const usedMs = clock && (memory.rules.limits.maxRunMs ?? 0) - clock.leftMs + (now - (clock.since ?? now));
  write({ type: "waiting", waits: memory.journalled.waits.answerable().map(toWait), usedMs });
}

function isBlocked(memory: Memory): boolean {
  const { journalled, toolCalls, agent, phase } = memory;
  if (!journalled.waits.hasOpen || phase !== "running" || !agent || agent.modelCalls.size > 0 || agent.heldInputs)
    return false;
  return toolCalls.size > 0 && allWait(memory, [...toolCalls.values()]);
}

/** Whether a host that is leaving has no tool call at work any more. One that waits is left to the next host. */
export function isReadyToClose(memory: Memory): boolean {
  if (!memory.isLeaving) return false;
  const goesOn = (call: LiveToolCall): boolean => call.ask.parentCallId !== undefined || isAdmitted(memory, call);
  return allWait(memory, [...memory.toolCalls.values()].filter(goesOn));
}

function allWait({ journalled: { waits } }: Memory, calls: LiveToolCall[]): boolean {
  const callers = new Set(calls.map(({ ask }) => ask.parentCallId));
  const doesWait = ({ callId, ask, verdict, waitId = "", childWaitsFor }: LiveToolCall): boolean => {
    const wait = waits.get(waitId);
    // A child stops counting as waiting once one of its waits is answered here, even before it has got the answer.
    if (wait?.kind === CHILD) return Boolean(childWaitsFor?.every((id) => waits.get(id)));
    // A call that is at work in the agent would not outlast the pause, whatever it has asked the host for.
    const isCaller = callers.has(callId) && !ask.own;
    return wait !== undefined || isCaller || verdict !== undefined || ask.own?.delegates === true;
  };
  return calls.every(doesWait);
}
