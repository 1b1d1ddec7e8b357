import { UsageError } from "@fairlead/cli-kit";
import { type Options, parse } from "csv-parse";
import { parse as parseText } from "csv-parse/sync";
import { type Entry, findName, withInput } from "./entry.ts";
import { type Line, MAX_ROW_LENGTH } from "./lines.ts";

interface Header {
  names: string[];
  inputAt: number;
  idAt: number | undefined;
  dialect: Options;
}

const DELIMITERS = [",", ";", "\t", "|"];
/** For a file of one column, whose commas are text: a spreadsheet that separates with semicolons does not quote them. */
const NO_DELIMITER = "\0\uffff";
const MAX_TITLE_LINES = 50;

export async function* csvEntries(lines: AsyncGenerator<Line>, field: string, name: string): AsyncGenerator<Entry> {
  const { header, line: headerLine } = await findHeader(lines, field, name);
  const ready: Entry[] = [];
  let line = headerLine + 1;
  const parser = parse({ ...header.dialect, raw: true, max_record_size: MAX_ROW_LENGTH });
  parser.on("error", () => {});
  // Records are taken as they are parsed, so that those before a fault are kept.
  const take = (): void => {
    for (let parsed: unknown = parser.read(); parsed; parsed = parser.read()) {
      const { record, raw } = parsed as { record: string[]; raw: string };
      const entry = readEntry(header, record, raw, line, field);
      if (entry) ready.push(entry);
      line += raw.replace(/\n$/, "").split("\n").length;
    }
  };
  async function* feed(text?: string): AsyncGenerator<Entry> {
    const fed = new Promise((resolve) => (text === undefined ? parser.end(resolve) : parser.write(text, resolve)));
    take();
    const fault = await fed;
    take();
    yield* ready.splice(0);
    if (fault) throw new UsageError(`${name}, line ${line}: a quote is never closed, or the row is longer than 16 MiB`);
  }
  for await (const { text } of lines) yield* feed(`${text}\n`);
  yield* feed();
}

/** The header is the first line that has the field as a cell. What stands above it is a title. */
async function findHeader(
  lines: AsyncGenerator<Line>,
  field: string,
  name: string,
): Promise<{ header: Header; line: number }> {
  let first: Line | undefined;
  for (let count = 0; count < MAX_TITLE_LINES; count++) {
    const next = await lines.next();
    if (next.done) break;
    const { number, text } = next.value;
    first ??= next.value;
    for (const delimiter of DELIMITERS) {
      const names = splitHeader(text, delimiter);
      const [inputAt, another] = findName(names, field);
      if (inputAt === undefined || (names.length === 1 && DELIMITERS.some((other) => text.includes(other)))) continue;
      if (another !== undefined)
        throw new UsageError(`${name}, line ${number}: more than one column is named "${field}"`);
      const dialect: Options = {
        delimiter: names.length > 1 ? delimiter : NO_DELIMITER,
        record_delimiter: "\n",
        relax_quotes: true,
        relax_column_count: true,
        ltrim: text.includes(`${delimiter} `),
      };
      return { header: { names, inputAt, idAt: findName(names, "id")[0], dialect }, line: number };
    }
  }
  const seen = `line ${first?.number} reads "${first?.text.slice(0, 80)}"`;
  throw new UsageError(`${name} has no column named "${field}" (${seen}): add a header, or name a column with --field`);
}

function splitHeader(text: string, delimiter: string): string[] {
  try {
    return parseText(text, { delimiter, relax_quotes: true, ltrim: true })[0] ?? [];
  } catch {
    return [];
  }
}

function isWellQuoted(raw: string, dialect: Options): boolean {
  try {
    parseText(raw, { ...dialect, relax_quotes: false });
    return true;
  } catch {
    return false;
  }
}

function readEntry(
  { names, inputAt, idAt, dialect }: Header,
  cells: string[],
  raw: string,
  line: number,
  field: string,
): Entry | undefined {
  const isBlank = cells.every((cell) => !cell.trim());
  const repeatsHeader = names.length > 1 && names.every((each, index) => each.trim() === cells[index]?.trim());
  if (isBlank || repeatsHeader) return undefined;
  const place = { line, id: cells[idAt ?? -1] };
  if (cells.slice(names.length).some((cell) => cell.trim())) {
    return {
      ...place,
      problem: `${cells.length} cells under a header of ${names.length}; quote a cell that holds the separator`,
    };
  }
  // The parser gives a quoted cell its opening quote back when the closing one is not where a cell ends.
  if (cells.some((cell) => cell.startsWith('"') && cell.includes("\n")) && !isWellQuoted(raw, dialect)) {
    return {
      ...place,
      problem: "a quote is not closed, and takes in the next lines; double each quote inside a quoted cell",
    };
  }
  return withInput(place, cells[inputAt], field);
}
