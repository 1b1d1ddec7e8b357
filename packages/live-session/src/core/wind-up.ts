// Before a run gets its result, its children must have ended and its last snapshot must be taken. That takes time, in
// which the agent's frames are held back, just as if they were still on their way.
import type { Input } from "./inputs.ts";
import type { Decision } from "./memory.ts";
import { journalUnannounced } from "./own-calls.ts";
import { giveUp } from "./runners.ts";

const FROM_AGENT = new Set<Input["type"]>(["checkpoint", "idle", "model_asked", "tool_asked"]);
const MAX_HELD_INPUTS = 300;

/** Begins the winding up, if it is needed and has not begun. */
export function isWoundUp(decision: Decision): boolean {
  const { memory, command } = decision;
  const { run, rules, journalled } = memory;
  journalUnannounced(decision);
  if (!run.windUp && !rules.files && journalled.waits.children().length === 0) return true;
  if (!run.windUp) command({ type: "wind_up", isStopped: journalled.run.stop !== undefined });
  return (run.windUp ??= "begun") === "done";
}

/** True if the input has to wait for `wound_up`. */
export function holdBack(decision: Decision, input: Input): boolean {
  const { agent, phase } = decision.memory;
  if (!agent || !FROM_AGENT.has(input.type)) return false;
  const isEnding = input.type === "idle" && (phase === "running" || phase === "replaying");
  if (!agent.heldInputs && (!isEnding || isWoundUp(decision))) return false;
  if ((agent.heldInputs ??= []).push(input) > MAX_HELD_INPUTS) {
    giveUp(decision, {
      code: "runner_failed",
      message: "The runner sent a flood of frames after it had ended its run",
    });
  }
  return true;
}

/** `take` is given each input that was held back. */
export function onWoundUp(
  { memory }: Decision,
  { files }: Extract<Input, { type: "wound_up" }>,
  take: (input: Input) => void,
): void {
  const { run, agent } = memory;
  if (memory.phase === "closed") return;
  const [first, ...rest] = agent?.heldInputs ?? [];
  Object.assign(run, { windUp: "done", files });
  if (agent) agent.heldInputs = undefined;
  if (first) take(first);
  // If the runner was lost in the meantime, the run goes on in another, and is wound up again.
  if (memory.phase !== "draining") run.windUp = undefined;
  for (const input of rest) if (memory.agent === agent) take(input);
}
