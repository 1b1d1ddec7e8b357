import { weightedMean } from "../grading/grade-run.ts";
import { contentHash } from "../text.ts";
import type { NamedCase } from "./cases.ts";
import type { CaseResult, Trial } from "./suite.ts";

/** A case's result, from one or more trials. */
export function caseResult({ name, ...content }: NamedCase, trials: Trial[]): CaseResult {
  const worst = trials.reduce((lowest, trial) => ((trial.score ?? -1) < (lowest.score ?? -1) ? trial : lowest));
  const result = { name, hash: contentHash(content), ...worst };
  if (trials.length === 1) return result;
  return {
    ...result,
    score: weightedMean(trials),
    modelLabelled: trials.some(({ modelLabelled }) => modelLabelled),
    cost: totalCost(trials),
    durationMs: trials.reduce((sum, { durationMs = 0 }) => sum + durationMs, 0),
    trials,
  };
}

/** Null if any part's is unknown. Rounded, to drop the noise of adding fractions. */
export function totalCost(parts: readonly { cost?: number | null }[]): number | null {
  let sum = 0;
  for (const { cost = 0 } of parts) {
    if (cost === null) return null;
    sum += cost;
  }
  return Number(sum.toPrecision(12));
}
