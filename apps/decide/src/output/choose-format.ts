import { extname } from "node:path";
import { jsonLine, UsageError } from "@fairlead/cli-kit";
import type { Flags } from "../flags.ts";
import { columnsOf } from "../input/entry.ts";
import type { Task } from "../task.ts";
import { csvFormat } from "./csv.ts";
import type { Format } from "./record.ts";

/** How a file is written. */
export interface Dialect {
  format: "jsonl" | "csv";
  delimiter?: string;
}

export const DELIMITERS = { comma: ",", semicolon: ";", tab: "\t" } as const;

/** The flags come first, then the way in which the file is written already, and then its name. */
export function chooseFormat(flags: Flags, { outputSchema }: Task, present?: Dialect): Format {
  const { out, outFormat, outDelimiter } = flags;
  const extension = extname(out ?? "").toLowerCase();
  const isNamedCsv = extension === ".csv" || extension === ".tsv";
  if (outDelimiter && outFormat === "jsonl") throw new UsageError("--out-delimiter is for CSV: leave it out");
  const format = outFormat ?? (outDelimiter ? "csv" : (present?.format ?? (isNamedCsv ? "csv" : "jsonl")));
  if (format === "jsonl") return { header: "", render: jsonLine };
  const delimiter = outDelimiter
    ? DELIMITERS[outDelimiter]
    : (present?.delimiter ?? (extension === ".tsv" ? "\t" : ","));
  return csvFormat({ delimiter, kept: columnsOf(flags).kept, outputSchema, hasFingerprints: out !== undefined });
}
