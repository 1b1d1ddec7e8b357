import type { BatchResult } from "@fairlead/primed-pool";
import { z } from "zod";
import type { Row } from "../input/rows.ts";

/** Fields that a user has added to a line are kept with its answer. */
export const answerShape = z.looseObject({
  content: z.string(),
  value: z.unknown().optional(),
  cache: z.string().optional(),
});
export type Answer = z.output<typeof answerShape>;

export type Result = BatchResult<Row & { earlier?: Answer }, unknown>;

interface Failure {
  reason: string;
  message: string;
  line: number;
  answer?: string;
}

/** What is written for a row, in either format. */
export interface OutputRecord extends Partial<Answer> {
  row: number;
  id: unknown;
  fields: Row["fields"];
  error: Failure | undefined;
  fingerprint: string | undefined;
}

/** A way to write records. */
export interface Format {
  /** What stands before the first record. */
  header: string;
  /** Their names, if the format has columns. */
  columns?: string[];
  render(record: OutputRecord): string;
}

/** Why the row failed, if it did. */
export function failureOf({ item, error }: Result): Failure | undefined {
  if (item.problem) return { reason: "invalid_row", message: item.problem, line: item.line };
  return error && { reason: error.reason, message: error.message, line: item.line, answer: error.content };
}

/** `id` and the kept fields come from the current input, even if the answer is from an earlier run. */
export function recordOf(result: Result, fingerprint?: string): OutputRecord {
  const { item, decision } = result;
  const copied = { row: item.row, id: item.id, fields: item.fields };
  const answer = decision ? { content: decision.content, value: decision.value, cache: decision.cache } : item.earlier;
  // The first `copied` puts its keys first, and the second replaces their earlier values.
  return { ...copied, ...answer, ...copied, error: failureOf(result), fingerprint };
}
