// What a session asks of any framework's agent, whatever the form of its messages.
import type { AgentAdapter, AgentMessage, AgentSetup } from "../runner/adapter.ts";
import { toJson } from "./state.ts";
import { type History, withinWindow } from "./window.ts";

/** One pass of the agent's own loop, from where its transcript ends. */
export interface Pass {
  signal: AbortSignal;
  /** The messages that have come during the run and are not in the transcript, oldest first. */
  steers: readonly AgentMessage[];
  /** The first `count` of `steers` are now the transcript's last messages, and the model is about to be asked. */
  take(this: void, count: number): void;
  /** Gives the run an answer other than the text of its last reply. */
  answer(this: void, output: unknown): void;
}

export interface FrameworkAgent extends Omit<History, "run">, Pick<AgentAdapter, "transcript" | "release" | "close"> {
  run(pass: Pass): Promise<void>;
  /** The run is over. The last `unseen` messages are steers that the model never saw, and must go. */
  end(unseen: number): void;
  /** False if these are not the entries of such an agent. */
  restore(entries: readonly unknown[]): boolean;
}

export function adapterOf(setup: AgentSetup, agent: FrameworkAgent): AgentAdapter {
  const steers: AgentMessage[] = [];
  let running = new AbortController();
  let answer: string | undefined;
  const pass: Omit<Pass, "signal"> = {
    steers,
    take: (count) => steers.splice(0, count).forEach((steer) => setup.onSteerTaken(steer)),
    answer: (output) => void (answer = typeof output === "string" ? output : JSON.stringify(toJson(output))),
  };
  const run = (): Promise<void> => agent.run({ ...pass, signal: (running = new AbortController()).signal });
  return {
    ...agent,
    ...withinWindow(setup, { ...agent, run }),
    announcesCalls: true,
    namesModels: true,
    abort: () => running.abort(),
    steer: (steer) => void steers.push(steer),
    retract(unseen) {
      const untaken = steers.splice(0);
      agent.end(unseen.filter((steer) => !untaken.includes(steer)).length);
    },
    answer() {
      // A run that is stopped before it begins must not give the last run's answer.
      const given = answer;
      answer = undefined;
      return given;
    },
    restore(entries) {
      if (!agent.restore(entries)) throw new Error("This session's conversation is that of another kind of agent");
    },
  };
}
