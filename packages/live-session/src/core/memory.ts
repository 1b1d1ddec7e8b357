// What the machine knows. `journalled` survives the host; the rest begins anew with each host.
import type { Effect, ModelEffect, ToolEffect } from "../journal/effects.ts";
import type { CallFiles, JournalRecord, RunEnd, RunFiles, Unstamped } from "../journal/records.ts";
import type { SessionState } from "../journal/state.ts";
import type { Limits } from "../limits.ts";
import type { Command } from "./commands.ts";
import type { Abilities, FilesAsk, IdleFrame, Input, ModelAsk, ToolAsk, Verdict } from "./inputs.ts";

/**
 * A run goes from `idle` through `starting`, and `replaying` if its step has effects already, to `running`, and back to
 * `idle` at its result. A lost runner leads back to `starting`, as does the end of a wait in `waiting`. An abort or a
 * limit leads through `stopping` to `draining`, or straight there if no agent is running. Any phase can lead to `closed`.
 */
export type Phase =
  /** The host's first record is not durable yet. */
  | "opening"
  /** No message is open. */
  | "idle"
  /** A run waits for a runner. */
  | "starting"
  /** A restored agent is asking again for what the journal already holds. Steers and new calls wait. */
  | "replaying"
  | "running"
  /** Nothing can happen until a wait ends, and no agent has the run. */
  | "waiting"
  /** The runner has been told to abort, and has not ended the run yet. */
  | "stopping"
  /** The agent has left a stopped run, and the results of its aborted tools are still to come. */
  | "draining"
  /** The host is closing. A run that is under way stays in the journal. */
  | "closed";

export interface Rules {
  limits: Limits;
  maxOutputTokens: number;
  toolNames: ReadonlySet<string>;
  needsApproval: boolean;
  /** A run is complete only with a `submit`. */
  needsOutput: boolean;
  isTurnScoped: boolean;
  /** Set if there is a workspace: `private` if no one else writes to it. */
  files?: "shared" | "private" | undefined;
  /** A runner that is not needed for now may be stopped, since another can be started. */
  releasesRunner: boolean;
}

export interface Memory {
  readonly rules: Rules;
  readonly journalled: SessionState;
  phase: Phase;
  /** The host is about to close. Tool calls that have begun go on, and nothing else starts. */
  isLeaving?: boolean;
  run: RunMemory;
  readonly runner: RunnerMemory;
  /** Present while a runner is ready. */
  agent: AgentMemory | undefined;
  /** Tool calls that this host is approving or running, by `callId`. They outlive a runner. */
  readonly toolCalls: Map<string, LiveToolCall>;
  readonly files: FilesMemory;
  /** The files that changed under each call that an earlier host left running. */
  lostCalls?: ReadonlyMap<string, CallFiles>;
}

export interface RunMemory {
  /** Why the latest model call failed, if it did. */
  failure?: RunEnd;
  /** Failed attempts since the last reply that the agent was told of. Its next call continues this count. */
  attempts: number;
  /** No model call starts before this time. */
  notBefore: number;
  fruitlessCalls: number;
  abandonedCalls: number;
  compactions: number;
  submits: number;
  /** Replies in a row that were no answer. */
  nudges: number;
  runnerBytes: number;
  /** While draining: how the runner ended the run, if it did. */
  idle?: IdleFrame;
  /** With `maxRunMs`: the time that was left at `since`, which is absent while the clock stands still. */
  clock?: { leftMs: number; since?: number };
  /** All its calls wait, and the host is preparing for the status `waiting`. */
  isAboutToWait?: boolean;
  windUp?: "begun" | "done";
  files?: RunFiles;
}

export interface FilesMemory {
  /** The first is being looked for, if `isLooking`. */
  readonly queue: FilesAsk[];
  isLooking?: boolean;
  /** For each call at work: itself if it does not report its writes, or the calls of its child that do not. */
  readonly unheard: Map<string, readonly string[]>;
  /** The writer that began last. */
  atWork?: string | undefined;
  /** Every call waits, so none is a suspect. */
  isPaused?: boolean;
  /** These three cover the present run under this host. */
  hasActed?: boolean;
  hasFailed?: boolean;
  hasWarnedOfLimit?: boolean;
  hasWarned?: boolean;
  leftOut: string[];
}

export interface RunnerMemory {
  phase: "none" | "starting" | "ready" | "exiting" | "pausing";
  /** Someone waits for a runner, whether or not a run does. */
  isWanted: boolean;
  hasStartedBefore: boolean;
  /** The timer that stops an unused runner has been started. */
  isIdle?: boolean;
  /** Runners lost in a row, and the session's progress when the last of them was. */
  losses: { count: number; progress: number };
  reattachments: { count: number; progress: number };
  /** Set once the session has lost a runner in mid-run: how many sessions its next ones may serve. */
  maxSharers?: number | undefined;
}

