import { promptTokens, withTotal } from "@fairlead/internals";
import { type JsonObject, parseObject } from "./json.ts";

/** The four counts do not overlap: `inputTokens` leaves out what was read from or written to the cache. */
export interface Usage {
  inputTokens: number;
  /** Includes reasoning. */
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  totalTokens: number;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them: JSON text, or free text for a custom tool. */
  arguments: string;
  /**
   * False if the arguments were cut off or are not a JSON object. Never run such a call. Not every client checks the
   * stop reason: pi 1.10 does, and pi 0.80.3 does not.
   */
  valid: boolean;
}

export type StopReason = "stop" | "tool_calls" | "length" | "refusal" | "other";

/** What a reply says, in the same terms for every API. Of several choices, the first. */
export interface Reply {
  /** On Responses, it leaves out the model's commentary if there is a final answer too. */
  text: string;
  reasoning: string;
  /** The calls that the client is to run, without those that the provider ran itself. */
  toolCalls: ToolCall[];
  stopReason: StopReason;
  /** All zero if the provider gave none. */
  usage: Usage;
  /** The API's own reply, as a call without streaming gives it. */
  native: JsonObject;
}

export interface Delta {
  type: "text" | "reasoning";
  text: string;
}

/** In any one currency, per million tokens. */
export interface Price {
  input: number;
  output: number;
  /** Default: `input`. */
  cacheRead?: number;
  /** Default: `input`. */
  cacheWrite?: number;
  /** A call whose input, cached tokens included, is above a tier's size is charged wholly at the highest such tier. */
  tiers?: readonly (Omit<Price, "tiers"> & { inputTokensAbove: number })[];
}

export function usageOf(input: number, output: number, cacheRead = 0, cacheWrite = 0): Usage {
  return withTotal({
    inputTokens: input,
    outputTokens: output,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
  });
}

/**
 * What `usage` costs, in the currency of `price`. It takes a reply's usage or a session's. The tier is chosen as for
 * one call, so with `tiers`, price each call and add the costs.
 */
export function costOf(
  usage: Omit<Usage, "totalTokens"> & { totalTokens?: number; cost?: number },
  price: Price,
): number {
  const { input, output, cacheRead = input, cacheWrite = input } = ratesFor(usage, price);
  const cached = usage.cacheReadTokens * cacheRead + usage.cacheWriteTokens * cacheWrite;
  return (usage.inputTokens * input + usage.outputTokens * output + cached) / 1e6;
}

export function overchargesCacheReads(usage: Usage, price: Price): boolean {
  if (usage.cacheReadTokens === 0) return false;
  const { input, cacheRead } = ratesFor(usage, price);
  return input > 0 && cacheRead === undefined;
}

function ratesFor(usage: Omit<Usage, "totalTokens">, price: Price): Price {
  const tiers = price.tiers?.toSorted((a, b) => b.inputTokensAbove - a.inputTokensAbove);
  return tiers?.find(({ inputTokensAbove }) => promptTokens(usage) > inputTokensAbove) ?? price;
}

export function areWholeArguments(text: string): boolean {
  return parseObject(text) !== undefined;
}

/**
 * Whether a call may be broken because the reply was cut, whatever the provider says. Clients run what they can salvage of
 * any other. One that is whole but for a lone backslash or a raw control character has nothing missing.
 */
export function seemsCutOff({ valid, arguments: text }: ToolCall): boolean {
  return !valid && (areWholeArguments(text) || !areWholeArguments(text.replace(/\\[^]|\p{Cc}/gu, " ")));
}
