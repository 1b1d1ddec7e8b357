// Keeps a runner for as long as one is needed. One that is lost while idle is replaced at the next need.
import { clip } from "../clip.ts";
import type { Abilities, RunnerFault } from "./inputs.ts";
import { type Decision, type Memory, newAgentMemory } from "./memory.ts";
import { dismissRunner, stopRun } from "./run.ts";

const FIRST_RESTART_DELAY_MS = 50;
const LONGEST_RESTART_DELAY_MS = 5000;
/** Reattachments in a row with no progress. Later ones are not journalled, so that a runner cannot fill the disk. */
const MAX_REATTACHMENTS_JOURNALLED = 20;
/** Sessions in one shared runner: at first, and while it is unknown which of many brought the last one down. */
export const SHARERS = { trusted: 256, suspected: 16 };

export function startRunner({ memory, command }: Decision): void {
  // The next agent must find each call of the last one settled, or ready to be asked for again.
  if (memory.runner.phase !== "none" || [...memory.toolCalls.values()].some(({ isAbandoned }) => isAbandoned)) return;
  memory.runner.phase = "starting";
  command({ type: "start_runner", maxSharers: memory.runner.maxSharers ?? SHARERS.trusted });
}

export function onSpawned({ memory: { runner }, write }: Decision, pid: number | undefined): void {
  write({ type: "runner_started", pid, isRestart: runner.hasStartedBefore });
  runner.hasStartedBefore = true;
}

export function onReady(decision: Decision, abilities: Abilities): void {
  const { memory } = decision;
  if (!canTakeOver(memory, abilities.takesCheckpoints)) {
    const needs =
      "it needs a transcript that can be read and replaced, and a way to continue (in pi: state.messages and continue())";
    const message = `The session's runner is gone, and its agent cannot be restored: ${needs}`;
    return giveUp(decision, { code: "not_restorable", message });
  }
  memory.agent = newAgentMemory(abilities);
  memory.runner.phase = "ready";
  memory.runner.isWanted = false;
}

/** An agent that gives no checkpoints can start a conversation, but cannot take one over. */
function canTakeOver({ journalled, rules }: Memory, takesCheckpoints: boolean): boolean {
  const { run, hasTranscript } = journalled;
  const replies = rules.isTurnScoped ? run.turns : journalled.modelCalls;
  if (replies === 0) return true;
  const replayable = run.effects.ofAgent().filter((effect) => effect.kind === "model" && effect.reply).length;
  return takesCheckpoints && (hasTranscript || replayable >= replies);
}

/** Whether another runner could take this one's place later, with nothing lost. */
export function mayRelease(memory: Memory): boolean {
  return memory.rules.releasesRunner && memory.agent?.takesCheckpoints === true && canTakeOver(memory, true);
}

/** Stops a runner that is not needed for now. The next one does not count as a restart. */
export function releaseRunner(decision: Decision): void {
  dismissRunner(decision);
  const { runner, phase } = decision.memory;
  runner.hasStartedBefore = false;
  if (phase === "idle") runner.maxSharers = undefined;
}

export function timeIdleRunner({ memory, command }: Decision): void {
  const { runner, phase, rules } = memory;
  const isIdle = (phase === "idle" || phase === "waiting") && mayRelease(memory);
  const name = "runner_idle";
  if (isIdle && !runner.isIdle) command({ type: "set_timer", name, ms: rules.limits.idleRunnerMs });
  if (!isIdle && runner.isIdle) command({ type: "clear_timer", name });
  runner.isIdle = isIdle;
}

export function onReattached({ memory, write }: Decision): void {
  if (countInARow(memory, memory.runner.reattachments) <= MAX_REATTACHMENTS_JOURNALLED)
    write({ type: "runner_reattached" });
}

/** The connection is gone. The next runner waits until this one has been stopped, which also shows why it went. */
export function onLost({ memory }: Decision): void {
  memory.agent = undefined;
  memory.runner.phase = "exiting";
}

/** The loss of a shared runner counts against no one. Its sessions go on in smaller groups, until each is alone. */
export function onExited(decision: Decision, message: string, sharers = 1): void {
  const { memory } = decision;
  const isNeeded = (memory.phase !== "idle" && memory.phase !== "waiting") || memory.runner.isWanted;
  if (isNeeded) memory.runner.maxSharers = sharers > SHARERS.suspected ? SHARERS.suspected : 1;
  const losses = sharers > 1 ? 0 : countInARow(memory, memory.runner.losses);
  decision.write({ type: "runner_lost", message });
  if (losses >= memory.rules.limits.maxRunnerLosses) {
    const fault = {
      code: "runner_failed",
      message: `The runner was lost ${losses} times in a row. ${message}`,
    } as const;
    return giveUp(decision, fault, { retryable: true });
  }
  if (!isNeeded) memory.runner.losses.count = 0;
  memory.runner.phase = isNeeded && losses > 1 ? "pausing" : "none";
  if (memory.runner.phase === "none") return;
  const ms = Math.min(FIRST_RESTART_DELAY_MS * 2 ** (losses - 2), LONGEST_RESTART_DELAY_MS);
  decision.command({ type: "set_timer", name: "restart", ms });
}

/** No further runner is started for this run. `retryable`: the runners were lost, and not found unfit. */
export function giveUp(decision: Decision, { code, message }: RunnerFault, { retryable = false } = {}): void {
  const { runner } = decision.memory;
  const error = clip(message);
  runner.isWanted = false;
  runner.losses.count = 0;
  dismissRunner(decision, { code, message: error });
  stopRun(decision, { reason: "error", error, retryable });
}

/** Counts bytes towards `maxRunnerBytes`. Over that limit, it gives up on the runner and returns false. */
export function chargeRunner(decision: Decision, bytes: number): boolean {
  const { run, rules } = decision.memory;
  const { maxRunnerBytes } = rules.limits;
  if ((run.runnerBytes += bytes) <= maxRunnerBytes) return true;
  const message = `The runner sent over ${maxRunnerBytes} bytes of checkpoints and tool calls in one run (maxRunnerBytes)`;
  giveUp(decision, { code: "runner_failed", message });
  return false;
}

/** Adds one to a count that starts again whenever the session has got further. */
function countInARow({ journalled }: Memory, tally: { count: number; progress: number }): number {
  const progress = journalled.modelCalls + journalled.toolCalls;
  if (tally.progress !== progress) Object.assign(tally, { count: 0, progress });
  return ++tally.count;
}
