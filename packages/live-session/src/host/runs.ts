import { setMaxListeners } from "node:events";
import { clip } from "../clip.ts";
import { SessionError } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";
import type { RunEnd, RunResult } from "../journal/records.ts";
import type { OpenMessage } from "../journal/state.ts";
import type { StateFrame } from "../protocol/frames.ts";
import type { Connection } from "./connection.ts";
import { ModelCalls } from "./model-calls.ts";
import type { Settings } from "./options.ts";
import type { RunControl } from "./run-control.ts";
import { Supervisor } from "./supervisor.ts";
import { ToolCalls } from "./tool-calls.ts";

/** How long a runner has to end a run that was stopped, before the host ends it alone. */
const STOP_GRACE_MS = 5000;
/** Shared between the discarded messages that a result lists. Their own records have the whole text. */
const CLEARED_CHARS = 2 ** 20;

interface ActiveRun extends RunControl {
  readonly controller: AbortController;
  readonly timers: NodeJS.Timeout[];
  isEnding: boolean;
}

/** Drives the journal's open messages to their results, one run at a time. */
export class Runs {
  readonly #journal: Journal;
  readonly #settings: Settings;
  readonly #toolCalls: ToolCalls;
  readonly #modelCalls: ModelCalls;
  readonly #supervisor: Supervisor;
  readonly #onResult: (messageIds: string[], result: RunResult) => void;
  #run: ActiveRun | undefined;
  #isSuspended = false;

  constructor(journal: Journal, settings: Settings, onResult: (messageIds: string[], result: RunResult) => void) {
    this.#journal = journal;
    this.#settings = settings;
    this.#onResult = onResult;
    const toolCalls = (this.#toolCalls = new ToolCalls(journal, settings));
    const modelCalls = (this.#modelCalls = new ModelCalls(journal, settings));
    this.#supervisor = new Supervisor({
      settings,
      journal,
      toolCalls,
      modelCalls,
      run: () => this.#run,
      onIdle: (connection, frame) => this.#onIdle(connection, frame),
      onRewind() {
        toolCalls.rewind();
        modelCalls.rewind();
      },
      onLost: () => {
        if (journal.state.stop) this.#endAlone();
      },
      onGiveUp: (error, retryable) => this.stop({ reason: "error", error: error.message, retryable }),
    });
  }

  runner(): Promise<Connection> {
    return this.#supervisor.ensure();
  }

