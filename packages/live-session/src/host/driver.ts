import type { Command } from "../core/commands.ts";
import type { Input, TimerName } from "../core/inputs.ts";
import { decide } from "../core/machine.ts";
import { type Memory, newMemory } from "../core/memory.ts";
import { SessionError } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";
import type { RunResult } from "../journal/records.ts";
import * as frames from "../protocol/frames.ts";
import type { Connection } from "./connection.ts";
import { ModelExecutor } from "./model-executor.ts";
import type { Settings } from "./options.ts";
import { RunnerLife } from "./runner-life.ts";
import { ToolExecutor } from "./tool-executor.ts";

/** The shell around the machine: it hands it each input, journals its records and carries out its commands. */
export class Driver {
  readonly #journal: Journal;
  readonly #settings: Settings;
  readonly #onResult: (messageIds: string[], result: RunResult) => void;
  readonly #memory: Memory;
  readonly #models: ModelExecutor;
  readonly #tools: ToolExecutor;
  readonly #commands: Command[] = [];
  readonly #timers = new Map<TimerName, NodeJS.Timeout>();
  /** The present runner, and those that are still being stopped. */
  readonly #lives = new Set<RunnerLife>();
  #runner: RunnerLife | undefined;
  #ready: PromiseWithResolvers<Connection> | undefined;
  #closeReason: SessionError | undefined;
  #isExecuting = false;

  constructor(journal: Journal, settings: Settings, onResult: (messageIds: string[], result: RunResult) => void) {
    this.#journal = journal;
    this.#settings = settings;
    this.#onResult = onResult;
    this.#models = new ModelExecutor(journal, settings, this.dispatch);
    this.#tools = new ToolExecutor(journal, settings, this.dispatch);
    this.#memory = newMemory(journal.state, {
      limits: settings.limits,
      maxOutputTokens: settings.model.maxOutputTokens,
      needsApproval: Boolean(settings.approve),
      needsOutput: settings.output !== undefined,
      isTurnScoped: settings.conversationScope === "turn",
    });
  }

  /** The input's records are on their way to the store when this returns. */
  readonly dispatch = (input: Input): void => {
    const { records, commands } = decide(this.#memory, input, { now: Date.now(), random: Math.random() });
    this.#journal.append(records);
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

  /** Stops all work, and leaves the run in the journal to be resumed. */
  async close(reason: SessionError): Promise<void> {
    this.#closeReason = reason;
    this.dispatch({ type: "closing" });
    this.#takeWaiter()?.reject(reason);
    // If this was called from within a command, those that close the session have not been carried out yet.
    await Promise.resolve();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await Promise.all([...Array.from(this.#lives, (life) => life.ended), this.#tools.settled()]);
  }

  #execute(command: Command): void {
    const journal = this.#journal;
    const channel = this.#runner?.connection?.channel;
    switch (command.type) {
      case "start_runner":
        return this.#startRunner();
      case "dismiss_runner":
        this.#runner?.dismiss();
        this.#runner = undefined;
        this.#models.dropAll();
        if (command.fault) this.#takeWaiter()?.reject(new SessionError(command.fault.code, command.fault.message));
        return;
      case "resume_run": {
        const { messageId, turns, isAnswered } = command;
        return channel?.post(frames.resumeRun, { msg_id: messageId, turns, is_answered: isAnswered });
      }
      case "deliver_message":
        return channel?.post(frames.userMessage, {
          msg_id: command.messageId,
          text: command.text,
          parts: command.parts,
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
      case "set_timer": {
        const { name, ms } = command;
        clearTimeout(this.#timers.get(name));
        return void this.#timers.set(name, setTimeout(this.dispatch, ms, { type: "timer", name }));
      }
      case "clear_timer":
        return clearTimeout(this.#timers.get(command.name));
      case "warn":
        return journal.emit({ type: "warning", message: command.message });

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
      case "report_result":
        return this.#onceDurable(() => this.#onResult(command.messageIds, command.result));
    }
  }

  #startRunner(): void {
    const parts = { settings: this.#settings, journal: this.#journal, models: this.#models, tools: this.#tools };
    const life = (this.#runner = new RunnerLife({ ...parts, dispatch: this.dispatch }));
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
