import { z } from "zod";

/** Suites of earlier releases lack these. */
const effortShape = {
  /** In dollars, with the judge's part. Null if a price is unknown. */
  cost: z.number().nullable().optional(),
  durationMs: z.number().optional(),
};

const trialSchema = z.object({
  runId: z.string().optional(),
  /** Null if the run or a grader failed; `note` then says how. */
  score: z.number().nullable(),
  modelLabelled: z.boolean(),
  /** The criteria that fell short. */
  note: z.string(),
  ...effortShape,
});
export type Trial = z.infer<typeof trialSchema>;

/** Of several trials, the score is the mean, cost and time are sums, and the run and the note are the worst one's. */
const caseResultSchema = z.object({
  name: z.string(),
  /** A digest of the case. Results are comparable only where it is the same. */
  hash: z.string(),
  ...trialSchema.shape,
  /** Only if the case was run more than once. */
  trials: z.array(trialSchema).optional(),
});
export type CaseResult = z.infer<typeof caseResultSchema>;

export const suiteSchema = z.object({
  id: z.string(),
  machine: z.string(),
  version: z.string(),
  model: z.string(),
  time: z.iso.datetime(),
  /** In the order of the cases. */
  results: z.array(caseResultSchema),
  /** The mean. Null if any case has no score. */
  score: z.number().nullable(),
  /** The cost of all cases, and the time from the suite's start to its end. */
  ...effortShape,
});
export type Suite = z.infer<typeof suiteSchema>;
