import { setTimeout as sleep } from "node:timers/promises";
import type { Channel } from "@fairlead/frame-codec";
import { messageOf } from "@fairlead/internals";
import {
  BridgeError,
  type CallReport,
  guard,
  type ModelRequest,
  type ModelResponse,
  observe,
  type ReplyReport,
  serveUpstream,
  type Upstream,
} from "@fairlead/llm-sse-bridge";
import type { Journal } from "../journal/journal.ts";
import type { RunEnd, SessionUsage } from "../journal/records.ts";
import type { StepReply } from "../journal/state.ts";
import * as frames from "../protocol/frames.ts";
import { brokenCallIds } from "../protocol/broken-calls.ts";
import { jsonFault, withoutFaults } from "../protocol/json-fault.ts";
import type { Settings } from "./options.ts";
import type { RunControl } from "./run-control.ts";
import { replyFor } from "./translate-reply.ts";

const LONGEST_BACKOFF_MS = 60_000;
/** Calls in a row that bring no reply, beyond the retries, before the agent is taken to be stuck. */
const SPARE_FRUITLESS_CALLS = 20;

/** The runner that a call came from. */
export interface Caller {
  channel: Channel;
  /** Throws if no run is under way. */
  admit(): RunControl;
  /** Whether it can make a call again after its stream broke. */
  canRetry(): boolean;
}

interface Call {
  caller: Caller;
  request: ModelRequest;
  signal: AbortSignal;
  isCompaction: boolean;
  onReply?(native: Record<string, unknown>): void;
}

/**
 * Makes the runner's model calls: guarded, retried, and journalled before the runner sees their end.
 * A new runner that asks again for a reply that is journalled gets that reply.
 */
export class ModelCalls {
  /** Why the latest call failed, if it did. */
  failure: RunEnd | undefined;
  readonly #journal: Journal;
  readonly #settings: Settings;
  readonly #upstream: Upstream;
  #replay: { step: unknown; replies: StepReply[] } = { step: undefined, replies: [] };
  /** Turns that have begun, so that parallel calls cannot pass the limit together. */
  readonly #unfinished = new Set<Call>();
  #attempts = 0;
  #fruitlessCalls = 0;
  #compactions = 0;
  #notBefore = 0;

