import { promptTokens } from "@fairlead/internals/usage";
import type { SessionUsage } from "@fairlead/live-session/host";

const counts = new Intl.NumberFormat("en");

export function count(value: number, noun?: string): string {
  return counts.format(value) + (noun === undefined ? "" : ` ${noun}${value === 1 ? "" : "s"}`);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export function dollars(cost: number): string {
  return `$${cost.toFixed(4)}`;
}

export function describeUsage(usage: SessionUsage): string {
  const cached = usage.cacheReadTokens > 0 ? ` (${count(usage.cacheReadTokens)} cached)` : "";
  const cost = usage.cost === undefined ? "" : ` · ${dollars(usage.cost)}`;
  const doubt = usage.isEstimated ? " · partly estimated" : "";
  return `${count(promptTokens(usage))} in${cached} · ${count(usage.outputTokens)} out${cost}${doubt}`;
}
