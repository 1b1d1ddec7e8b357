import type { AgentMessage } from "./adapter.ts";

export interface InboundMessage extends AgentMessage {
  readonly id: string | undefined;
}

export type RunReason = "completed" | "aborted" | "turn_limit" | "error";

/** The book-keeping of one run, from a prompt to the idle that ends it. */
export class Run {
  readonly opening: InboundMessage;
  /** True if the opening message is already in a restored transcript. */
  readonly isResumed: boolean;
  /** Aborted when the run is stopped or over, which releases whatever the agent waits for. */
  readonly controller = new AbortController();
  turns: number;
  /** The newest message that the model has been shown. */
  newestSeen: InboundMessage;
  /** Steers that the model has not been shown, oldest first. */
  unseen: InboundMessage[] = [];
  /** Set if the runner, not the agent, ended the run. */
  stopReason: RunReason | undefined;
  isAgentRunning = false;
  isSubmitted = false;
  isRetryAsked = false;
  /** What to prompt the agent with, if it stops before its next model call. */
  nudge: string | undefined;
  /** The host has the reply to the next model call already. */
  isAnswered = false;
  /** What a resumed agent is prompted with, in place of a replay. */
  notice: string | undefined;
  readonly #taken = new Set<AgentMessage>();

  constructor(opening: InboundMessage, resumedAtTurn?: number) {
    this.opening = this.newestSeen = opening;
    this.isResumed = resumedAtTurn !== undefined;
    this.turns = resumedAtTurn ?? 0;
  }

  get newestReceived(): InboundMessage {
    return this.unseen.at(-1) ?? this.newestSeen;
  }

  take(steer: AgentMessage): void {
    this.#taken.add(steer);
  }

  /** Why the agent may not call the model again, if it may not. */
  refusal(turnCap: number): RunReason | undefined {
    if (this.stopReason) return this.stopReason;
    const isAtCap = this.turns >= turnCap;
    if (this.isSubmitted && (this.#taken.size === 0 || isAtCap)) return "completed";
    return isAtCap ? "turn_limit" : undefined;
  }

  /** The steers in the transcript go to the model now. */
  markTakenAsSeen(): void {
    this.newestSeen = this.unseen.findLast((steer) => this.#taken.has(steer)) ?? this.newestSeen;
    this.unseen = this.unseen.filter((steer) => !this.#taken.has(steer));
    this.#taken.clear();
  }
}
