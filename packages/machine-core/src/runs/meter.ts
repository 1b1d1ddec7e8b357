import { observe, type Price, type Upstream, type Usage } from "@fairlead/llm-sse-bridge";
import type { Spend } from "./run.ts";

export interface Meter {
  upstream: Upstream;
  /** What was spent since the last time, on failed attempts and summaries too. */
  take(): Spend;
}

export function meter(upstream: Upstream, { price }: { price?: Price } = {}): Meter {
  let usage = noUsage();
  const add = (report: { usage: Usage }): void => {
    for (const key of Object.keys(usage) as (keyof Usage)[]) usage[key] += report.usage[key];
  };
  return {
    upstream: observe(upstream, { onReply: add, onFailure: (_error, report) => add(report) }),
    take() {
      const taken = usage;
      usage = noUsage();
      return priced(taken, price);
    },
  };
}

export function noUsage(): Usage {
  return { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, totalTokens: 0 };
}

export function priced(usage: Usage, price: Price | undefined): Spend {
  if (!price) return { usage, cost: null };
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  const cached = usage.cacheReadTokens * cacheRead + usage.cacheWriteTokens * cacheWrite;
  return { usage, cost: (usage.inputTokens * input + usage.outputTokens * output + cached) / 1e6 };
}
