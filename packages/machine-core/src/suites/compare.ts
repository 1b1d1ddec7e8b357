import { weightedMean } from "../grading/grade-run.ts";
import type { Suite } from "./suite.ts";

export interface Comparison {
  /** The unchanged cases that both suites scored. */
  cases: { name: string; before: number; after: number }[];
  /** The means over those cases. */
  before: number;
  after: number;
}

/** Undefined if the two have no scored case in common. */
export function compareSuites(baseline: Suite, current: Suite): Comparison | undefined {
  const earlier = new Map(baseline.results.map(({ hash, score }) => [hash, score]));
  const cases = current.results.flatMap(({ name, hash, score: after }) => {
    const before = earlier.get(hash) ?? null;
    return before === null || after === null ? [] : [{ name, before, after }];
  });
  const before = weightedMean(cases.map((each) => ({ score: each.before })));
  const after = weightedMean(cases.map((each) => ({ score: each.after })));
  return before === null || after === null ? undefined : { cases, before, after };
}
