import { setImmediate } from "node:timers/promises";
import { type Channel, createChannel, type FrameError, type Transport } from "@fairlead/frame-codec";
import { abortable, messageOf } from "@fairlead/internals";
import { type JsonObject, serveUpstream } from "@fairlead/llm-sse-bridge";
import { COMMON_API } from "@fairlead/llm-sse-bridge/providers";
import type { Input, RunnerFault } from "../core/inputs.ts";
import type { Journal } from "../journal/journal.ts";
import * as frames from "../protocol/frames.ts";
import type { FileExecutor } from "./file-executor.ts";
import type { ModelExecutor } from "./model-executor.ts";
import type { Settings } from "./options.ts";
import type { OwnTools } from "./own-tools.ts";
import { startFrame } from "./session-start.ts";
import type { ToolExecutor } from "./tool-executor.ts";
import { TranscriptScale, type Weight, weighCall } from "./weights.ts";

const RESTORE_BATCH_BYTES = 2 ** 20;
const MAX_RUNNER_REQUESTS = 256;
const MAX_WARNINGS = 20;
/** Pings in each `runnerSilenceMs`, for a runner whose own keepalives would come too seldom. */
const PINGS_PER_SILENCE = 4;

export interface ConnectionParts {
  settings: Settings;
  journal: Journal;
  models: ModelExecutor;
  tools: ToolExecutor;
  files: FileExecutor | undefined;
  dispatch(input: Input): void;
}

/** The host's talk with one runner, from `hello` until it is lost. It checks each frame, and hands it to the machine. */
export class Connection {
  readonly channel: Channel;
  readonly #parts: ConnectionParts;
  readonly #scale: TranscriptScale;
  readonly #hello = Promise.withResolvers<string[]>();
  readonly #firstState = Promise.withResolvers<frames.StateFrame>();
  readonly #pongs = new Map<unknown, () => void>();
  readonly #broken = new AbortController();
  #isReady = false;
  #takesNudges = false;
  #namesModels = false;
  #asksFirst = false;
  #warnings = 0;
  #lastNonce = 0;

