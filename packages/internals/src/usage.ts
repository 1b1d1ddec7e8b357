const COUNTS = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] as const;

type Usage = Record<(typeof COUNTS)[number], number> & { cost?: number };

export function noUsage(): Usage {
  return { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
}

/** The total has no cost until something that has one is added. */
export function addUsage(total: Usage, usage: Usage): void {
  for (const count of COUNTS) total[count] += usage[count];
  if (usage.cost !== undefined) total.cost = (total.cost ?? 0) + usage.cost;
}