  /** Acts on the journal's state: called after it has been loaded, and whenever it has gained a message. */
  advance(): void {
    const { state } = this.#journal;
    if (this.#isSuspended || !state.isRunning) return;
    if (!this.#run) {
      this.#run = this.#begin();
      // The host died between the request to stop and the end of the run.
      if (state.stop) return this.#endAlone();
    }
    if (state.stop) return;
    void this.#supervisor.ensure();
    this.#supervisor.connection?.deliver();
  }

  /** Stops the run, and with it every message accepted so far. The first reason stands. */
  stop(end: RunEnd): void {
    const { state } = this.#journal;
    const run = this.#run;
    const newest = state.messages.at(-1);
    if (!run || !newest || this.#isSuspended || state.stop?.messageId === newest.id) return;
    const isFirst = !state.stop;
    void this.#journal.write({ type: "stop_requested", ...(state.stop ?? end), messageId: newest.id });
    if (!isFirst) return;
    const connection = this.#supervisor.connection;
    if (!connection?.isCaughtUp) return this.#endAlone();
    // The runner hears of the abort before its calls fail, so that it takes them for what they are.
    connection.abort();
    run.controller.abort(new Error("The run was stopped"));
    run.timers.push(setTimeout(() => this.#endAlone(), STOP_GRACE_MS));
  }

  /** Stops all work and leaves the run in the journal, to be resumed. */
  async suspend(reason: SessionError): Promise<void> {
    this.#isSuspended = true;
    const dismissed = this.#supervisor.dismiss(reason);
    this.#release(reason);
    await Promise.all([dismissed, this.#toolCalls.settled()]);
  }

  #begin(): ActiveRun {
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    const { maxRunMs } = this.#settings.limits;
    const onTimeUp = (): void =>
      this.stop({ reason: "budget", error: `The run reached its time limit of ${(maxRunMs ?? 0) / 1000} s` });
    const isSuspended = (): boolean => this.#isSuspended;
    this.#modelCalls.beginRun();
    const run: ActiveRun = {
      controller,
      signal: controller.signal,
      timers: maxRunMs === undefined ? [] : [setTimeout(onTimeUp, maxRunMs)],
      isEnding: false,
      runnerBytes: 0,
      get isSuspended() {
        return isSuspended();
      },
      stop: (reason, error) => {
        if (this.#run === run) this.stop({ reason, error });
      },
    };
    return run;
  }

  #release(reason: unknown): void {
    for (const timer of this.#run?.timers ?? []) clearTimeout(timer);
    this.#run?.controller.abort(reason);
  }

  #onIdle(connection: Connection, frame: StateFrame & { reason: string; msg_id: string }): void {
    const { state } = this.#journal;
    const { msg_id: messageId, transcript } = frame;
    if (!this.#run || this.#run.isEnding) return;
    if (state.stop) {
      if (connection.isNewestDelivered(messageId)) return this.#endStopped(frame);
      // The runner had begun another run before the abort reached it, and will end that one too.
      if (transcript) this.#journal.defer({ type: "checkpoint", ...transcript, messageId, turns: frame.turns });
      return;
    }
    const end = this.#judge(frame);
    // Its transcript lacks tool calls that were made. Ending without it has the model told of them.
    if (this.#toolCalls.isReplaying && end.reason !== "completed") return this.stop(end);
    this.#end({ ...end, messageId }, frame);
  }

  /** The host has seen the model calls itself, and takes no runner's word that they went well. */
  #judge({ reason, error }: StateFrame & { reason: string }): RunEnd {
    const { limits, model } = this.#settings;
    const { submitted, isLastReplyCutOff } = this.#journal.state.run;
    const { failure } = this.#modelCalls;
    if (reason === "turn_limit") return { reason, error: `The run reached its limit of ${limits.maxTurns} turns` };
    if (failure) return failure;
    if (reason !== "completed")
      return { reason: "error", error: clip(error ?? `The runner ended the run as "${reason}"`) };
    if (submitted !== undefined || !isLastReplyCutOff) return { reason };
    const fix = "ask it to go on, or allow more output tokens";
    return {
      reason: "error",
      error: `The model's reply was cut off, with a limit of ${model.maxOutputTokens} output tokens: ${fix}`,
      isCutOff: true,
    };
  }

  /** The runner is gone, behind or deaf. Its transcript would not match the journal's any more, so it is let go. */
  #endAlone(): void {
    if (!this.#run) return;
    // Even if the run is ending already: a successor would be given the transcript as it was before that end.
    void this.#supervisor.dismiss(new SessionError("runner_failed", "The runner was stopped with its run"));
    if (!this.#run.isEnding) this.#endStopped(undefined);
  }

  #endStopped(frame: StateFrame | undefined): void {
    if (!this.#run) return;
    this.#run.isEnding = true;
    this.#release(new Error("The run was stopped"));
    // Aborted tools get to say how far they came before the run is closed.
    void this.#toolCalls.settled().then(() => {
      const { stop } = this.#journal.state;
      if (stop && !this.#isSuspended) this.#end(stop, frame);
    });
  }

  #end(end: RunEnd & { messageId: string }, frame: StateFrame | undefined): void {
    const journal = this.#journal;
    const { run } = journal.state;
    const { reason, error, retryable = false, isCutOff, messageId } = end;
    const covered = journal.state.messagesThrough(messageId);
    const cleared = neverShown(covered, run.turns, frame);
    const result: RunResult = {
      reason,
      answer: run.submitted ?? run.lastText,
      ...(error !== undefined && { error }),
      ...(reason === "error" && { retryable }),
      ...(isCutOff && { isCutOff }),
      turns: run.turns,
      usage: run.usage,
      ...(cleared.length > 0 && {
        clearedMessages: cleared.map(({ id, text }) => ({
          messageId: id,
          text: clip(text, CLEARED_CHARS / cleared.length),
        })),
      }),
    };
    this.#release(new Error("The run is over"));
    this.#run = undefined;
    if (!frame) this.#toolCalls.closeOrphans();
    // An agent that gives no checkpoints still took in its step, which must not be reported to it again.
    const transcript = frame && (frame.transcript ?? { keep: journal.state.transcript.length, append: [] });
    journal.write({ type: "result", ...result, messageId, transcript }).then(
      () =>
        this.#onResult(
          covered.map(({ id }) => id),
          result,
        ),
      () => {},
    );
    this.advance();
  }
}

/** Those of a run's messages that are in no transcript. `frame` is the runner's end of the run, if it had a part in it. */
function neverShown(messages: OpenMessage[], turns: number, frame: StateFrame | undefined): OpenMessage[] {
  const hasAgentBegun = frame && (frame.transcript?.append.length ?? frame.turns) > 0;
  if (turns === 0 && !messages[0]?.isSeen && !hasAgentBegun) return messages;
  const shown = frame
    ? messages.findIndex(({ id }) => id === frame.msg_id)
    : messages.findLastIndex(({ isSeen }) => isSeen);
  return messages.filter(({ id }, index) => index > Math.max(shown, 0) || frame?.cleared_steers?.includes(id));
}
