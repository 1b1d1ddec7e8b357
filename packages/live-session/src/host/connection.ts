import { type Channel, createChannel, type FrameError } from "@fairlead/frame-codec";
import { abortable } from "@fairlead/internals";
import { expandNullable } from "@fairlead/tool-stream";
import { clip } from "../clip.ts";
import { SessionError } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";
import * as frames from "../protocol/frames.ts";
import type { ModelCalls } from "./model-calls.ts";
import type { Settings } from "./options.ts";
import type { RunControl } from "./run-control.ts";
import type { RunnerInstance } from "./runner.ts";
import { RunnerQuota } from "./runner-quota.ts";
import type { ToolCalls } from "./tool-calls.ts";

const RESTORE_BATCH_BYTES = 2 ** 20;
const MAX_RUNNER_REQUESTS = 256;
const MAX_WARNINGS = 20;

export interface ConnectionParts {
  settings: Settings;
  journal: Journal;
  toolCalls: ToolCalls;
  modelCalls: ModelCalls;
  /** The run under way, if any. */
  run(): RunControl | undefined;
  onIdle(connection: Connection, frame: frames.StateFrame & { reason: string; msg_id: string }): void;
}

/** The host's talk with one runner, from `hello` until it is lost. Nothing that the runner says is trusted. */
export class Connection {
  readonly #parts: ConnectionParts;
  readonly #channel: Channel;
  readonly #quota: RunnerQuota;
  readonly #hello = Promise.withResolvers<string[]>();
  readonly #firstState = Promise.withResolvers<frames.StateFrame>();
  readonly #delivered = new Set<string>();
  readonly #pongs = new Map<unknown, () => void>();
  /** Aborted when the runner is of no more use; with a `SessionError` if another like it would do no better. */
  readonly #fatal = new AbortController();
  #isReady = false;
  #takesCheckpoints = false;
  /** A resumed runner gets no steers until it repeats its model call, or they would change that call. */
  #isHoldingMessages = false;
  /** Each checkpoint must be followed by a model call, so that a runner cannot fill the disk for free. */
  #mayCheckpoint = true;
  #warnings = 0;
  #lastNonce = 0;

