import { abortable, messageOf } from "@fairlead/internals";
import {
  BridgeError,
  type CallReport,
  type GuardedUpstream,
  type JsonObject,
  type ModelRequest,
  type ModelResponse,
  observe,
  type ReplyReport,
  type Upstream,
} from "@fairlead/llm-sse-bridge";
import { keepCalls } from "@fairlead/llm-sse-bridge/providers";
import { sleepOn } from "../clock.ts";
import type { Command } from "../core/commands.ts";
import type { Input, ModelAsk } from "../core/inputs.ts";
import type { Journal } from "../journal/journal.ts";
import type { SessionUsage } from "../journal/records.ts";
import { brokenCallIds } from "../protocol/broken-calls.ts";
import { jsonFault, withoutFaults } from "../protocol/json-fault.ts";
import { quirksOfProfile } from "../protocol/model.ts";
import { toModelAsk } from "./model-ask.ts";
import type { ResolvedModel, Settings } from "./options.ts";
import { providerUpstream, replyFor } from "./provider.ts";
import { draftNotes } from "./tool-executor.ts";
import { TruncationWatch } from "./truncation.ts";

export interface ModelCallOptions {
  /** Aborted when the runner no longer waits. */
  signal: AbortSignal;
  isCompaction: boolean;
  /** The agent means the model that the request names, even in a session without `models`. */
  isNamed?: boolean;
  /** The agent starts no tool before the host has journalled that call, and with it the reply. */
  asksFirst?: boolean;
  /** Gets the whole reply once it is durable, or else why there is none. */
  onOutcome?(outcome: JsonObject | Error): void;
}

interface Call extends ModelCallOptions {
  request: ModelRequest;
  controller: AbortController;
  response: PromiseWithResolvers<ModelResponse>;
  /** The attempt whose response the runner is to get. */
  attempt?: object;
  release(): void;
}

type Way = { model: ResolvedModel; upstream: GuardedUpstream };

const MAX_MODELS_KEPT = 64;
const UPPER_BOUND =
  "The cost is an upper bound: the price has no rate for cache reads, so they are charged as full input";

/** Carries out the machine's commands about model calls, and tells it what came of them. It decides nothing. */
export class ModelExecutor {
  readonly #journal: Journal;
  readonly #settings: Settings;
  readonly #dispatch: (input: Input) => void;
  readonly #familyBudget: GuardedUpstream | undefined;
  readonly #calls = new Map<ModelAsk, Call>();
  readonly #toolNames: Set<string | undefined>;
  readonly #truncation: TruncationWatch | undefined;
  /** The ways to the session's further models, by their ids. */
  readonly #others = new Map<string, Way>();
  #upstream: GuardedUpstream | undefined;
  /** Ends the token counts that are under way. */
  #counts = new AbortController();
  #hasSaidUpperBound = false;
  /** The commit of the last reply that an agent got ahead of it. */
  #earlyReply: Promise<void> | undefined;

  constructor(journal: Journal, settings: Settings, dispatch: (input: Input) => void, familyBudget?: GuardedUpstream) {
    this.#journal = journal;
    this.#settings = settings;
    this.#dispatch = dispatch;
    this.#toolNames = new Set([...settings.offered.values(), settings.submitTool].map((tool) => tool?.name));
    const isRepaired = journal.state.learnt !== undefined;
    this.#truncation =
      quirksOfProfile(settings.model).refusesOverflow || settings.runner.keepsHistory
        ? undefined
        : new TruncationWatch({ isRepaired });
    this.#familyBudget = familyBudget;
  }

