import { setMaxListeners } from "node:events";
import { messageOf } from "@fairlead/internals";
import type { Command } from "../core/commands.ts";
import type { Input, TimerName } from "../core/inputs.ts";
import { decide } from "../core/machine.ts";
import { type Memory, newMemory } from "../core/memory.ts";
import { isReadyToClose } from "../core/waits.ts";
import { SessionError } from "../errors.ts";
import { removeWaitLogs } from "../journal/answers.ts";
import type { Journal } from "../journal/journal.ts";
import { logName } from "../journal/reader.ts";
import type { RunResult } from "../journal/records.ts";
import * as frames from "../protocol/frames.ts";
import { Children, type FamilyParts, type Parent } from "./children.ts";
import type { Connection } from "./connection.ts";
import { FileExecutor } from "./file-executor.ts";
import { ModelExecutor } from "./model-executor.ts";
import type { Settings } from "./options.ts";
import { RunnerLife } from "./runner-life.ts";
import { readChildUsage } from "./stored-run.ts";
import { ToolExecutor } from "./tool-executor.ts";
import { WaitExecutor } from "./wait-executor.ts";

interface DriverHooks extends Pick<FamilyParts, "parent" | "openChild"> {
  onResult(this: void, messageIds: string[], result: RunResult): void;
}

/** The shell around the machine: it hands it each input, journals its records and carries out its commands. */
export class Driver {
  readonly #journal: Journal;
  readonly #settings: Settings;
  readonly #onResult: DriverHooks["onResult"];
  readonly #parent: Parent | undefined;
  readonly #memory: Memory;
  readonly #models: ModelExecutor;
  readonly #tools: ToolExecutor;
  readonly #waits: WaitExecutor;
  readonly #children: Children;
  readonly files: FileExecutor | undefined;
  readonly #commands: Command[] = [];
  readonly #timers = new Map<TimerName, () => void>();
  /** The present runner, and those that are still being stopped. */
  readonly #lives = new Set<RunnerLife>();
  readonly #toRelease = new Set<Extract<Command, { type: "report_result" }>>();
  readonly #leaving = new AbortController();
  readonly #readyToClose = Promise.withResolvers<void>();
  #runner: RunnerLife | undefined;
  #ready: PromiseWithResolvers<Connection> | undefined;
  #closeReason: SessionError | undefined;
  #windingUp: Promise<void> | undefined;
  #isExecuting = false;

