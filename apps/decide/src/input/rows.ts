import { createReadStream, fstatSync, openSync } from "node:fs";
import { extname } from "node:path";
import type { Readable } from "node:stream";
import { describeError, UsageError } from "@fairlead/cli-kit";
import type { Flags } from "../flags.ts";
import { csvEntries } from "./csv.ts";
import { columnsOf, type Entry } from "./entry.ts";
import { jsonlEntries } from "./jsonl.ts";
import { type Line, readLines } from "./lines.ts";

/** `row` counts from 1, without blank lines, titles and the header. */
export type Row = Entry & { row: number };

type InputFlags = Pick<Flags, "input" | "format" | "field" | "keep" | "encoding">;

const FORMAT_BY_EXTENSION: Record<string, Flags["format"]> = {
  ".jsonl": "jsonl",
  ".ndjson": "jsonl",
  ".csv": "csv",
  ".tsv": "csv",
};

/** Fails at once for a file or an encoding that is not there. */
export function openInput({ input, encoding }: InputFlags): Readable {
  try {
    new TextDecoder(encoding);
  } catch {
    throw new UsageError(`--encoding "${encoding}" is unknown: use a name such as utf-8 or windows-1252`);
  }
  if (input === undefined && process.stdin.isTTY)
    throw new UsageError("No rows are given: use --input FILE, or pipe them in");
  if (input === undefined || input === "-") return process.stdin;
  try {
    const fd = openSync(input, "r");
    if (fstatSync(fd).isDirectory()) throw new Error("it is a folder");
    return createReadStream(input, { fd });
  } catch (cause) {
    throw new UsageError(`--input ${input} cannot be read: ${describeError(cause)}`, { cause });
  }
}

export async function* readRows(source: AsyncIterable<Buffer>, flags: InputFlags): AsyncGenerator<Row> {
  const { input = "-" } = flags;
  const columns = columnsOf(flags);
  const name = input === "-" ? "stdin" : input;
  const rest = readLines(source, name, flags.encoding);
  let first = await rest.next();
  while (!first.done && !first.value.text.trim()) first = await rest.next();
  if (first.done) return;

  const start = first.value.text.trim();
  const format =
    flags.format ?? FORMAT_BY_EXTENSION[extname(name).toLowerCase()] ?? (/^[{[]/.test(start) ? "jsonl" : "csv");
  if (format === "jsonl" && /^(\[|\{$)/.test(start)) {
    const fix = "put each object on a line of its own, as `jq -c` does";
    throw new UsageError(`${name}, line ${first.value.number}: this is JSON, not JSON Lines; ${fix}`);
  }
  const lines = prepend(first.value, rest);
  let row = 0;
  for await (const entry of format === "jsonl" ? jsonlEntries(lines, columns) : csvEntries(lines, columns, name)) {
    yield { ...entry, row: ++row };
  }
}

async function* prepend(first: Line, rest: AsyncGenerator<Line>): AsyncGenerator<Line> {
  yield first;
  yield* rest;
}
