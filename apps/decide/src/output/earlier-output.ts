import { closeSync, createReadStream, openSync, readSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { jsonLine, UsageError } from "@fairlead/cli-kit";
import { attempt } from "@fairlead/internals";
import { CsvError, parse } from "csv-parse";
import { z } from "zod";
import { asText } from "../input/entry.ts";
import { DELIMITERS, type Dialect } from "./choose-format.ts";
import { CSV_START, fromCell, PROPERTY_PREFIX, propertyOf } from "./csv.ts";
import type { Answered } from "./journal.ts";

/** A record holds an answer up to twice, and the columns that were kept. Each of those may have 16 MiB. */
const MAX_RECORD_BYTES = 128 * 2 ** 20;
const LINE_START = '{"row":';
const NEWLINE = 0x0a;
const QUOTE = 0x22;

const writtenShape = z.object({ row: z.int(), fingerprint: z.string(), content: z.string().optional() });

/** Gets each answered row, and for CSV the names of the file's columns. */
type OnAnswer = (answered: Answered, columns?: readonly string[]) => void;

export function refusal(path: string, problem: string): UsageError {
  return new UsageError(`${path} ${problem}: give another --out, or delete it`);
}

/** How the file is written, whatever its name says. Undefined if it was cut off before that shows. */
export function dialectOf(path: string): Dialect | undefined {
  const bytes = Buffer.alloc(64);
  const fd = openSync(path, "r");
  const start = bytes.subarray(0, readSync(fd, bytes));
  closeSync(fd);
  if (Buffer.from(CSV_START).subarray(0, start.length).equals(start)) return undefined;
  const text = start.toString();
  const delimiter = Object.values(DELIMITERS).find((each) => text.startsWith(CSV_START + each));
  if (delimiter) return { format: "csv", delimiter };
  if (/^\s*(\{|$)/.test(text)) return { format: "jsonl" };
  throw refusal(path, "is not the output of this command, or a spreadsheet has saved it again");
}

/** Reads the answers back. A kill can cut the last record short, and no other. */
export function readAnswers(path: string, { delimiter }: Dialect, onAnswer: OnAnswer): Promise<void> {
  return delimiter === undefined ? readJsonLines(path, onAnswer) : readCsv(path, delimiter, onAnswer);
}

async function readJsonLines(path: string, onAnswer: OnAnswer): Promise<void> {
  let number = 0;
  let isTorn = false;
  for await (const record of recordsOf(path)) {
    const text = record.toString().trimEnd();
    number++;
    if (!text) continue;
    const value = parseJson(text);
    const written = writtenShape.safeParse(value).data;
    const mayBeTorn = value === undefined && (text.startsWith(LINE_START) || LINE_START.startsWith(text));
    if (isTorn || !(written || mayBeTorn)) throw foreign(path, number);
    isTorn = mayBeTorn;
    if (written?.content !== undefined) onAnswer({ row: written.row, fingerprint: written.fingerprint, line: text });
  }
}

/** Splits at each newline that lies outside a pair of `quote`s. It gives bytes, since a kill can cut a character in two. */
async function* recordsOf(path: string, quote?: number): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  let isQuoted = false;
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const piece = chunk.subarray(start, chunk.indexOf(NEWLINE, start) + 1 || chunk.length);
      start += piece.length;
      pieces.push(piece);
      bytes += piece.length;
      if (bytes > MAX_RECORD_BYTES) throw tooLong(path);
      if (quote) for (let at = piece.indexOf(quote); at !== -1; at = piece.indexOf(quote, at + 1)) isQuoted = !isQuoted;
      if (isQuoted || piece.at(-1) !== NEWLINE) continue;
      yield Buffer.concat(pieces);
      [pieces, bytes] = [[], 0];
    }
  }
  yield Buffer.concat(pieces);
}

async function readCsv(path: string, delimiter: string, onAnswer: OnAnswer): Promise<void> {
  let columns: string[] | undefined;
  let isTorn = false;
  function take(record: string[], line: number): void {
    const cells = record.map(fromCell);
    if (!columns) return void (columns = cells);
    if (isTorn || cells.length > columns.length || columns.at(-1) !== "fingerprint") throw foreign(path, line);
    const byName = new Map(columns.map((name, at) => [name, cells[at] ?? ""]));
    isTorn = !byName.get("fingerprint");
    if (isTorn || byName.get("error")) return;
    const answered = answerIn(byName);
    if (!answered) throw refusal(path, `has been edited (line ${line})`);
    onAnswer(answered, columns);
  }
  const parser = parse({
    delimiter,
    bom: true,
    // A kill can fall between the two characters that end a record.
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    skip_empty_lines: true,
    on_record(record: string[], { lines }) {
      take(record, lines);
      return null;
    },
  });
  try {
    await pipeline(recordsOf(path, QUOTE), parser.resume());
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code !== "CSV_QUOTE_NOT_CLOSED" || isTorn) throw foreign(path, parser.info.lines);
  }
}

/** Undefined if the cells do not agree, since writing the record again would then undo someone's edit. */
function answerIn(cells: ReadonlyMap<string, string>): Answered | undefined {
  const json = cells.get("value");
  const value = json === undefined ? undefined : parseJson(json);
  if (json !== undefined && value === undefined) return undefined;
  for (const [name, cell] of cells) {
    if (!name.startsWith(PROPERTY_PREFIX)) continue;
    if (cell !== asText(propertyOf(value, name.slice(PROPERTY_PREFIX.length))).toWellFormed()) return undefined;
  }
  const content = json ?? cells.get("content");
  const written = writtenShape.safeParse({ row: Number(cells.get("row")), fingerprint: cells.get("fingerprint") }).data;
  if (!written || content === undefined) return undefined;
  return { ...written, line: jsonLine({ content, value, cache: cells.get("cache") }) };
}

function foreign(path: string, line: number): UsageError {
  return refusal(path, `is not the output of this command (line ${line})`);
}

function tooLong(path: string): UsageError {
  return refusal(path, `is not the output of this command (a record is over ${MAX_RECORD_BYTES / 2 ** 20} MiB)`);
}

function parseJson(text: string): unknown {
  return attempt((): unknown => JSON.parse(text));
}