  /** Its budget starts from what the journal has when this is first used. */
  get upstream(): GuardedUpstream {
    return (this.#upstream ??= providerUpstream(this.#settings, this.#journal, {
      notes: draftNotes(this.#journal, this.#dispatch),
      sharesWith: this.#familyBudget,
      onRepair: (report) => {
        this.#truncation?.onRepair();
        this.#dispatch({ type: "request_repaired", ...report });
      },
    }));
  }

  /** A runner's request. The end of the response is held back until the reply is durable, but see `asksFirst`. */
  ask(request: ModelRequest, options: ModelCallOptions): Promise<ModelResponse> {
    const { signal } = options;
    const ask = toModelAsk(this.#settings.model.api, request, options.isCompaction, (name) =>
      this.#toolNames.has(name),
    );
    const controller = new AbortController();
    const response = Promise.withResolvers<ModelResponse>();
    const abort = (): void => controller.abort(signal.reason);
    const release = (): void => {
      this.#calls.delete(ask);
      signal.removeEventListener("abort", abort);
    };
    this.#calls.set(ask, { ...options, request, controller, response, release });
    signal.addEventListener("abort", abort);
    this.#dispatch({ type: "model_asked", ask });
    return response.promise;
  }

  /** A count costs nothing and changes nothing, so it is not journalled and the machine is not told. */
  async countTokens(request: ModelRequest, options?: { signal?: AbortSignal }): Promise<ModelResponse> {
    const { countTokens } = this.upstream;
    if (!countTokens) throw new BridgeError("unknown_route", "The session's upstream does not count tokens");
    const { isRunning, run } = this.#journal.state;
    if (!isRunning || run.stop) throw new BridgeError("provider_error", "No run is under way", { status: 400 });
    const { signal } = this.#counts;
    return countTokens(request, { signal: options?.signal ? AbortSignal.any([options.signal, signal]) : signal });
  }

  refuse({ ask, message, status }: Extract<Command, { type: "refuse_model" }>): void {
    const call = this.#calls.get(ask);
    call?.release();
    call?.response.reject(new BridgeError(status === undefined ? "aborted" : "provider_error", message, { status }));
  }

  replay({ ask, reply, api, onlyCalls }: Extract<Command, { type: "replay_model" }>): void {
    const call = this.#calls.get(ask);
    if (!call) return;
    call.release();
    const { model } = this.#settings;
    const whole = replyFor(model, reply, api);
    const native = onlyCalls ? keepCalls(model.api, whole, onlyCalls) : whole;
    call.onOutcome?.(native);
    call.response.resolve({
      status: 200,
      headers: { "content-type": "application/json" },
      body: [JSON.stringify(native)],
    });
  }

  abortAll(reason: Error): void {
    // A call with no attempt is the machine's to refuse, or belongs to the next run.
    for (const { controller, attempt } of this.#calls.values()) if (attempt) controller.abort(reason);
    this.#counts.abort(new BridgeError("aborted", reason.message));
    this.#counts = new AbortController();
  }

  /** For calls that the machine has dropped with their runner, and will never answer. */
  dropAll(): void {
    for (const [ask, { attempt }] of this.#calls) {
      if (!attempt) this.refuse({ type: "refuse_model", ask, message: "The runner is gone" });
    }
  }

  /** Never rejects. After a failure the machine may command another attempt, which takes this one's place. */
  async attempt({ ask, callId, delayMs }: Extract<Command, { type: "call_model" }>): Promise<void> {
    const call = this.#calls.get(ask);
    if (!call) return;
    const { signal } = call.controller;
    const attempt = (call.attempt = { hasBegun: false, hasFailed: false, text: "" });
    const fail = (error: BridgeError, usage?: SessionUsage): void => {
      if (attempt.hasFailed) return;
      attempt.hasFailed = true;
      const { message, code, status, retryable, retryAfterMs } = error;
      const [{ hasBegun }, text] = [attempt, attempt.text.toWellFormed() || undefined];
      const failure = { message, code, status, retryable, retryAfterMs, usage, hasBegun, text };
      this.#dispatch({ type: "model_failed", ask, callId, failure });
      if (call.attempt !== attempt) return;
      call.release();
      call.onOutcome?.(error);
    };
    const observed = ({ model, upstream }: Way): Upstream =>
      observe(upstream, {
        price: model.price,
        // The agent must not start a tool of its own before the reply that asks for it is durable.
        holdsCalls: ask.ownTools.length > 0,
        onDelta:
          call.isCompaction || ask.aside
            ? undefined
            : ({ type, text }) => {
                if (type === "text") attempt.text += text;
                this.#journal.emit({ type: `${type}_delta`, callId, text });
              },
        onReply: (report) => {
          const isOwnModel = model === this.#settings.model;
          const overflow = isOwnModel ? this.#findTruncation(report) : undefined;
          if (!overflow) return this.#onReply(ask, call, report, isOwnModel ? undefined : model.id);
          fail(overflow, usageOf(report));
          throw overflow;
        },
        onFailure: (error, report) => fail(error, report.usage.totalTokens > 0 ? usageOf(report) : undefined),
      });
    try {
      // The agent may run none of that reply's calls, and ask again. A crash must not lose the cost of turn after turn.
      if (this.#earlyReply) await abortable(this.#earlyReply, signal);
      if (delayMs > 0) await sleepOn(this.#settings.clock, delayMs, signal);
      const { model, findModel } = this.#settings;
      const named = call.request.body.model;
      const way =
        (findModel || call.isNamed) && typeof named === "string" && named !== model.id
          ? await this.#wayTo(named).catch((error: unknown) => {
              const refusal = new BridgeError("invalid_request", messageOf(error));
              fail(refusal);
              throw refusal;
            })
          : { model, upstream: this.upstream };
      signal.throwIfAborted();
      const response = await observed(way).call(call.request, { signal });
      attempt.hasBegun = true;
      if (call.attempt === attempt) call.response.resolve(response);
    } catch (error) {
      fail(new BridgeError("aborted", "The call was abandoned"));
      if (call.attempt === attempt) call.response.reject(error);
    }
  }

  async #wayTo(id: string): Promise<Way> {
    const known = this.#others.get(id);
    if (known) return known;
    const model = await this.#settings.findModel?.(id);
    if (!model)
      throw new Error(`The model ${JSON.stringify(id.slice(0, 200))} is not one of this session's: add it to models`);
    const onRepair = ({ message }: { message: string }): void => this.#journal.emit({ type: "warning", message });
    const upstream = providerUpstream(this.#settings, this.#journal, {
      model,
      notes: draftNotes(this.#journal, this.#dispatch),
      onRepair,
      sharesWith: this.upstream,
    });
    if (this.#others.size < MAX_MODELS_KEPT) this.#others.set(id, { model, upstream });
    return { model, upstream };
  }

  /**
   * Turns the reply into an error if the server dropped the start of the conversation, so that the agent summarises.
   */
  #findTruncation(report: ReplyReport): BridgeError | undefined {
    const found = this.#truncation?.check(this.#settings.model.api, report);
    if (!found) return undefined;
    const { counted, windowTokens } = found;
    const message = `The server counted only ${counted} tokens, too few for what was sent, so it has dropped the oldest messages. Its context length is ${windowTokens} tokens, it seems. For Ollama, set OLLAMA_CONTEXT_LENGTH higher and restart it`;
    this.#journal.emit({ type: "warning", message });
    return new BridgeError("provider_error", message, { status: 400 });
  }

  async #onReply(ask: ModelAsk, call: Call, report: ReplyReport, model: string | undefined): Promise<void> {
    call.release();
    if (call.controller.signal.aborted) throw new BridgeError("aborted", "The call was abandoned");
    if (report.isCostUpperBound && !this.#hasSaidUpperBound) {
      this.#hasSaidUpperBound = true;
      this.#journal.emit({ type: "warning", message: UPPER_BOUND });
    }
    const { text, durationMs, firstTokenMs } = report;
    const native = jsonFault(report.native) ? (withoutFaults(report.native) as JsonObject) : report.native;
    const broken = brokenCallIds(report);
    const own = report.toolCalls.flatMap(({ id, name }) => (ask.ownTools.includes(name) ? id : []));
    const reply = {
      text,
      usage: usageOf(report),
      durationMs: Math.round(durationMs),
      firstTokenMs: firstTokenMs && Math.round(firstTokenMs),
      isCompaction: call.isCompaction || undefined,
      aside: ask.aside,
      model,
      isCutOff: report.stopReason === "length" || undefined,
      isRefused: report.stopReason === "refusal" || undefined,
      isEmpty: (text.trim() === "" && report.toolCalls.length === 0) || undefined,
      native,
      brokenCallIds: broken.length > 0 ? broken : undefined,
      ownCallIds: own.length > 0 ? own : undefined,
    };
    this.#dispatch({ type: "model_replied", ask, reply });
    // Such an agent gets its calls at once, so that one commit can hold the reply and the calls.
    if (call.asksFirst && !ask.aside && report.toolCalls.length > 0) this.#earlyReply = this.#journal.written();
    else await this.#journal.written();
    call.onOutcome?.(native);
  }
}

function usageOf({ usage, cost, isUsageEstimated }: CallReport): SessionUsage {
  // Whatever a provider reports, the totals must stay finite.
  const capped = (count: number): number => Math.min(count, Number.MAX_SAFE_INTEGER);
  return {
    inputTokens: capped(usage.inputTokens),
    outputTokens: capped(usage.outputTokens),
    cacheReadTokens: capped(usage.cacheReadTokens),
    cacheWriteTokens: capped(usage.cacheWriteTokens),
    ...(cost !== undefined && { cost: capped(cost) }),
    ...(isUsageEstimated && { isEstimated: true }),
  };
}
