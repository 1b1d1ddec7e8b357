import type { Agrees } from "@fairlead/internals";
import { z } from "zod";
import { clip } from "../text.ts";
import { type Feedback, feedbackSchema, type FinishedRun, finishedRunSchema, type Scorecard } from "./run.ts";

const EXCERPT_CHARS = 120;

export const summarySchema = finishedRunSchema
  .pick({ id: true, machine: true, version: true, session: true, model: true, stopReason: true, startedAt: true })
  .extend({
    excerpt: z.string(),
    score: z.number().nullable(),
    modelLabelled: z.boolean(),
    feedback: feedbackSchema.shape.kind.nullable(),
    tokens: z.number(),
    cost: z.number(),
    unpricedTokens: z.number(),
    judgeCost: z.number(),
  });

export type RunSummary = Pick<
  FinishedRun,
  "id" | "machine" | "version" | "session" | "model" | "stopReason" | "startedAt"
> & {
  /** The input, shortened. */
  excerpt: string;
  score: number | null;
  modelLabelled: boolean;
  /** The latest kind. */
  feedback: Feedback["kind"] | null;
  /** `tokens`, `cost` and `unpricedTokens` include every grading by a judge. */
  tokens: number;
  cost: number;
  unpricedTokens: number;
  /** The judges' part of `cost`. */
  judgeCost: number;
};
true satisfies Agrees<RunSummary, z.infer<typeof summarySchema>>;

/** Filters use no index, so one that few runs match reads every summary. */
export interface RunFilter {
  machine?: string;
  /** A version, or its start. */
  version?: string;
  session?: string;
  stopReason?: FinishedRun["stopReason"];
  /** The latest feedback. */
  feedback?: Feedback["kind"] | "none";
  /** A run with no score is left out if either bound is given. */
  minScore?: number;
  maxScore?: number;
}

export function summarise(run: FinishedRun): RunSummary {
  const { usage, cost } = run;
  // The schema keeps only its own fields of the run.
  return summarySchema.parse({
    ...run,
    excerpt: clip(run.input, EXCERPT_CHARS),
    score: null,
    modelLabelled: false,
    feedback: null,
    tokens: usage.totalTokens,
    cost: cost ?? 0,
    unpricedTokens: cost === null ? usage.totalTokens : 0,
    judgeCost: 0,
  });
}

export function withScorecard(summary: RunSummary, { total, criteria, judge }: Scorecard): RunSummary {
  const tokens = judge?.usage.totalTokens ?? 0;
  return {
    ...summary,
    score: total,
    modelLabelled: criteria.some(({ modelLabelled }) => modelLabelled),
    tokens: summary.tokens + tokens,
    cost: summary.cost + (judge?.cost ?? 0),
    unpricedTokens: summary.unpricedTokens + (judge?.cost === null ? tokens : 0),
    judgeCost: summary.judgeCost + (judge?.cost ?? 0),
  };
}

export function matches(summary: RunSummary, filter: RunFilter): boolean {
  const { minScore, maxScore } = filter;
  const is = (wanted: string | undefined, actual: string): boolean => wanted === undefined || wanted === actual;
  return (
    is(filter.machine, summary.machine) &&
    is(filter.session, summary.session) &&
    is(filter.stopReason, summary.stopReason) &&
    is(filter.feedback, summary.feedback ?? "none") &&
    summary.version.startsWith(filter.version ?? "") &&
    (minScore === undefined || (summary.score !== null && summary.score >= minScore)) &&
    (maxScore === undefined || (summary.score !== null && summary.score <= maxScore))
  );
}
