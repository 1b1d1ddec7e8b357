// The state machine that owns a session's runs. It does no I/O and reads no clock: the same inputs always lead to the
// same records and commands. memory.ts has its phases, and docs/architecture.md a recovery, step by step.
import type { JournalRecord } from "../journal/records.ts";
import { onCheckpoint, onIdle } from "./agent-frames.ts";
import type { Command } from "./commands.ts";
import { lookNext, onFilesAsked, onFilesSeen } from "./files.ts";
import type { Input, TimerName } from "./inputs.ts";
import type { Decision, Memory } from "./memory.ts";
import { onModelFailed, onModelReplied } from "./model-calls.ts";
import { abandonOwnCalls, leaveRunner } from "./own-calls.ts";
import { advanceReplay, beginReplay, onAsk, onSynced, reportDivergence, routeAmbiguousAsks } from "./replay.ts";
import {
  beginRun,
  deliverMessages,
  dismissRunner,
  endStoppedRun,
  keepTime,
  startRun,
  stopRun,
  stopWithoutRunner,
} from "./run.ts";
import * as runners from "./runners.ts";
import { onApprovalDecided, onNestedToolAsked, onToolReturned, startQueuedTools } from "./tool-calls.ts";
import { advanceToWaiting, endWait, onChildChanged, onReadyToWait, onWaitAsked, resumeWaits } from "./waits.ts";
import { holdBack, isWoundUp, onWoundUp } from "./wind-up.ts";

export interface Outcome {
  /** To be appended to the journal, in one commit. */
  records: JournalRecord[];
  commands: Command[];
}

/** Takes in one input. `memory` is brought up to date in place, since a copy would cost more with every turn. */
export function decide(memory: Memory, input: Input, { now, random }: { now: number; random: number }): Outcome {
  const outcome: Outcome = { records: [], commands: [] };
  const decision: Decision = {
    memory,
    now,
    random,
    write(draft) {
      const record = { ...draft, at: now };
      memory.journalled.apply(record);
      outcome.records.push(record);
    },
    command: (command) => void outcome.commands.push(command),
  };
  take(decision, input);
  return outcome;
}

function take(decision: Decision, input: Input): void {
  if (!holdBack(decision, input)) react(decision, input);
  proceed(decision);
  lookNext(decision);
  advanceToWaiting(decision);
  keepTime(decision);
  runners.timeIdleRunner(decision);
}

function react(decision: Decision, input: Input): void {
  const { memory } = decision;
  switch (input.type) {
    case "record":
      return decision.write(input.record);
    case "opened":
      memory.phase = "idle";
      memory.lostCalls = input.lostCalls;
      return resumeWaits(decision);
    case "stop":
      return stopRun(decision, input.end);
    case "leaving":
      memory.isLeaving = true;
      return;
    case "closing":
      dismissRunner(decision);
      decision.command({ type: "abort_work", reason: "The session is closing" });
      memory.phase = "closed";
      return;

    case "runner_wanted":
      memory.runner.isWanted = memory.runner.phase !== "ready";
      memory.runner.isIdle = false;
      return;
    case "runner_spawned":
      return runners.onSpawned(decision, input.pid);
    case "runner_ready":
      return runners.onReady(decision, input.abilities);
    case "runner_reattached":
      return runners.onReattached(decision);
    case "runner_unfit":
      return runners.giveUp(decision, input.fault);
    case "runner_lost":
      return runners.onLost(decision);
    case "runner_exited":
      return runners.onExited(decision, input.message, input.sharers);

    case "checkpoint":
      return runners.chargeRunner(decision, input.bytes) ? onCheckpoint(decision, input.frame) : undefined;
    case "idle":
      return runners.chargeRunner(decision, input.bytes) ? onIdle(decision, input.frame) : undefined;
    case "runner_wrote":
      return void runners.chargeRunner(decision, input.bytes);
    case "model_asked":
      return onAsk(decision, input.ask);
    case "tool_asked":
      runners.chargeRunner(decision, input.bytes);
      return onAsk(decision, input.ask);

    case "agent_synced":
      return onSynced(decision);

    case "model_replied":
      if (memory.agent && memory.phase === "running") reportDivergence(decision, memory.agent);
      return onModelReplied(decision, input);
    case "model_failed":
      return onModelFailed(decision, input);
    case "request_repaired":
      return decision.write({ ...input, type: "warning", code: "request_repaired" });
    case "approval_decided":
      return onApprovalDecided(decision, input);
    case "nested_tool_asked":
      return onNestedToolAsked(decision, input.ask);
    case "tool_returned":
      return onToolReturned(decision, input);
    case "files_asked":
      return onFilesAsked(decision, input.ask);
    case "files_seen":
      return onFilesSeen(decision, input);
    case "wait_asked":
      return onWaitAsked(decision, input.ask);
    case "wait_ended":
      return endWait(decision, input.id, input.end);
    case "ready_to_wait":
      return onReadyToWait(decision);
    case "child_changed":
      return onChildChanged(decision, input);
    case "wound_up":
      return onWoundUp(decision, input, (held) => take(decision, held));
    case "timer":
      return onTimer(decision, input.name);
  }
}

function onTimer(decision: Decision, name: TimerName): void {
  const { rules, runner } = decision.memory;
  switch (name) {
    case "run_time": {
      const error = `The run reached its time limit of ${(rules.limits.maxRunMs ?? 0) / 1000} s`;
      return stopRun(decision, { reason: "budget", error });
    }
    case "stop_grace":
      return stopWithoutRunner(decision);
    case "runner_idle":
      return runner.isIdle ? runners.releaseRunner(decision) : undefined;
    case "restart":
      runner.phase = "none";
  }
}

/** Does whatever has become possible, phase by phase, until the phase stays the same. */
function proceed(decision: Decision): void {
  const { memory } = decision;
  if (memory.isLeaving) leaveRunner(decision);
  abandonOwnCalls(decision);
  const { phase, agent, journalled } = memory;
  if (memory.isLeaving && !journalled.run.stop) return;
  switch (phase) {
    case "idle":
      if (journalled.isRunning) beginRun(decision);
      else if (memory.runner.isWanted) runners.startRunner(decision);
      break;
    case "starting":
      if (agent) beginReplay(decision, agent);
      else runners.startRunner(decision);
      break;
    case "replaying":
    case "running":
      if (!agent) memory.phase = "starting";
      else if (phase === "replaying") advanceReplay(decision, agent);
      else deliverMessages(decision, agent);
      if (agent && memory.phase === phase) startQueuedTools(decision, agent);
      if (agent && memory.phase === phase && routeAmbiguousAsks(decision, agent)) return proceed(decision);
      if (memory.phase === "running" && journalled.run.isWaiting && runners.mayRelease(memory)) {
        runners.releaseRunner(decision);
        memory.phase = "waiting";
      }
      break;
    case "waiting":
      if (!journalled.run.isWaiting) startRun(decision);
      else if (memory.runner.isWanted) runners.startRunner(decision);
      break;
    case "stopping":
      if (!agent) stopWithoutRunner(decision);
      break;
    case "draining":
      if (memory.toolCalls.size === 0 && isWoundUp(decision)) endStoppedRun(decision);
      break;
    case "opening":
    case "closed":
  }
  if (memory.phase !== phase) proceed(decision);
}
