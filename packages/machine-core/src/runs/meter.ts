import { addUsage, noUsage } from "@fairlead/internals";
import { type CallReport, observe, type Price, type Upstream } from "@fairlead/llm-sse-bridge";
import type { Spend } from "./run.ts";
import { spendOf } from "./spend.ts";

export interface Meter {
  upstream: Upstream;
  /** What was spent since the last time, on failed attempts and summaries too. */
  take(): Spend;
}

export function meter(upstream: Upstream, { price }: { price?: Price } = {}): Meter {
  let total = noUsage();
  const add = ({ usage, cost }: CallReport): void => addUsage(total, { ...usage, cost });
  return {
    upstream: observe(upstream, { price, onReply: add, onFailure: (_error, report) => add(report) }),
    take() {
      const taken = spendOf(total, price);
      total = noUsage();
      return taken;
    },
  };
}