  constructor(journal: Journal, settings: Settings) {
    const { model, limits } = settings;
    const { cost, ...tokens } = journal.state.usage;
    this.#journal = journal;
    this.#settings = settings;
    this.#upstream = guard(settings.upstream, {
      model: model.id,
      maxOutputTokens: model.maxOutputTokens,
      price: model.price,
      maxCost: limits.maxCost,
      maxTotalTokens: limits.maxTotalTokens,
      spent: { cost, tokens: Object.values(tokens).reduce((sum, count) => sum + count, 0) },
    });
  }

  get isReplaying(): boolean {
    return this.#replay.step === this.#journal.state.step && this.#replay.replies.length > 0;
  }

  /** Prepares for a new runner. */
  rewind(): void {
    const { step } = this.#journal.state;
    this.#replay = { step, replies: step.replies.slice() };
    this.#unfinished.clear();
  }

  beginRun(): void {
    this.#unfinished.clear();
    this.failure = undefined;
    this.#attempts = this.#fruitlessCalls = this.#compactions = this.#notBefore = 0;
  }

  serve(caller: Caller): void {
    const { channel } = caller;
    let isNextCompaction = false;
    channel.on(frames.compacting, () => (isNextCompaction = true));
    serveUpstream(channel, {
      api: this.#upstream.api,
      call: (request, { signal = channel.signal } = {}) => {
        const isCompaction = isNextCompaction;
        isNextCompaction = false;
        return this.#answer({ caller, request, signal, isCompaction });
      },
    });
    channel.handle(
      frames.wholeModelCall,
      async ({ openai_body: { stream: _stream, stream_options: _options, ...body } }, { signal }) => {
        let completion: Record<string, unknown> | undefined;
        try {
          await this.#answer({
            caller,
            request: { body },
            signal,
            isCompaction: false,
            onReply: (native) => (completion = native),
          });
          return completion ? { completion } : { error: this.failure?.error ?? "The model call failed" };
        } catch (error) {
          return { error: messageOf(error) };
        }
      },
    );
  }

  async #answer(asked: Call): Promise<ModelResponse> {
    const run = asked.caller.admit();
    const call = { ...asked, signal: AbortSignal.any([asked.signal, run.signal]) };
    this.failure = undefined;
    // This runner may see no need for a summary that the last one asked for.
    while (!call.isCompaction && this.#replay.replies[0]?.isCompaction) this.#replay.replies.shift();
    const journalled = this.isReplaying ? this.#replay.replies.shift() : undefined;
    if (journalled && (journalled.isCompaction ?? false) === call.isCompaction) {
      await this.#journal.written();
      const native = replyFor(this.#upstream.api, journalled);
      call.onReply?.(native);
      return {
        status: 200,
        headers: { "content-type": "application/json" },
        body: [JSON.stringify(native)],
      };
    }
    this.#replay.replies = [];
    this.#enforceLimits(run, call.isCompaction);
    if (!call.isCompaction) this.#unfinished.add(call);
    try {
      return await this.#attempt(call);
    } catch (error) {
      this.#unfinished.delete(call);
      throw error;
    }
  }

  async #attempt(call: Call): Promise<ModelResponse> {
    for (;;) {
      call.signal.throwIfAborted();
      const waitMs = this.#notBefore - performance.now();
      if (waitMs > 0) await sleep(Math.ceil(waitMs), undefined, { signal: call.signal });
      const attempt = { hasResponse: false, isRetried: false };
      try {
        const response = await this.#observed(call, attempt).call(call.request, { signal: call.signal });
        attempt.hasResponse = true;
        if (!attempt.isRetried) return response;
      } catch (error) {
        if (!attempt.isRetried) throw error;
      }
    }
  }

  /** The runner has a turn cap of its own, but is not trusted to keep it. */
  #enforceLimits(run: RunControl, isCompaction: boolean): void {
    const { maxTurns, maxModelAttempts } = this.#settings.limits;
    const { turns } = this.#journal.state.run;
    if (turns + this.#unfinished.size >= maxTurns)
      run.stop("turn_limit", `The run reached its limit of ${maxTurns} turns`);
    if (isCompaction && ++this.#compactions > (turns + 2) * maxModelAttempts) {
      run.stop("error", "The agent keeps summarising and makes no progress");
    }
    if (++this.#fruitlessCalls > maxModelAttempts + SPARE_FRUITLESS_CALLS) {
      run.stop("error", `The agent made ${this.#fruitlessCalls - 1} model calls in a row that brought no reply`);
    }
  }

  #observed(call: Call, attempt: { hasResponse: boolean; isRetried: boolean }): Upstream {
    const journal = this.#journal;
    return observe(this.#upstream, {
      price: this.#settings.model.price,
      onDelta: call.isCompaction ? undefined : ({ type, text }) => journal.emit({ type: `${type}_delta`, text }),
      onReply: (report) => this.#journalReply(call, report),
      onFailure: (error, report) => {
        if (error.code === "aborted" || attempt.hasResponse) this.#unfinished.delete(call);
        const usage = report.usage.totalTokens > 0 ? usageOf(report) : undefined;
        if (error.code === "aborted") {
          if (usage)
            void journal.write({
              type: "model_failed",
              message: "The call was abandoned",
              attempt: this.#attempts + 1,
              usage,
            });
          return;
        }
        // Before any response the host tries again by itself. Later the runner has seen a part, and must ask anew.
        const canRetry = !attempt.hasResponse || call.caller.canRetry();
        const retryInMs = this.#planRetry(error, canRetry);
        void journal.write({ type: "model_failed", message: error.message, attempt: this.#attempts, retryInMs, usage });
        attempt.isRetried = retryInMs !== undefined;
        if (!attempt.isRetried) this.#unfinished.delete(call);
        if (attempt.isRetried && attempt.hasResponse) call.caller.channel.post(frames.retryCall, {});
      },
    });
  }

  /** How long until the next attempt; undefined if there is none. */
  #planRetry(error: BridgeError, canRetry: boolean): number | undefined {
    const { maxModelAttempts, retryDelayMs, maxRetryAfterMs } = this.#settings.limits;
    const { retryAfterMs = 0 } = error;
    const attempts = ++this.#attempts;
    const notes = [
      ...(error.retryable && attempts > 1 ? [`after ${attempts} attempts`] : []),
      ...(retryAfterMs > maxRetryAfterMs ? [`the provider asks to wait ${Math.ceil(retryAfterMs / 1000)} s`] : []),
    ];
    this.failure = {
      reason: error.code === "budget_spent" ? "budget" : "error",
      error: notes.length > 0 ? `${error.message} (${notes.join("; ")})` : error.message,
      retryable: error.retryable,
    };
    if (!error.retryable || !canRetry || attempts >= maxModelAttempts || retryAfterMs > maxRetryAfterMs)
      return undefined;
    // The jitter keeps sessions that failed together from coming back together.
    const backoffMs = Math.min(retryDelayMs * 2 ** (attempts - 1), LONGEST_BACKOFF_MS) * (0.75 + Math.random() / 4);
    const delayMs = Math.ceil(Math.max(retryAfterMs, backoffMs));
    this.#notBefore = performance.now() + delayMs;
    return delayMs;
  }

  async #journalReply(call: Call, report: ReplyReport): Promise<void> {
    this.#unfinished.delete(call);
    // Its runner or its run is gone, and the journal may have moved on.
    if (call.signal.aborted) throw new BridgeError("aborted", "The call was abandoned");
    const { text, durationMs, firstTokenMs } = report;
    const native = jsonFault(report.native) ? (withoutFaults(report.native) as ReplyReport["native"]) : report.native;
    const broken = brokenCallIds(report);
    this.failure = undefined;
    this.#attempts = this.#fruitlessCalls = 0;
    await this.#journal.write({
      type: "model_reply",
      text,
      usage: usageOf(report),
      durationMs: Math.round(durationMs),
      firstTokenMs: firstTokenMs && Math.round(firstTokenMs),
      isCompaction: call.isCompaction || undefined,
      isCutOff: report.stopReason === "length" || undefined,
      native,
      brokenCallIds: broken.length > 0 ? broken : undefined,
    });
    call.onReply?.(native);
  }
}

function usageOf({ usage, cost }: CallReport): SessionUsage {
  // Whatever a provider reports, the totals must stay finite.
  const capped = (count: number): number => Math.min(count, Number.MAX_SAFE_INTEGER);
  return {
    inputTokens: capped(usage.inputTokens),
    outputTokens: capped(usage.outputTokens),
    cacheReadTokens: capped(usage.cacheReadTokens),
    cacheWriteTokens: capped(usage.cacheWriteTokens),
    ...(cost !== undefined && { cost: capped(cost) }),
  };
}
