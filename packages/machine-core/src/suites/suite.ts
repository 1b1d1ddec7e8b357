import { z } from "zod";

const caseResultSchema = z.object({
  name: z.string(),
  /** A digest of the case. Results are comparable only where it is the same. */
  hash: z.string(),
  runId: z.string().optional(),
  /** Null if the run or a grader failed; `note` then says how. */
  score: z.number().nullable(),
  modelLabelled: z.boolean(),
  /** The criteria that fell short. */
  note: z.string(),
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
});
export type Suite = z.infer<typeof suiteSchema>;