  constructor(transport: Transport, parts: ConnectionParts, ownTools: OwnTools) {
    const { settings, dispatch } = parts;
    this.#parts = parts;
    this.#scale = new TranscriptScale(settings.limits.maxTranscriptBytes);
    const channel = (this.channel = createChannel(transport, {
      controlFrames: false,
      maxIncomingRequests: MAX_RUNNER_REQUESTS,
      drainTimeoutMs: 500,
      onError: (error) => this.#onBadFrame(error),
    }));
    channel.signal.addEventListener("abort", () => this.#broken.abort(channel.signal.reason));
    channel.on(frames.hello, ({ features = [] }) => this.#hello.resolve(features));
    channel.on(frames.pong, ({ nonce }) => this.#pongs.get(nonce)?.());
    channel.on(frames.episodeError, ({ note }) => this.#unfit("agent_failed", note));
    channel.on(frames.state, (frame) => this.#onState(frame));
    channel.on(frames.checkpoint, (frame) => {
      const bytes = this.#accept(this.#scale.weigh(frame));
      if (bytes !== undefined) dispatch({ type: "checkpoint", frame, bytes });
    });
    channel.handle(frames.toolCall, async (request) => {
      const bytes = this.#accept(weighCall(request));
      if (bytes === undefined) throw new Error("The call cannot be taken");
      const own = request.own && ownTools.toolFor(channel, request);
      const { content, isError, parts: resultParts, value } = await parts.tools.ask(request, bytes, own);
      return { content, is_error: isError, parts: resultParts, ...(own && { value }) };
    });
    ownTools.serve(channel, (bytes) => dispatch({ type: "runner_wrote", bytes }));
    this.#serveModel();
  }

  /** Aborted, with the cause, when this runner can no longer be used. */
  get signal(): AbortSignal {
    return this.#broken.signal;
  }

  get isUsable(): boolean {
    return this.#isReady && !this.signal.aborted;
  }

  /** Greets the runner and rebuilds the session in it. */
  async start(signal: AbortSignal): Promise<void> {
    const { settings, journal, dispatch } = this.#parts;
    const { channel } = this;
    const offered = await abortable(this.#hello.promise, signal);
    const features = offered.includes("stream") ? frames.FEATURES.filter((feature) => offered.includes(feature)) : [];
    const { api } = settings.model;
    if (features.includes("stream")) channel.configure({ controlFrames: true, keepaliveMs: frames.KEEPALIVE_MS });
    else if (api !== COMMON_API)
      return this.#unfit("agent_failed", `This runner speaks only Chat Completions, and the model needs ${api}`);
    for (const entries of features.includes("resume") ? batches(journal.state.transcript, this.#scale) : [])
      await abortable(channel.send(frames.restore, { entries }), signal);
    channel.post(frames.sessionStart, startFrame(settings, features));

    const first = await abortable(this.#firstState.promise, signal);
    this.#isReady = true;
    this.#takesNudges = features.includes("nudge");
    this.#namesModels = first.names_models === true;
    // An agent that cannot repeat a step keeps its own record of the reply, which must not get ahead of the journal.
    this.#asksFirst = first.announces_calls === true && !first.resumes_by_prompt;
    this.#watchForSilence();
    const abilities = {
      takesCheckpoints: features.includes("resume") && first.restorable === true,
      takesImages: features.includes("parts"),
      announcesCalls: first.announces_calls,
      resumesByPrompt: first.resumes_by_prompt,
    };
    dispatch({ type: "runner_ready", abilities });
  }

  async ping(signal: AbortSignal): Promise<void> {
    const nonce = String(++this.#lastNonce);
    try {
      this.channel.post(frames.ping, { nonce });
      await abortable(
        new Promise<void>((resolve) => this.#pongs.set(nonce, resolve)),
        AbortSignal.any([signal, this.signal]),
      );
    } finally {
      this.#pongs.delete(nonce);
    }
  }

  /** Resolves once every request has arrived that the agent makes without waiting for I/O or a timer of its own. */
  async sync(): Promise<void> {
    // The first pong may overtake the agent's reaction to frames that arrived together with its ping.
    for (let trip = 0; trip < 2; trip++) await setImmediate().then(() => this.ping(this.signal));
  }

  /** A runner without this feature gets no nudge, and simply ends its run. */
  nudge(text: string): void {
    if (this.#takesNudges) this.channel.post(frames.nudge, { text });
  }

  close(): Promise<void> {
    this.channel.post(frames.shutdown, {});
    return this.channel.close();
  }

  #serveModel(): void {
    const { channel } = this;
    const { models, settings } = this.#parts;
    let isNextCompaction = false;
    channel.on(frames.compacting, () => (isNextCompaction = true));
    serveUpstream(channel, {
      api: settings.model.api,
      call: (request, { signal = channel.signal } = {}) => {
        const isCompaction = isNextCompaction || request.purpose === "compaction";
        isNextCompaction = false;
        return models.ask(request, { signal, isCompaction, isNamed: this.#namesModels, asksFirst: this.#asksFirst });
      },
      countTokens: (request, options) => models.countTokens(request, options),
    });
    channel.handle(frames.wholeModelCall, async ({ openai_body }, { signal }) => {
      const { stream: _stream, stream_options: _options, ...body } = openai_body;
      let outcome: JsonObject | Error = new Error("The model call failed");
      await models
        .ask({ body }, { signal, isCompaction: false, onOutcome: (given) => (outcome = given) })
        .catch((error: unknown) => (outcome = new Error(messageOf(error))));
      return outcome instanceof Error ? { error: outcome.message } : { completion: outcome };
    });
  }

  /** Starts only once the runner is ready, since loading the agent may keep it silent. `startTimeoutMs` limits that. */
  #watchForSilence(): void {
    const { runnerSilenceMs } = this.#parts.settings.limits;
    const everyMs = runnerSilenceMs / PINGS_PER_SILENCE;
    this.channel.configure({ deadAfterMs: runnerSilenceMs });
    if (everyMs >= frames.KEEPALIVE_MS) return;
    const timer = setInterval(() => this.channel.post(frames.ping, { nonce: "alive" }), everyMs).unref();
    this.channel.signal.addEventListener("abort", () => clearInterval(timer));
  }

  #onState(frame: frames.StateFrame): void {
    if (!this.#isReady) return this.#firstState.resolve(frame);
    const { status, reason, transcript } = frame;
    if (status !== "idle" || reason === undefined) return;
    const bytes = this.#accept(transcript ? this.#scale.weigh(transcript) : 0);
    if (bytes !== undefined) this.#parts.dispatch({ type: "idle", frame: { ...frame, reason }, bytes });
  }

  #accept(weight: Weight): number | undefined {
    if (typeof weight === "number") return weight;
    this.#unfit("runner_failed", `The runner sent ${weight.refusal}`);
    return undefined;
  }

  /** Noise, such as a login banner, is only reported. A real frame that is lost would leave the run hanging. */
  #onBadFrame(error: FrameError): void {
    if (error.code === "truncated") return;
    if (["frame_too_large", "frame_too_deep", "handler_failed"].includes(error.code) || error.frameType !== undefined) {
      return this.#unfit("runner_failed", `The runner sent a frame that cannot be used: ${error.message}`);
    }
    const { code, excerpt = "" } = error;
    // Output with no line end runs into the next frame, which begins with `{"`, or "eyJ" in base64.
    if (code === "invalid_base64" ? /eyJ[\w+/]{12}/.test(excerpt) : excerpt.includes('{"')) {
      this.#broken.abort(new Error(`A frame was damaged by other output on the runner's stdout: ${excerpt}`));
      // No later frame may be acted on: it would build on the one that is lost.
      return void this.close();
    }
    if (++this.#warnings > MAX_WARNINGS) return;
    const message = `The runner printed something that is not a frame: ${error.excerpt ?? error.message}`;
    this.#parts.journal.emit({ type: "warning", message });
  }

  /** Reports a fault that a new runner would have too, so none is started. */
  #unfit(code: RunnerFault["code"], message: string): void {
    this.#parts.dispatch({ type: "runner_unfit", fault: { code, message } });
  }
}

function* batches(entries: readonly unknown[], scale: TranscriptScale): Generator<unknown[]> {
  let batch: unknown[] = [];
  let bytes = 0;
  for (const entry of entries) {
    const size = scale.addEntry(entry);
    if (batch.length > 0 && bytes + size > RESTORE_BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
