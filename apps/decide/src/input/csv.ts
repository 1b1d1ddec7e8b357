import { UsageError } from "@fairlead/cli-kit";
import { attempt } from "@fairlead/internals";
import { type Options, parse } from "csv-parse";
import { parse as parseText } from "csv-parse/sync";
import { type Columns, type Entry, findName, keptFields, quoted, withInput } from "./entry.ts";
import { type Line, MAX_ROW_LENGTH } from "./lines.ts";

interface Header {
  names: string[];
  /** Where each wanted column is, and `id` if there is one. */
  positions: Map<string, number | undefined>;
  dialect: Options;
}

const DELIMITERS = [",", ";", "\t", "|"];
/** For a file of one column, whose commas are text: a spreadsheet that separates with semicolons does not quote them. */
const NO_DELIMITER = "\0\uffff";
const MAX_TITLE_LINES = 50;

export async function* csvEntries(lines: AsyncGenerator<Line>, columns: Columns, name: string): AsyncGenerator<Entry> {
  const { header, line: headerLine } = await findHeader(lines, columns, name);
  const ready: Entry[] = [];
  let line = headerLine + 1;
  const parser = parse({ ...header.dialect, raw: true, max_record_size: MAX_ROW_LENGTH });
  parser.on("error", () => {});
  // Records are taken as they are parsed, so that those before a fault are kept.
  const take = (): void => {
    for (let parsed: unknown = parser.read(); parsed; parsed = parser.read()) {
      const { record, raw } = parsed as { record: string[]; raw: string };
      const entry = readEntry(header, record, raw, line, columns);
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

/** The header is the first line that has every wanted column as a cell. What stands above it is a title. */
async function findHeader(
  lines: AsyncGenerator<Line>,
  { asked, kept }: Columns,
  name: string,
): Promise<{ header: Header; line: number }> {
  const wanted = [...new Set([...asked, ...kept])];
  let nearest: (Line & { missing: string[] }) | undefined;
  for (let count = 0; count < MAX_TITLE_LINES; count++) {
    const next = await lines.next();
    if (next.done) break;
    const { number, text } = next.value;
    for (const delimiter of DELIMITERS) {
      const names = attempt(() => parseText(text, { delimiter, relax_quotes: true, ltrim: true })[0]) ?? [];
      if (names.length === 1 && DELIMITERS.some((other) => text.includes(other))) continue;
      const missing = wanted.filter((each) => findName(names, each).length === 0);
      if (missing.length < (nearest?.missing.length ?? Infinity)) nearest = { number, text, missing };
      if (missing.length > 0) continue;
      const unclear = wanted.find((each) => findName(names, each).length > 1);
      if (unclear !== undefined)
        throw new UsageError(`${name}, line ${number}: more than one column is named "${unclear}"`);
      const dialect: Options = {
        delimiter: names.length > 1 ? delimiter : NO_DELIMITER,
        record_delimiter: "\n",
        relax_quotes: true,
        relax_column_count: true,
        ltrim: text.includes(`${delimiter} `),
      };
      const positions = new Map(["id", ...wanted].map((each) => [each, findName(names, each)[0]]));
      return { header: { names, positions, dialect }, line: number };
    }
  }
  const { number, text = "", missing = wanted } = nearest ?? {};
  const fix = asked.some((each) => missing.includes(each))
    ? "add a header, or name a column with --field"
    : "correct --keep";
  throw new UsageError(
    `${name} has no column named ${quoted(missing)} (line ${number} reads "${text.slice(0, 80)}"): ${fix}`,
  );
}

function readEntry(
  { names, positions, dialect }: Header,
  cells: string[],
  raw: string,
  line: number,
  columns: Columns,
): Entry | undefined {
  const isBlank = cells.every((cell) => !cell.trim());
  const repeatsHeader = names.length > 1 && names.every((each, index) => each.trim() === cells[index]?.trim());
  if (isBlank || repeatsHeader) return undefined;
  const valueOf = (name: string): string => cells[positions.get(name) ?? -1] ?? "";
  const place = { line, id: cells[positions.get("id") ?? -1] };
  if (cells.slice(names.length).some((cell) => cell.trim())) {
    return {
      ...place,
      problem: `${cells.length} cells under a header of ${names.length}; quote a cell that holds the separator`,
    };
  }
  const isWellQuoted = (): boolean => attempt(() => parseText(raw, { ...dialect, relax_quotes: false })) !== undefined;
  // The parser gives a quoted cell its opening quote back when the closing one is not where a cell ends.
  if (cells.some((cell) => cell.startsWith('"') && cell.includes("\n")) && !isWellQuoted()) {
    return {
      ...place,
      problem: "a quote is not closed, and takes in the next lines; double each quote inside a quoted cell",
    };
  }
  return withInput({ ...place, fields: keptFields(columns, valueOf) }, columns, valueOf);
}
