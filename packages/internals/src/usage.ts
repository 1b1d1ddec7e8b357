const COUNTS = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] as const;

/**
 * What model calls used. The four counts do not overlap. Packages compute with this shape, and declare their public
 * ones themselves, since this package's types cannot be published.
 */
export type Usage = Record<(typeof COUNTS)[number], number> & { cost?: number; isEstimated?: true };

export function noUsage(): Usage {
  return { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
}

/** The total has no cost until something that has one is added. */
export function addUsage(total: Usage, usage: Usage): void {
  for (const count of COUNTS) total[count] += usage[count];
  if (usage.isEstimated) total.isEstimated = true;
  if (usage.cost !== undefined) total.cost = (total.cost ?? 0) + usage.cost;
}

/** What must be added to `earlier` to give `later`. */
export function usageSince(earlier: Usage, later: Usage): Usage {
  const added = { ...later };
  for (const count of COUNTS) added[count] -= earlier[count];
  if (added.cost !== undefined) added.cost -= earlier.cost ?? 0;
  return added;
}

/** All input, cached or not. */
export function promptTokens(usage: Usage): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
}

/** The counts and their sum, as replies and runs report them. */
export function withTotal(usage: Usage): Omit<Usage, "cost" | "isEstimated"> & { totalTokens: number } {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
  const totalTokens = promptTokens(usage) + outputTokens;
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, totalTokens };
}
