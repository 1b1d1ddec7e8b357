// What a listing shows of a session. It is stored as the log's cursor, in the same commit as the records that it sums up.
import { z } from "zod";
import { JOURNAL_FORMAT, reasonSchema, usageSchema } from "./records.ts";
import type { SessionState } from "./state.ts";

export const summarySchema = z.object({
  format: z.int(),
  status: z.enum(["running", "idle"]),
  model: z.string().optional(),
  usage: usageSchema,
  firstMessage: z.string().optional(),
  lastReason: reasonSchema.optional(),
});
export type Summary = z.infer<typeof summarySchema>;

export function summarise({ isRunning, opened, usage, firstMessage, lastResult }: SessionState): Summary {
  const status = isRunning ? "running" : "idle";
  return { format: JOURNAL_FORMAT, status, model: opened?.model, usage, firstMessage, lastReason: lastResult?.reason };
}
