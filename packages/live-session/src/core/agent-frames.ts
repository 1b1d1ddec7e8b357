// What a runner says of its agent: checkpoints, and the end of a run. None of it is trusted.
import { sharedLength } from "@fairlead/internals";
import { clip } from "../clip.ts";
import type { RunEnd } from "../journal/records.ts";
import type { CheckpointFrame, TranscriptChange } from "../protocol/frames.ts";
import type { IdleFrame } from "./inputs.ts";
import type { AgentMemory, Decision, Memory } from "./memory.ts";
import { isAside, reportDivergence } from "./replay.ts";
import { dismissRunner, endRun } from "./run.ts";
import { giveUp } from "./runners.ts";
import { journalWithheldCalls } from "./withheld-calls.ts";

export function onCheckpoint(decision: Decision, frame: CheckpointFrame): void {
  const { agent, journalled } = decision.memory;
  const { msg_id: messageId, turns } = frame;
  if (!agent?.takesCheckpoints || !fits(decision, frame)) return;
  if (!agent.mayCheckpoint || !agent.delivered.has(messageId)) return reject(decision, "sent a checkpoint out of turn");
  agent.mayCheckpoint = false;

  const change = { keep: frame.keep, append: frame.append };
  const isUnchanged = change.keep === journalled.transcript.length && change.append.length === 0;
  if (isUnchanged && journalled.messagesThrough(messageId).at(-1)?.isSeen) return;
  if (decision.memory.phase === "running") reportDivergence(decision, agent);
  const pendingIds = pendingEffects(decision.memory, agent, frame.awaiting ?? []);
  const isNewSteer = journalled.messagesThrough(messageId).some(({ isSeen }, at) => at > 0 && !isSeen);
  decision.write({ type: "checkpoint", ...change, messageId, turns, ...(pendingIds.length > 0 && { pendingIds }) });
  if (isNewSteer) decision.write({ type: "steer_taken", messageId });

  const { effects } = journalled.run;
  const step = agent.toRepeat.size > 0 ? effects.ofStep() : [];
  for (const effect of agent.toRepeat) if (!step.includes(effect)) agent.toRepeat.delete(effect);
  for (const [ref, callId] of agent.refs) if (!effects.get(callId)?.isInStep) agent.refs.delete(ref);
}

/** The effects of the step whose outcome this agent has not been given, so that its transcript cannot hold it. */
function pendingEffects(memory: Memory, agent: AgentMemory, awaiting: number[]): string[] {
  const pending = new Set([
    ...memory.toolCalls.keys(),
    ...awaiting.map((ref) => agent.refs.get(ref)),
    ...Array.from(agent.modelCalls.values(), ({ callId }) => callId),
    ...[...agent.heldAnswers, ...agent.queue].map(({ effect }) => effect?.id),
    agent.reoffer?.reply.id,
  ]);
  for (const effect of agent.toRepeat) {
    if ((effect.kind === "tool" && !isAside(agent, effect)) || memory.phase === "replaying") pending.add(effect.id);
  }
  return memory.journalled.run.effects.ofAgent().flatMap(({ id, isInStep }) => (isInStep && pending.has(id) ? id : []));
}

export function onIdle(decision: Decision, frame: IdleFrame): void {
  const { memory } = decision;
  const { agent, journalled } = memory;
  const { msg_id: messageId, transcript, turns } = frame;
  if (!agent || memory.phase === "draining") return;
  if (messageId === undefined || !agent.delivered.has(messageId))
    return reject(decision, "ended a run that it was not given");
  if (transcript && !fits(decision, transcript)) return;
  agent.mayCheckpoint = true;

  if (memory.phase !== "stopping") {
    const end = judge(memory, frame);
    if (end.reason === "completed") reportDivergence(decision, agent);
    journalWithheldCalls(decision, agent);
    const isTakenBack = end.isRefused && transcript;
    endRun(decision, { ...end, messageId }, isTakenBack ? { ...frame, transcript: takeBack(memory) } : frame);
    // This runner's agent still holds the refused run, so it is replaced by one that is restored without it.
    return isTakenBack ? dismissRunner(decision) : undefined;
  }
  if (journalled.messages.findLast(({ id }) => agent.delivered.has(id))?.id === messageId) {
    memory.run.idle = frame;
    memory.phase = "draining";
    decision.command({ type: "clear_timer", name: "stop_grace" });
  } else if (transcript) {
    // The runner had begun another run before the abort reached it, and will end that one too.
    decision.write({ type: "checkpoint", ...transcript, messageId, turns });
  }
}

/** The change that takes a run out of the transcript. A provider that has refused it would refuse whatever follows it. */
function takeBack({ journalled: { transcript, run } }: Memory): TranscriptChange {
  const { startTranscript = transcript } = run;
  const keep = sharedLength(transcript, startTranscript);
  return { keep, append: startTranscript.slice(keep) };
}

/** Decides how the run ended from the model calls that the host saw. The runner's claim of success is not trusted. */
function judge({ rules, run, journalled }: Memory, { reason, error }: IdleFrame): RunEnd {
  const { submitted, lastReply, lastText, effects } = journalled.run;
  if (lastReply?.isRefused && !submitted) {
    const said = lastReply.text.trim() ? `: ${lastReply.text}` : "";
    return {
      reason: "error",
      error: clip(`The model refused this request, which is left out from now on${said}`),
      isRefused: true,
    };
  }
  if (reason === "turn_limit") return { reason, error: `The run reached its limit of ${rules.limits.maxTurns} turns` };
  if (submitted && reason === "completed") return { reason };
  if (run.failure) return run.failure;
  if (reason !== "completed")
    return { reason: "error", error: clip(error ?? `The runner ended the run as "${reason}"`) };
  if (lastReply?.isCutOff) {
    const fix = "ask it to go on, or allow more output tokens";
    const error = `The model's reply was cut off, with a limit of ${rules.maxOutputTokens} output tokens: ${fix}`;
    return { reason: "error", error, isCutOff: true };
  }
  if (rules.needsOutput) return { reason: "error", error: "The model submitted no answer that fits the output schema" };
  // Concurrent replies arrive in any order, so an empty last one is no failure if another had text.
  if (lastReply?.isEmpty && !(lastText && effects.get(lastReply.callId)?.isConcurrent))
    return { reason: "error", error: "The model stopped without an answer: its last reply was empty" };
  return { reason };
}

function fits(decision: Decision, { keep }: TranscriptChange): boolean {
  if (keep <= decision.memory.journalled.transcript.length) return true;
  reject(decision, "sent a checkpoint that does not fit its transcript");
  return false;
}

function reject(decision: Decision, what: string): void {
  giveUp(decision, { code: "runner_failed", message: `The runner ${what}` });
}
