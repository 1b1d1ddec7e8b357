import { extname, isAbsolute } from "node:path";
import { type Agrees, messageOf } from "@fairlead/internals";
import { z } from "zod";
import { type Criterion, label, rubricSchema, text, uniqueNames } from "../definition/criteria.ts";
import { readText, readYaml, TEXT_FIELDS } from "../definition/files.ts";
import { checked, MachineError } from "../errors.ts";

const isInside = (path: string): boolean => path !== "" && !isAbsolute(path) && !path.split("/").includes("..");

const caseSchema = z.strictObject({
  name: label.optional(),
  input: text,
  expected: z.string().min(1).optional(),
  reference: z.string().optional(),
  files: z
    .record(z.string(), z.string())
    .refine((files) => Object.keys(files).every(isInside), "each path must lie inside the workspace")
    .optional(),
  rubric: rubricSchema.optional(),
});

export type Case = {
  /** Default: its position, from 1. */
  name?: string | undefined;
  input: string;
  /** Adds the criterion that the output contains this text. */
  expected?: string | undefined;
  /** A correct answer, for judges, commands and code to compare with. Default: `expected`. */
  reference?: string | undefined;
  /** Written to the case's workspace first. */
  files?: Record<string, string> | undefined;
  /** Added to the machine's. */
  rubric?: Criterion[] | undefined;
};
true satisfies Agrees<Case, z.infer<typeof caseSchema>>;
export type NamedCase = Case & { name: string };

interface Row {
  where: string;
  value: unknown;
}

/**
 * Reads a list in YAML or JSON, one JSON object a line, or a CSV or TSV file with a header. An unknown field is an
 * error, but a table that has `expected` or `reference` may have other columns too.
 */
export async function loadCases(path: string): Promise<NamedCase[]> {
  const extension = extname(path).toLowerCase();
  if (/^\.(jsonl|ndjson)$/.test(extension)) return checkRows(path, await readLines(path));
  if (/^\.[ct]sv$/.test(extension)) return checkRows(path, await readTable(path));
  if (/^\.(ya?ml|json)$/.test(extension)) return checkCases(await readYaml(path, "invalid_cases"), path);
  throw new MachineError("invalid_cases", `${path} is not a .yaml, .json, .jsonl, .csv or .tsv file`);
}

export function checkCases(cases: unknown, subject: string): NamedCase[] {
  if (!Array.isArray(cases))
    throw new MachineError("invalid_cases", `${subject} must be a list of cases, each with an input`);
  return checkRows(
    subject,
    Array.from(cases, (value: unknown, index) => ({ where: `case ${index + 1}`, value })),
  );
}

function checkRows(subject: string, rows: Row[]): NamedCase[] {
  if (rows.length === 0) throw new MachineError("invalid_cases", `${subject} holds no cases`);
  const cases = rows.map(({ where, value }, index) => {
    const { name = String(index + 1), ...rest } = checked(caseSchema, value, "invalid_cases", `${subject}, ${where}`);
    return { name, ...rest };
  });
  return checked(z.array(z.custom<NamedCase>()).superRefine(uniqueNames), cases, "invalid_cases", subject);
}

async function readLines(path: string): Promise<Row[]> {
  const revive = (key: string, value: unknown, context?: { source?: string }): unknown =>
    value !== null && typeof value !== "string" && TEXT_FIELDS.has(key)
      ? (context?.source ?? value)
      : (value ?? undefined);
  return (await readText(path, "invalid_cases")).split("\n").flatMap((line, index) => {
    const where = `line ${index + 1}`;
    try {
      return line.trim() ? [{ where, value: JSON.parse(line, revive) as unknown }] : [];
    } catch (cause) {
      throw new MachineError("invalid_cases", `${path}, ${where}: ${messageOf(cause)}`, { cause });
    }
  });
}

async function readTable(path: string): Promise<Row[]> {
  const [source, { parse }] = await Promise.all([readText(path, "invalid_cases"), import("csv-parse/sync")]);
  // Whatever a spreadsheet put above the header is skipped.
  const lines = source.split("\n");
  const first = lines.findIndex((line) => /(^|[,;\t|])\s*"?\s*input\s*"?\s*($|[,;\t|])/i.test(line));
  if (first < 0) throw new MachineError("invalid_cases", `${path} needs a header row with a column named "input"`);
  const delimiter = /[,;\t|]/.exec(lines[first] ?? "")?.[0] ?? (/\.tsv$/i.test(path) ? "\t" : ",");
  try {
    return parse<Row, Record<string, string>>(lines.map((line, index) => (index < first ? "" : line)).join("\n"), {
      delimiter,
      trim: true,
      relax_quotes: true,
      relax_column_count_less: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
      columns: toColumns,
      on_record: (record, { lines: line }) => ({
        where: `line ${line}`,
        value: Object.fromEntries(Object.entries(record).filter(([, cell]) => cell !== "")),
      }),
    });
  } catch (cause) {
    throw new MachineError("invalid_cases", `${path}: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Columns with no name, such as row numbers, are left out. So are unknown ones, such as remarks, if there is an
 * `expected` or `reference` column. If there is none, an unknown column may be a misspelling of it, and is an error.
 */
function toColumns(header: string[]): (string | false)[] {
  const names = header.map((name) => name.trim().toLowerCase());
  const repeated = names.find((name, index) => name && names.indexOf(name) !== index);
  if (repeated) throw new Error(`Two columns are named "${repeated}"`);
  const hasAnswers = names.includes("expected") || names.includes("reference");
  return names.map((name) => (name && (!hasAnswers || Object.hasOwn(caseSchema.shape, name)) ? name : false));
}