  constructor(instance: RunnerInstance, parts: ConnectionParts) {
    this.#parts = parts;
    this.#quota = new RunnerQuota(parts.settings.limits);
    const channel = createChannel(instance.transport, {
      controlFrames: false,
      maxIncomingRequests: MAX_RUNNER_REQUESTS,
      drainTimeoutMs: 500,
      onError: (error) => this.#onBadFrame(error),
    });
    this.#channel = channel;
    channel.on(frames.hello, ({ features = [] }) => this.#hello.resolve(features));
    channel.on(frames.state, (frame) => this.#onState(frame));
    channel.on(frames.checkpoint, (frame) => this.#onCheckpoint(frame));
    channel.on(frames.pong, ({ nonce }) => this.#pongs.get(nonce)?.());
    channel.on(frames.episodeError, ({ note }) => this.#fail("agent_failed", note));
    channel.handle(frames.toolCall, async (request) => {
      const run = this.#currentRun();
      const refusal = this.#quota.refuseCall(request, run);
      if (refusal) this.#fail("runner_failed", `The runner sent ${refusal}`);
      this.#fatal.signal.throwIfAborted();
      const { content, isError, parts: resultParts } = await parts.toolCalls.call(request, run);
      return { content, is_error: isError, parts: resultParts };
    });
    parts.modelCalls.serve({
      channel,
      canRetry: () => this.#takesCheckpoints,
      admit: () => {
        const run = this.#currentRun();
        this.#mayCheckpoint = true;
        this.#isHoldingMessages = false;
        this.deliver();
        return run;
      },
    });
  }

  /** Aborted, with the cause, when this runner can no longer be used. */
  get signal(): AbortSignal {
    return AbortSignal.any([this.#fatal.signal, this.#channel.signal]);
  }

  /** True if the runner's transcript holds all that the journal does, so that it can end the run itself. */
  get isCaughtUp(): boolean {
    return (
      this.#isReady &&
      !this.#isHoldingMessages &&
      !this.#parts.toolCalls.isReplaying &&
      !this.#parts.modelCalls.isReplaying
    );
  }

  /** Greets the runner and rebuilds the session in it. */
  async start(signal: AbortSignal): Promise<void> {
    const { settings, journal } = this.#parts;
    const { state } = journal;
    const channel = this.#channel;
    const offered = await abortable(this.#hello.promise, signal);
    const features = offered.includes("stream") ? frames.FEATURES.filter((feature) => offered.includes(feature)) : [];
    const { contextWindow, maxOutputTokens, price: _price, ...model } = settings.model;
    channel.configure({ deadAfterMs: settings.limits.runnerSilenceMs });
    if (features.includes("stream")) {
      channel.configure({ controlFrames: true, keepaliveMs: frames.KEEPALIVE_MS });
    } else if (model.api !== "openai-chat") {
      throw new SessionError(
        "agent_failed",
        `This runner speaks only Chat Completions, and the model needs ${model.api}`,
      );
    }
    if (features.includes("resume")) {
      for (const entries of batches(state.transcript, this.#quota))
        await abortable(channel.send(frames.restore, { entries }), signal);
    }
    channel.post(frames.sessionStart, {
      system: settings.system ?? "",
      tools: Array.from(settings.tools.values(), ({ name, description, inputSchema }) => ({
        name,
        description,
        // An agent checks arguments too, and pi would turn a null that it does not expect into "null".
        parameters: expandNullable(inputSchema),
      })),
      files: settings.files ?? {},
      turn_cap: settings.limits.maxTurns,
      max_output_tokens: maxOutputTokens,
      context_window: contextWindow,
      conversation_scope: settings.conversationScope ?? "session",
      ...(features.length > 0 && { features, model, compaction: settings.compaction ?? true }),
      ...(settings.submit === false && { submit: false as const }),
    });
    const { restorable } = await abortable(this.#firstState.promise, signal);
    this.#takesCheckpoints = features.includes("resume") && restorable === true;
    this.#checkHistory();

    const seen = state.messages.filter((message) => message.isSeen);
    for (const { id } of seen) this.#delivered.add(id);
    const newest = seen.at(-1);
    if (newest) {
      channel.post(frames.resumeRun, {
        msg_id: newest.id,
        turns: state.run.checkpointTurns ?? 0,
        is_answered: state.step.replies.some((reply) => !reply.isCompaction),
      });
    }
    this.#isHoldingMessages = newest !== undefined;
    this.#isReady = true;
    this.deliver();
  }

  /** Sends the accepted messages that this runner has not had. While a run is stopping they wait for its end. */
  deliver(): void {
    const { state } = this.#parts.journal;
    if (!this.#isReady || this.#isHoldingMessages || state.stop) return;
    for (const [index, { id, text }] of state.messages.entries()) {
      if (this.#delivered.has(id)) continue;
      this.#delivered.add(id);
      this.#channel.post(frames.userMessage, { msg_id: id, text: index === 0 ? state.interruptionNote + text : text });
    }
  }

  abort(): void {
    this.#channel.post(frames.abort, { reason: "user_interrupt" });
  }

  /** True if the runner has no message beyond this one. */
  isNewestDelivered(id: string): boolean {
    return this.#parts.journal.state.messages.findLast((message) => this.#delivered.has(message.id))?.id === id;
  }

  async ping(signal: AbortSignal): Promise<void> {
    const nonce = String(++this.#lastNonce);
    try {
      this.#channel.post(frames.ping, { nonce });
      await abortable(
        new Promise<void>((resolve) => this.#pongs.set(nonce, resolve)),
        AbortSignal.any([signal, this.signal]),
      );
    } finally {
      this.#pongs.delete(nonce);
    }
  }

  close(): Promise<void> {
    this.#channel.post(frames.shutdown, {});
    return this.#channel.close();
  }

  /** An agent that gives no checkpoints can start a conversation, but cannot take one over. */
  #checkHistory(): void {
    const { settings, journal } = this.#parts;
    const { state } = journal;
    const hasHistory = (settings.conversationScope === "turn" ? state.run.turns : state.modelCalls) > 0;
    const isCheckpointed = state.transcript.length > 0 || (settings.conversationScope === "turn" && !hasHistory);
    if (!hasHistory || (this.#takesCheckpoints && isCheckpointed)) return;
    const needs =
      "it needs a transcript that can be read and replaced, and a way to continue (in pi: state.messages and continue())";
    throw new SessionError(
      "not_restorable",
      `The session's runner is gone, and its agent cannot be restored: ${needs}`,
    );
  }

  #currentRun(): RunControl {
    const run = this.#isReady && !this.#fatal.signal.aborted ? this.#parts.run() : undefined;
    if (!run) throw new Error("No run is under way");
    return run;
  }

  #onState(frame: frames.StateFrame): void {
    if (!this.#isReady) return this.#firstState.resolve(frame);
    const { status, reason, msg_id: id, transcript } = frame;
    if (status !== "idle" || reason === undefined || this.#fatal.signal.aborted) return;
    if (id === undefined || !this.#isOpen(id))
      return this.#fail("runner_failed", "The runner ended a run that it was not given");
    if (transcript && !this.#isApplicable(transcript)) return;
    this.#isHoldingMessages = false;
    this.#mayCheckpoint = true;
    this.#parts.onIdle(this, { ...frame, reason, msg_id: id });
  }

  #onCheckpoint({ msg_id: messageId, ...checkpoint }: frames.CheckpointFrame): void {
    if (!this.#takesCheckpoints || this.#fatal.signal.aborted || !this.#isApplicable(checkpoint)) return;
    if (!this.#mayCheckpoint || !this.#isOpen(messageId))
      return this.#fail("runner_failed", "The runner sent a checkpoint out of turn");
    this.#mayCheckpoint = false;
    this.#parts.journal.defer({ type: "checkpoint", messageId, ...checkpoint });
  }

  #isOpen(id: string): boolean {
    return this.#delivered.has(id) && this.#parts.journal.state.messagesThrough(id).length > 0;
  }

  #isApplicable(change: frames.TranscriptChange): boolean {
    const fits = change.keep <= this.#parts.journal.state.transcript.length;
    const refusal = fits
      ? this.#quota.refuseChange(change, this.#parts.run())
      : "a checkpoint that does not fit its transcript";
    if (refusal) this.#fail("runner_failed", `The runner sent ${refusal}`);
    return !refusal;
  }

  /** Noise, such as a login banner, is only reported. A real frame that is lost would leave the run hanging. */
  #onBadFrame(error: FrameError): void {
    if (error.code === "truncated") return;
    if (["frame_too_large", "frame_too_deep", "handler_failed"].includes(error.code) || error.frameType !== undefined) {
      return this.#fail("runner_failed", `The runner sent a frame that cannot be used: ${error.message}`);
    }
    const { code, excerpt = "" } = error;
    // Output with no line end runs into the next frame, which begins with `{"`, or "eyJ" in base64.
    if (code === "invalid_base64" ? /eyJ[\w+/]{12}/.test(excerpt) : excerpt.includes('{"')) {
      return this.#fatal.abort(new Error(`A frame was damaged by other output on the runner's stdout: ${excerpt}`));
    }
    if (++this.#warnings > MAX_WARNINGS) return;
    this.#parts.journal.emit({
      type: "warning",
      message: `The runner printed something that is not a frame: ${error.excerpt ?? error.message}`,
    });
  }

  #fail(code: "agent_failed" | "runner_failed", message: string): void {
    this.#fatal.abort(new SessionError(code, clip(message)));
  }
}

function* batches(entries: readonly unknown[], quota: RunnerQuota): Generator<unknown[]> {
  let batch: unknown[] = [];
  let bytes = 0;
  for (const entry of entries) {
    const size = quota.addEntry(entry);
    if (batch.length > 0 && bytes + size > RESTORE_BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
