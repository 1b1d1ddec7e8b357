import type { Agrees } from "@fairlead/internals";
import { z } from "zod";

/** Suites of earlier releases lack these. */
const effortShape = {
  cost: z.number().nullable().optional(),
  durationMs: z.number().optional(),
};

const trialSchema = z.object({
  runId: z.string().optional(),
  score: z.number().nullable(),
  modelLabelled: z.boolean(),
  note: z.string(),
  ...effortShape,
});

export type Trial = {
  runId?: string | undefined;
  /** Null if the run or a grader failed; `note` then says how. */
  score: number | null;
  modelLabelled: boolean;
  /** The criteria that fell short. */
  note: string;
  /** In dollars, with the judge's part. Null if a price is unknown. */
  cost?: number | null | undefined;
  durationMs?: number | undefined;
};

const caseResultSchema = z.object({
  name: z.string(),
  hash: z.string(),
  ...trialSchema.shape,
  trials: z.array(trialSchema).optional(),
});

/** Of several trials, the score is the mean, cost and time are sums, and the run and the note are the worst one's. */
export type CaseResult = Trial & {
  name: string;
  /** A digest of the case. Results are comparable only where it is the same. */
  hash: string;
  /** Only if the case was run more than once. */
  trials?: Trial[] | undefined;
};

export const suiteSchema = z.object({
  id: z.string(),
  machine: z.string(),
  version: z.string(),
  model: z.string(),
  time: z.iso.datetime(),
  results: z.array(caseResultSchema),
  score: z.number().nullable(),
  ...effortShape,
});

export type Suite = {
  id: string;
  machine: string;
  version: string;
  model: string;
  time: string;
  /** In the order of the cases. */
  results: CaseResult[];
  /** The mean. Null if any case has no score. */
  score: number | null;
  /** Of all cases. Null if a price is unknown. */
  cost?: number | null | undefined;
  /** From the suite's start to its end. */
  durationMs?: number | undefined;
};
true satisfies Agrees<Suite, z.infer<typeof suiteSchema>>;
