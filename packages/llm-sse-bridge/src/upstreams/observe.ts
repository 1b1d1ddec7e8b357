import { notify } from "@fairlead/internals";
import { DIALECTS } from "../apis/dialects.ts";
import { BridgeError, toBridgeError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { readCost } from "../providers/usage.ts";
import { type CheckedResponse, check } from "../relay/check.ts";
import { abortedError, CheckedStream, type Progress } from "../relay/checked-stream.ts";
import { costOf, type Delta, overchargesCacheReads, type Price, type Reply, type Usage, usageOf } from "../reply.ts";
import type { ModelRequest, Upstream } from "../upstream.ts";
import { CHARS_PER_TOKEN, estimateInputTokens, outputWithin } from "./estimates.ts";

export interface CallReport {
  request: ModelRequest;
  usage: Usage;
  /** True if the provider did not report all of the usage, so that some was worked out from lengths. */
  isUsageEstimated: boolean;
  /**
   * What the provider says that the call cost, or else what the price gives. Undefined with neither. A usage's `cost`,
   * `cost.total_cost`, `estimated_cost` and `cost_in_usd_ticks` are read. With your own key at OpenRouter, the charge
   * of the provider behind it is added.
   */
  cost: number | undefined;
  /** True if the price has no `cacheRead`, so that what was read from the cache is charged as full input. */
  isCostUpperBound?: boolean;
  /** Undefined if no token came. For a reply that was not streamed, the whole duration. */
  firstTokenMs: number | undefined;
  durationMs: number;
}

export interface ReplyReport extends Reply, CallReport {}

/** Each call ends in exactly one of `onReply` and `onFailure`. */
export interface ObserveOptions {
  price?: Price | undefined;
  /**
   * Every event from the reply's first tool call on waits for `onReply` too. It is for a client that starts a tool before
   * the stream has ended. If the reply fails, the client gets none of its calls.
   */
  holdsCalls?: boolean | undefined;
  /** Text and reasoning as they come. If it throws, the call fails. It is not awaited: a rejection only warns. */
  onDelta?(delta: Delta, request: ModelRequest): void;
  /** The client gets the end of the reply only once this resolves, and an error if it rejects. */
  onReply?(report: ReplyReport): void | Promise<void>;
  /** Awaited before the client learns of the failure. A client that left is the code `aborted`. */
  onFailure?(error: BridgeError, report: CallReport): void | Promise<void>;
}

export function observe(upstream: Upstream, options: ObserveOptions): Upstream {
  return {
    api: upstream.api,
    call: (request, { signal } = {}) => observedCall(upstream, request, signal, options),
    countTokens: upstream.countTokens?.bind(upstream),
  };
}

export async function observedCall(
  upstream: Upstream,
  request: ModelRequest,
  signal: AbortSignal | undefined,
  options: ObserveOptions,
): Promise<CheckedResponse> {
  const startedAt = performance.now();
  const { price } = options;
  const report = (
    usage: Usage,
    isUsageEstimated: boolean,
    { cost, firstTokenAt }: Partial<Progress> = {},
  ): CallReport => ({
    request,
    usage,
    isUsageEstimated,
    cost: cost ?? (price && costOf(usage, price)),
    ...(cost === undefined && price && overchargesCacheReads(usage, price) && { isCostUpperBound: true }),
    firstTokenMs: firstTokenAt === undefined ? undefined : firstTokenAt - startedAt,
    durationMs: performance.now() - startedAt,
  });
  const estimate = (progress: Progress, error?: BridgeError): CallReport => {
    const { usage, generatedChars } = progress;
    const input =
      usage.totalTokens > usage.outputTokens ? usage.inputTokens : estimateInputTokens(upstream.api, request);
    const unseen =
      error?.code === "aborted" ? outputWithin(performance.now() - startedAt, upstream.api, request.body) : 0;
    const output = Math.max(usage.outputTokens, Math.ceil(generatedChars / CHARS_PER_TOKEN), unseen);
    return report(usageOf(input, output, usage.cacheReadTokens, usage.cacheWriteTokens), true, progress);
  };
  const succeed = (reply: Reply, progress: Progress): void | Promise<void> => {
    const isReported = reply.usage.totalTokens > 0;
    const call = isReported ? report(reply.usage, false, progress) : estimate(progress);
    return options.onReply?.({ ...reply, ...call });
  };
  let isAccepted = false;
  /** A refusal costs nothing. A call that was abandoned, or whose reply was lost, may well be billed. */
  const failEarly = async (error: BridgeError, usage = usageOf(0, 0)): Promise<void> => {
    const { code } = error;
    const isLost = code === "timeout" || code === "truncated" || (code === "connection_lost" && isAccepted);
    const progress = { usage, generatedChars: 0, firstTokenAt: undefined };
    const call = isLost || code === "aborted" ? estimate(progress, error) : report(usage, false);
    await Promise.allSettled([(async () => options.onFailure?.(error, call))()]);
  };

  let response: CheckedResponse;
  try {
    const answered = await upstream.call(request, { signal });
    isAccepted = answered.status < 300;
    response = await check(upstream.api, request, answered, signal);
  } catch (thrown) {
    await failEarly(signal?.aborted ? abortedError(signal) : toBridgeError(thrown));
    throw thrown;
  }
  const { body } = response;
  const read = (native: JsonObject): Reply => DIALECTS[upstream.api].read(native);
  const onDelta = (delta: Delta): void => {
    const result: unknown = options.onDelta?.(delta, request);
    if (result instanceof Promise) notify(() => result, delta);
  };
  if (body instanceof CheckedStream) {
    body.watch({
      holdsCalls: options.holdsCalls,
      onDelta: options.onDelta && onDelta,
      onReply: (native, progress) => succeed(read(native), progress),
      onFailure: (error, progress) => options.onFailure?.(error, estimate(progress, error)),
    });
  } else if (body.outcome instanceof BridgeError) {
    await failEarly(body.outcome);
  } else {
    const reply = read(body.outcome);
    const { text, reasoning, toolCalls, usage } = reply;
    try {
      if (reasoning) onDelta({ type: "reasoning", text: reasoning });
      if (text) onDelta({ type: "text", text });
    } catch (thrown) {
      await failEarly(toBridgeError(thrown), usage);
      throw thrown;
    }
    const generatedChars = toolCalls.reduce((sum, call) => sum + call.arguments.length, text.length + reasoning.length);
    await succeed(reply, {
      usage,
      cost: readCost(reply.native.usage),
      generatedChars,
      firstTokenAt: performance.now(),
    });
  }
  return response;
}
