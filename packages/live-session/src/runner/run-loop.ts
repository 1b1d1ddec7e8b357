import { AsyncResource } from "node:async_hooks";
import type { Channel } from "@fairlead/frame-codec";
import { messageOf } from "@fairlead/internals";
import type { ToolResult } from "@fairlead/tool-stream";
import * as frames from "../protocol/frames.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import type { AgentAdapter, AgentMessage } from "./adapter.ts";
import { Checkpoints } from "./checkpoints.ts";
import { type InboundMessage, Run, type RunReason } from "./run.ts";
import { type Execute, ToolRequests } from "./tool-requests.ts";

/** An agent that ignores `abort` must not keep the host waiting for its idle. */
const ABORT_GRACE_MS = 3000;
const MAX_WAITING_MESSAGES = 4096;

export interface RunRules {
  turnCap: number;
  isTurnScoped: boolean;
  hasSubmit: boolean;
  /** The transcript to start from, if the host takes checkpoints. */
  restored: readonly unknown[] | undefined;
}

interface Ready extends Omit<RunRules, "restored"> {
  agent: AgentAdapter;
  checkpoints: Checkpoints | undefined;
}

/**
 * Turns the host's messages into runs of one long-lived agent. The turn cap and `submit` are enforced where the agent
 * asks for the model, so they hold for any agent.
 */
export class RunLoop {
  readonly #channel: Channel;
  readonly #toolRequests: ToolRequests;
  #ready: Ready | undefined;
  #run: Run | undefined;
  /** Messages that no run has yet: they came before the agent existed, or while a run was stopping. */
  #waiting: InboundMessage[] = [];
  #lastId: string | undefined;
  #isCompacting = false;

  constructor(channel: Channel) {
    this.#channel = channel;
    this.#toolRequests = new ToolRequests(channel);
  }

