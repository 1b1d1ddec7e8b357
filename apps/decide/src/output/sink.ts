import { once } from "node:events";
import { jsonLine } from "@fairlead/cli-kit";
import type { BatchResult } from "@fairlead/primed-pool";
import type { Row } from "../input/rows.ts";

export type Result = BatchResult<Row & { earlier?: string }, unknown>;

/** Where results go. */
export interface Sink {
  /** The line that an earlier run wrote for this row, if it was answered. */
  recall(row: Row): string | undefined;
  /** Called as a row ends, maybe ahead of its turn. */
  keep(result: Result): void;
  /** Called in input order. */
  write(result: Result): void | Promise<void>;
  /** Called once every row is written. */
  finish(rows: number): void;
  close(): void;
}

/** Why the row failed, if it did. */
export function failureOf({
  item,
  error,
}: Result): { reason: string; message: string; line: number; answer?: string } | undefined {
  if (item.problem) return { reason: "invalid_row", message: item.problem, line: item.line };
  return error && { reason: error.reason, message: error.message, line: item.line, answer: error.content };
}

export function resultLine(result: Result, fingerprint?: string): string {
  const { item, decision } = result;
  const answer = decision && { content: decision.content, value: decision.value, cache: decision.cache };
  return item.earlier ?? jsonLine({ row: item.row, id: item.id, ...answer, error: failureOf(result), fingerprint });
}

export function stdoutSink(signal: AbortSignal): Sink {
  return {
    recall: () => undefined,
    keep() {},
    async write(result) {
      if (!process.stdout.write(resultLine(result))) await once(process.stdout, "drain", { signal });
    },
    finish() {},
    close() {},
  };
}
