import { type CallReport, observe, type Price, type Upstream, type Usage } from "@fairlead/llm-sse-bridge";
import type { Spend } from "./run.ts";

export interface Meter {
  upstream: Upstream;
  /** What was spent since the last time, on failed attempts and summaries too. */
  take(): Spend;
}

export function meter(upstream: Upstream, { price }: { price?: Price } = {}): Meter {
  let usage = noUsage();
  // Call by call, since a rate may depend on a call's size.
  let cost = 0;
  const add = (report: CallReport): void => {
    cost += report.cost ?? 0;
    for (const key of Object.keys(usage) as (keyof Usage)[]) usage[key] += report.usage[key];
  };
  return {
    upstream: observe(upstream, { price, onReply: add, onFailure: (_error, report) => add(report) }),
    take() {
      // Rounded, to drop the noise of adding fractions.
      const taken = { usage, cost: price ? Number(cost.toPrecision(12)) : null };
      usage = noUsage();
      cost = 0;
      return taken;
    },
  };
}

export function noUsage(): Usage {
  return { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, totalTokens: 0 };
}

/** At the base rates, for a total whose calls are not known one by one. */
export function priced(usage: Usage, price: Price | undefined): Spend {
  if (!price) return { usage, cost: null };
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  const cached = usage.cacheReadTokens * cacheRead + usage.cacheWriteTokens * cacheWrite;
  return { usage, cost: (usage.inputTokens * input + usage.outputTokens * output + cached) / 1e6 };
}