  constructor(journal: Journal, settings: Settings, { onResult, parent, openChild }: DriverHooks) {
    const { dispatch } = this;
    const { snapshots, readRevision, limits, runner } = settings;
    this.#journal = journal;
    this.#settings = settings;
    this.#onResult = onResult;
    this.#parent = parent;
    const owner = parent?.owner ?? logName(journal.name);
    const outer = parent?.files && { files: parent.files, callId: parent.callId };
    const files = (this.files =
      snapshots && new FileExecutor(journal, { workspace: snapshots, owner, readRevision, outer }, dispatch));
    const models = (this.#models = new ModelExecutor(journal, settings, dispatch, parent?.budget));
    const waits = (this.#waits = new WaitExecutor(journal, settings.clock, dispatch, parent?.relay));
    const parts = { journal, settings, dispatch, waits, files };
    const family = { parent, openChild, budget: () => models.upstream, leaving: this.#leaving.signal };
    const children = (this.#children = new Children({ ...parts, ...family }));
    setMaxListeners(0, family.leaving);
    this.#tools = new ToolExecutor({ ...parts, children });
    this.#memory = newMemory(journal.state, {
      limits,
      maxOutputTokens: settings.model.maxOutputTokens,
      toolNames: new Set(settings.tools.keys()),
      needsApproval: Boolean(settings.approve),
      needsOutput: settings.output !== undefined,
      isTurnScoped: settings.conversationScope === "turn",
      files: files?.kind,
      releasesRunner: !runner.isIrreplaceable && Number.isFinite(limits.idleRunnerMs),
    });
  }

  /** Finds out what has happened since the last host left, and then goes on with its run. */
  async takeOver(): Promise<void> {
    const { store, name, state } = this.#journal;
    const lostCalls = await this.files?.recover();
    for (const [session, usage] of await readChildUsage(store, state))
      this.dispatch({ type: "child_changed", session, usage });
    if (state.waits.hasBeenUsed && !this.#parent) await removeWaitLogs(store, name, state.waits.all());
    await this.#waits.catchUp();
    if (this.#closeReason) return;
    this.dispatch({ type: "opened", lostCalls });
    this.#reportToParent();
    if (this.#parent?.leaving.aborted) this.leave();
    else this.#parent?.leaving.addEventListener("abort", this.leave);
  }

  /** The input's records are on their way to the store when this returns. */
  readonly dispatch = (input: Input): void => {
    const { records, commands } = decide(this.#memory, input, {
      now: this.#settings.clock.now(),
      random: Math.random(),
    });
    this.#journal.append(records);
    const isReady = isReadyToClose(this.#memory);
    if (isReady) this.#readyToClose.resolve();
    if (records.length > 0 || isReady) this.#reportToParent();
    for (const command of commands) this.#commands.push(command);
    // A command may lead to an input at once, whose own commands then wait their turn.
    if (this.#isExecuting) return;
    this.#isExecuting = true;
    try {
      for (let command = this.#commands.shift(); command; command = this.#commands.shift()) this.#execute(command);
    } finally {
      this.#isExecuting = false;
    }
    if (this.#memory.agent && this.#runner?.connection) this.#takeWaiter()?.resolve(this.#runner.connection);
  };

  /** Resolves when a runner is ready. */
  runner(): Promise<Connection> {
    const { promise } = (this.#ready ??= Promise.withResolvers());
    this.dispatch({ type: "runner_wanted" });
    return promise;
  }

  /** Starts nothing more, here or in a child. */
  readonly leave = (): void => {
    this.dispatch({ type: "leaving" });
    this.#leaving.abort();
  };

  /** Resolves once, after `leave`, no tool call is at work. */
  get readyToClose(): Promise<void> {
    return this.#readyToClose.promise;
  }

  /** Stops all work, and leaves the run in the journal to be resumed. */
  async close(reason: SessionError): Promise<void> {
    this.#closeReason = reason;
    this.#parent?.leaving.removeEventListener("abort", this.leave);
    this.dispatch({ type: "closing" });
    this.#takeWaiter()?.reject(reason);
    // If this was called from within a command, those that close the session have not been carried out yet.
    await Promise.resolve();
    for (const cancel of this.#timers.values()) cancel();
    await Promise.all([...Array.from(this.#lives, (life) => life.ended), this.#tools.settled(), this.#waits.close()]);
    await this.#children.settled();
    await Promise.all([this.files?.close(), this.#windingUp]);
  }

  #execute(command: Command): void {
    const journal = this.#journal;
    const channel = this.#runner?.connection?.channel;
    switch (command.type) {
      case "start_runner":
        return this.#startRunner(command.maxSharers);
      case "dismiss_runner":
        // A listener may close the session on the very event of a result.
        this.#releaseStored();
        this.#runner?.dismiss();
        this.#runner = undefined;
        this.#models.dropAll();
        if (command.fault) this.#takeWaiter()?.reject(new SessionError(command.fault.code, command.fault.message));
        return;
      case "resume_run": {
        const { messageId, turns, isAnswered, notice } = command;
        return channel?.post(frames.resumeRun, { msg_id: messageId, turns, is_answered: isAnswered, notice });
      }
      case "deliver_message":
        return channel?.post(frames.userMessage, {
          msg_id: command.messageId,
          text: command.text,
          parts: command.parts,
          compacts: command.compacts,
        });
      case "abort_agent":
        return channel?.post(frames.abort, { reason: "user_interrupt" });
      case "retry_in_agent":
        return channel?.post(frames.retryCall, {});
      case "nudge_agent":
        return this.#runner?.connection?.nudge(command.text);
      case "call_model":
        return void this.#models.attempt(command);
      case "refuse_model":
        return this.#models.refuse(command);
      case "abort_work": {
        const reason = this.#closeReason ?? new Error(command.reason);
        this.#models.abortAll(reason);
        return this.#tools.abortAll(reason);
      }
      case "abort_call":
        return this.#tools.abort(command.ask, new Error("The runner is gone"));
      case "set_timer": {
        const { name, ms } = command;
        this.#timers.get(name)?.();
        // An unused runner is no reason for the process to stay.
        const options = { ref: name !== "runner_idle" };
        const act = (): void => this.dispatch({ type: "timer", name });
        return void this.#timers.set(name, this.#settings.clock.setTimer(ms, act, options));
      }
      case "clear_timer":
        return this.#timers.get(command.name)?.();
      case "warn":
        return journal.emit({ type: "warning", message: command.message });
      case "look_at_files":
      case "answer_files":
        return this.files?.execute(command);
      case "prepare_to_wait":
        return void Promise.all([this.#waits.settled(), this.files?.at({ moment: "run_waits" })]).then(() =>
          this.dispatch({ type: "ready_to_wait" }),
        );
      case "wind_up":
        return void (this.#windingUp = this.#windUp(command.isStopped));

      case "watch_wait":
        return this.#waits.watch(command.wait, journal.written());
      case "end_wait":
        return this.#waits.end(command, journal.written());
      case "ask_approval":
        return this.#tools.approve(command, journal.written());
      case "run_tool":
        return this.#tools.run(command, journal.written());
      case "replay_model":
        return this.#onceDurable(() => this.#models.replay(command));
      case "answer_tool":
        return this.#onceDurable(
          () => this.#tools.answer(command),
          () => this.#tools.answer({ ...command, result: { content: "The session has ended", isError: true } }),
        );
      case "answer_tool_from_journal":
        return void this.#tools.answerFromJournal(command);
      case "sync_with_agent": {
        const runner = this.#runner;
        return this.#onceDurable(() => runner?.sync());
      }
      case "report_result":
        if (command.held.length === 0)
          return this.#onceDurable(() => this.#onResult(command.messageIds, command.result));
        this.#toRelease.add(command);
        return this.#onceDurable(() => this.#releaseStored());
    }
  }

  #releaseStored(): void {
    const { state, durableSeq } = this.#journal;
    for (const report of this.#toRelease) {
      const { messageIds, result, held } = report;
      if (messageIds.some((id) => (state.resultSeqs.get(id) ?? 0) > durableSeq)) return;
      this.#toRelease.delete(report);
      void this.#release(held).then(() => this.#onResult(messageIds, result));
    }
  }

  async #release(values: unknown[]): Promise<void> {
    try {
      const present = this.#runner?.connection;
      const { channel } = present?.isUsable ? present : await this.runner();
      await channel.request(frames.releaseHeld, { values });
    } catch (error) {
      const message = `What the agent made for the run could not be released: ${messageOf(error)}`;
      if (!this.#closeReason) this.#journal.emit({ type: "warning", message });
    }
  }

  async #windUp(isStopped: boolean): Promise<void> {
    await this.#children.endAll().catch((error: unknown) => {
      this.#journal.emit({ type: "warning", message: `A child session could not be ended: ${messageOf(error)}` });
    });
    this.dispatch({ type: "wound_up", files: await this.files?.endRun(isStopped) });
  }

  #reportToParent(): void {
    const parent = this.#parent;
    if (!parent) return;
    const { status, waits } = this.#journal.state;
    const usage = { ...this.#journal.state.usage };
    const open = status === "waiting" ? waits.answerable().map(({ id }) => id) : undefined;
    const waitsFor = isReadyToClose(this.#memory) ? [] : open;
    this.#onceDurable(() => parent.report(usage, waitsFor));
  }

  #startRunner(maxSharers: number): void {
    const parts = { settings: this.#settings, journal: this.#journal, models: this.#models, tools: this.#tools };
    // The session's own code must not run beside another session.
    const room = Object.keys(this.#settings.files ?? {}).length > 0 ? 1 : maxSharers;
    const life = (this.#runner = new RunnerLife({ ...parts, files: this.files, dispatch: this.dispatch }, room));
    this.#models.dropAll();
    this.#lives.add(life);
    void life.ended.then(() => this.#lives.delete(life));
  }

  /** If the journal fails, the session closes and that settles whatever else waits. */
  #onceDurable(act: () => void, otherwise: () => void = () => {}): void {
    void this.#journal.written().then(act, otherwise);
  }

  #takeWaiter(): PromiseWithResolvers<Connection> | undefined {
    const waiter = this.#ready;
    this.#ready = undefined;
    return waiter;
  }
}
