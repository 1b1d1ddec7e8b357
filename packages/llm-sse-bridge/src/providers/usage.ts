// Reads each API's usage object. Providers differ in what they leave out or set to null, so such a count is zero.
import { isRawNumber } from "@fairlead/internals";
import { asCount, asObject, asObjects } from "../json.ts";
import { type Usage, usageOf } from "../reply.ts";

export function readAnthropicUsage(reported: unknown): Usage {
  const usage = asObject(reported);
  const iterations = asObjects(usage.iterations);
  // The totals leave out what a compaction used.
  const parts = [usage, ...iterations.filter(({ type }) => type === "compaction")];
  const sum = (field: string): number => parts.reduce((total, part) => total + count(part[field]), 0);
  return usageOf(
    sum("input_tokens"),
    sum("output_tokens"),
    sum("cache_read_input_tokens"),
    sum("cache_creation_input_tokens"),
  );
}

export function readChatUsage(reported: unknown): Usage {
  const usage = asObject(reported);
  const details = asObject(usage.prompt_tokens_details);
  return openAiUsage({
    prompt: usage.prompt_tokens,
    // xAI and Gemini count reasoning in the total, but not in completion_tokens.
    output: Math.max(count(usage.completion_tokens), count(usage.total_tokens) - count(usage.prompt_tokens)),
    cacheRead: details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
    cacheWrite: details.cache_write_tokens ?? usage.cache_creation_input_tokens,
  });
}

export function readResponsesUsage(reported: unknown): Usage {
  const usage = asObject(reported);
  const details = asObject(usage.input_tokens_details);
  return openAiUsage({
    prompt: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: details.cached_tokens,
    cacheWrite: details.cache_write_tokens,
  });
}

/**
 * Some servers, such as llama.cpp, call a reply finished when the limit stopped it. A count above the limit shows
 * that the limit did not apply: the server ignores it, or leaves reasoning out of it.
 */
export function stoppedAtLimit(outputTokens: number, outputLimit: number): boolean {
  return outputLimit > 0 && outputTokens === outputLimit;
}

const TICKS_PER_DOLLAR = 1e10;

/** What the provider says that a call cost, in dollars: as OpenRouter, Perplexity, DeepInfra or xAI put it. */
export function readCost(reported: unknown): number | undefined {
  const usage = asObject(reported);
  const ticks = usage.cost_in_usd_ticks;
  const charged = [
    usage.cost,
    asObject(usage.cost).total_cost,
    usage.estimated_cost,
    typeof ticks === "number" && ticks / TICKS_PER_DOLLAR,
  ]
    .map(rounded)
    .find((cost): cost is number => typeof cost === "number" && Number.isFinite(cost) && cost >= 0);
  if (charged === undefined) return undefined;
  // With the user's own key for the provider behind it, OpenRouter's `cost` is only its fee.
  return charged + (usage.is_byok === true ? count(asObject(usage.cost_details).upstream_inference_cost) : 0);
}

/** OpenAI's prompt count includes the cached tokens. */
function openAiUsage(given: Record<"prompt" | "output" | "cacheRead" | "cacheWrite", unknown>): Usage {
  const cacheReadTokens = count(given.cacheRead);
  const cacheWriteTokens = count(given.cacheWrite);
  const inputTokens = Math.max(0, count(given.prompt) - cacheReadTokens - cacheWriteTokens);
  return usageOf(inputTokens, count(given.output), cacheReadTokens, cacheWriteTokens);
}

/** A cost may be written with more digits than anyone needs. */
function rounded(value: unknown): unknown {
  return isRawNumber(value) ? Number(value.rawJSON) : value;
}

function count(given: unknown): number {
  return asCount(rounded(given));
}