  start(agent: AgentAdapter, { restored, ...rules }: RunRules): void {
    const restorable = Boolean(agent.transcript && agent.restore && (agent.resume || agent.resumesByPrompt));
    const checkpoints = restored && restorable ? new Checkpoints(restored) : undefined;
    if (rules.isTurnScoped && !agent.restore) throw new Error('This agent cannot forget, which the "turn" scope needs');
    if (restored?.length) {
      if (!restorable) throw new Error("The session has a history, but this agent cannot be restored from one");
      agent.restore?.(restored);
    }
    this.#ready = { ...rules, agent, checkpoints };
    this.#channel.post(frames.state, {
      status: "idle",
      turns: 0,
      restorable: restored && restorable,
      announces_calls: restored && agent.announcesCalls,
      resumes_by_prompt: agent.resumesByPrompt,
      names_models: agent.namesModels,
    });
    if (this.#run) this.#drive(this.#run, this.#ready);
  }

  receive(message: InboundMessage): void {
    const run = this.#run;
    if (this.#waiting.length + (run?.unseen.length ?? 0) >= MAX_WAITING_MESSAGES) {
      return this.#channel.post(frames.episodeError, { note: `Over ${MAX_WAITING_MESSAGES} messages are waiting` });
    }
    if (!run) return this.#open(new Run(message));
    if (run.stopReason) return void this.#waiting.push(message);
    run.unseen.push(message);
    if (run.isAgentRunning) this.#ready?.agent.steer?.(message);
  }

  resume({ msg_id: id, turns, is_answered: isAnswered = false, notice }: frames.ResumeFrame): void {
    if (this.#run) return;
    const run = new Run({ id, text: "" }, turns);
    Object.assign(run, { isAnswered, notice });
    this.#open(run);
  }

  abort(): void {
    const run = this.#run;
    if (!run) return;
    run.unseen.push(...this.#waiting.splice(0));
    this.#stop(run, "aborted");
  }

  retryCall(): void {
    if (this.#run) this.#run.isRetryAsked = true;
  }

  nudge(text: string): void {
    if (this.#run) this.#run.nudge = text;
  }

  reportState(): void {
    const run = this.#run;
    if (!this.#ready) return;
    const status = run ? "running" : "idle";
    this.#channel.post(frames.state, {
      status,
      turns: run?.turns ?? 0,
      msg_id: run?.newestReceived.id ?? this.#lastId,
    });
  }

  steerTaken(steer: AgentMessage): void {
    this.#run?.take(steer);
  }

  async compact<T>(summarise: () => Promise<T>): Promise<T | undefined> {
    if (this.#run?.isAnswered) return undefined;
    this.#isCompacting = true;
    try {
      return await summarise();
    } finally {
      this.#isCompacting = false;
    }
  }

  /** Called before each model call. Throws if the run is over, and otherwise gives the signal that ends the call. */
  admitModelCall(isCompaction: boolean): AbortSignal {
    const run = this.#run;
    if (!run || !this.#ready) throw new Error("The agent called the model outside a run");
    const refusal = run.refusal(this.#ready.turnCap);
    if (refusal) {
      this.#stop(run, refusal);
      throw new Error(`The run is over (${refusal})`);
    }
    run.markTakenAsSeen();
    run.isSubmitted = false;
    run.isAnswered = false;
    run.isRetryAsked = false;
    run.nudge = undefined;
    this.#checkpoint(run, this.#ready);
    if (this.#isCompacting) this.#channel.post(frames.compacting, {});
    else if (!isCompaction) run.turns++;
    return run.controller.signal;
  }

  /** `work` is given for a call that the agent runs itself. */
  async callTool(request: frames.ToolRequest, work?: Execute): Promise<ToolResult> {
    // A frame from the host starts it, but it belongs in the async context of its caller, with its traces.
    const execute = work && AsyncResource.bind(work);
    const run = this.#run;
    if (!run) return { content: "The agent called a tool outside a run", isError: true };
    const { checkpoints, hasSubmit } = this.#ready ?? {};
    const { signal } = run.controller;
    // Such an agent may reach its model by itself, and then this is the only moment for a checkpoint.
    if (execute && this.#ready?.agent.resumesByPrompt && !signal.aborted) this.#checkpoint(run, this.#ready);
    const result = await this.#toolRequests.send(request, { signal, hasRef: !!(checkpoints ?? execute), execute });
    if (request.name === SUBMIT_TOOL.name && hasSubmit && !execute && !result.isError) run.isSubmitted = true;
    return result;
  }

  #checkpoint(run: Run, { agent, checkpoints }: Ready): void {
    const next = checkpoints?.advance(agent.transcript?.() ?? []);
    if (next && !next.isEmpty) {
      const { awaiting } = this.#toolRequests;
      const place = { msg_id: run.newestSeen.id ?? "", turns: run.turns };
      this.#channel.post(frames.checkpoint, { ...next.change, ...place, ...(awaiting.length > 0 && { awaiting }) });
    }
  }

  #open(run: Run): void {
    this.#run = run;
    if (this.#ready) this.#drive(run, this.#ready);
  }

  #stop(run: Run, reason: RunReason): void {
    if (reason === "aborted" || !run.stopReason) run.stopReason = reason;
    if (run.controller.signal.aborted) return;
    try {
      if (run.isAgentRunning) this.#ready?.agent.abort();
    } finally {
      run.controller.abort();
    }
  }

  #drive(run: Run, ready: Ready): void {
    this.reportState();
    const gaveUp = Promise.withResolvers<undefined>();
    let timer: NodeJS.Timeout | undefined;
    const startGrace = (): void => {
      timer = setTimeout(() => gaveUp.resolve(undefined), ABORT_GRACE_MS).unref();
    };
    run.controller.signal.addEventListener("abort", startGrace);
    Promise.race([this.#runAgent(run, ready), gaveUp.promise])
      .then((error) => {
        run.controller.abort();
        clearTimeout(timer);
        this.#end(run, ready, error);
      })
      .catch((error: unknown) => this.#channel.post(frames.episodeError, { note: messageOf(error) }));
  }

  /** Resolves with the agent's error, if it had one. */
  async #runAgent(run: Run, { agent, isTurnScoped }: Ready): Promise<string | undefined> {
    if (run.stopReason) return undefined;
    if (isTurnScoped && !run.isResumed) agent.restore?.([]);
    const go = async (isFresh: boolean): Promise<void> => (isFresh ? agent.prompt(run.opening) : agent.resume?.());
    run.isAgentRunning = true;
    let attempt = run.notice === undefined ? go(!run.isResumed) : (async (text) => agent.prompt({ text }))(run.notice);
    for (const steer of run.unseen) agent.steer?.(steer);
    for (;;) {
      try {
        await attempt;
        if (run.stopReason) return undefined;
        run.markTakenAsSeen();
        const { nudge: text } = run;
        run.nudge = undefined;
        if (text === undefined || run.isSubmitted) return undefined;
        attempt = agent.prompt({ text });
      } catch (error) {
        if (run.stopReason || !run.isRetryAsked || !agent.resume) return messageOf(error) || "The agent failed";
        run.isRetryAsked = false;
        run.turns = Math.max(0, run.turns - 1);
        attempt = go(false);
      }
    }
  }

  #end(run: Run, { agent, checkpoints }: Ready, error: string | undefined): void {
    const reason = run.stopReason ?? (error === undefined ? "completed" : "error");
    const isAborted = reason === "aborted";
    // Without a host the run is not over: it goes on in the next runner.
    if (!this.#channel.signal.aborted) agent.retract?.(run.unseen);
    this.#lastId = (isAborted ? run.newestReceived : run.newestSeen).id;
    this.#channel.post(frames.state, {
      status: "idle",
      turns: run.turns,
      reason,
      msg_id: this.#lastId,
      cleared_steers: isAborted && run.unseen.length > 0 ? run.unseen.flatMap(({ id }) => id ?? []) : undefined,
      error: reason === "error" ? error : undefined,
      answer: agent.answer?.(),
      transcript: checkpoints?.advance(agent.transcript?.() ?? []).change,
    });
    this.#run = undefined;
    // A steer that the model never saw starts the next run, as if it had come just after the `idle`.
    const [opening, ...steers] = [...(isAborted ? [] : run.unseen), ...this.#waiting.splice(0)];
    if (!opening) return;
    const next = new Run(opening);
    next.unseen = steers;
    this.#open(next);
  }
}