/** The agent in the present runner. */
export interface AgentMemory extends Readonly<Abilities> {
  /** The open messages that it has been given. */
  readonly delivered: Set<string>;
  /** False until a model call follows the last checkpoint, so that a runner cannot fill the disk with checkpoints. */
  mayCheckpoint: boolean;
  readonly modelCalls: Map<ModelAsk, { callId: string; attempts: number }>;
  /** Its tool calls that wait for their turn, oldest first. */
  readonly queue: QueuedToolCall[];
  /** The `callId` for each `ref` of the present step. */
  readonly refs: Map<number, string>;
  /** For each reply that it has been given, the positions of the tool calls that it has asked for. */
  readonly askedCalls: WeakMap<ModelEffect, Set<number>>;
  /** The effects of the step that it was restored to, which it has not asked for again yet. */
  readonly toRepeat: Set<Effect>;
  /** While replaying: outcomes that are held back until the earlier ones have been given. */
  readonly heldAnswers: { ask: ModelAsk | ToolAsk; effect: Effect }[];
  /** While replaying: requests that the journal does not know. */
  readonly heldAsks: { ask: ModelAsk | ToolAsk; reply: ModelEffect | undefined }[];
  /** Tool calls whose id may be that of another call. Each waits for the replies `behind`, which may hold it. */
  readonly ambiguousAsks: { ask: ToolAsk; behind: ModelAsk[] }[];
  /** The `seq` that the journal had when the agent last went back to a checkpoint. */
  restoredAt: number;
  /** It has made a request since then. */
  hasAsked: boolean;
  /**
   * The round trip to the runner that shows whether more requests are on their way. It is `outdated`
   * if the run has got further since it began, and `silent` if it ended with no such progress.
   */
  sync: "sent" | "outdated" | "silent" | undefined;
  /** The agent has started a tool that can change things, so the results of skipped calls may be out of date. */
  hasActed: boolean;
  /** For an agent that resumes by a prompt: calls that waited for approval. They are the answer to its next request. */
  reoffer?: { reply: ModelEffect; ids: string[] } | undefined;
  /** The agent's `idle` and all later inputs from it, held back while the run is wound up. */
  heldInputs?: Input[];
}

export interface QueuedToolCall {
  ask: ToolAsk;
  replyId?: string;
  /** Why it must not be run. */
  refusal?: string;
  /** What the journal has of it from an earlier host. */
  effect?: ToolEffect;
}

export interface LiveToolCall extends QueuedToolCall {
  readonly callId: string;
  readonly digest: string;
  /** All who wait for its result. */
  readonly askers: ToolAsk[];
  /** For a call that is run again: its earlier nested calls that it has not repeated yet. */
  readonly toRepeat: Set<ToolEffect>;
  /** Every call above it is idempotent, so a later host may be asked for it again. */
  readonly mayBeAskedAgain: boolean;
  /** It and every call above it is idempotent, so a later host may run it again. */
  readonly mayRunAgain: boolean;
  /** False for a nested call that can never be asked for again. */
  readonly keepsResult: boolean;
  /** The calls that it has made with a key, by tool and key. */
  readonly keyed: Map<string, string>;
  /** Its own latest wait, which may have ended. */
  waitId?: string;
  /** The waits of its child session, while that is `waiting`. Empty if the child is ready to close. */
  childWaitsFor?: string[];
  /** It starts with its siblings, and waits for their verdicts. */
  verdict?: Verdict | undefined;
  /** It runs in the agent, and that agent is gone. */
  isAbandoned?: boolean;
}

/** The handling of one input. A written record is applied to `journalled` at once, so the next input sees it. */
export interface Decision {
  readonly memory: Memory;
  /** In milliseconds since the epoch. */
  readonly now: number;
  /** From 0 up to 1. */
  readonly random: number;
  write(record: Unstamped<JournalRecord>): void;
  command(command: Command): void;
}

export function newMemory(journalled: SessionState, rules: Rules): Memory {
  const runner: RunnerMemory = {
    phase: "none",
    isWanted: false,
    hasStartedBefore: false,
    losses: { count: 0, progress: 0 },
    reattachments: { count: 0, progress: 0 },
  };
  const files: FilesMemory = { queue: [], unheard: new Map(), leftOut: [] };
  return {
    rules,
    journalled,
    phase: "opening",
    run: newRunMemory(),
    runner,
    files,
    agent: undefined,
    toolCalls: new Map(),
  };
}

export function newRunMemory(): RunMemory {
  return {
    attempts: 0,
    notBefore: 0,
    fruitlessCalls: 0,
    abandonedCalls: 0,
    compactions: 0,
    submits: 0,
    nudges: 0,
    runnerBytes: 0,
  };
}

export function newAgentMemory(abilities: Abilities): AgentMemory {
  return {
    ...abilities,
    delivered: new Set(),
    mayCheckpoint: true,
    modelCalls: new Map(),
    queue: [],
    refs: new Map(),
    askedCalls: new WeakMap(),
    toRepeat: new Set(),
    heldAnswers: [],
    heldAsks: [],
    ambiguousAsks: [],
    restoredAt: 0,
    hasAsked: false,
    sync: undefined,
    hasActed: false,
  };
}

/** The agent goes back to the last checkpoint, and may ask again for the effects of that step. */
export function restartStep(memory: Memory, agent: AgentMemory): void {
  const { run, seq } = memory.journalled;
  for (const reply of run.effects.replies()) agent.askedCalls.delete(reply);
  for (const effect of run.effects.ofStep())
    if (effect.kind === "model" || !effect.call?.isWithheld) agent.toRepeat.add(effect);
  Object.assign(agent, { restoredAt: seq, hasAsked: false, hasActed: false });
  memory.phase = "replaying";
}

/** Begins a round trip, unless one is under way. */
export function syncWithAgent({ command }: Decision, agent: AgentMemory): void {
  if (agent.sync) return;
  agent.sync = "sent";
  command({ type: "sync_with_agent" });
}

/** True, once, after a round trip that brought nothing. */
export function takeSilence(agent: AgentMemory): boolean {
  if (agent.sync !== "silent") return false;
  agent.sync = undefined;
  return true;
}

/** False while the call's approval is open. */
export function isAdmitted({ journalled }: Memory, { callId }: LiveToolCall): boolean {
  const effect = journalled.run.effects.get(callId);
  return effect?.kind === "tool" && effect.call !== undefined;
}

export function isModelAsk(ask: ModelAsk | ToolAsk): ask is ModelAsk {
  return "gist" in ask;
}
