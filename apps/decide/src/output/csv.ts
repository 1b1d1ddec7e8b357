import type { JsonSchema } from "@fairlead/primed-pool";
import { asText } from "../input/entry.ts";
import type { Format, OutputRecord } from "./record.ts";

interface CsvLayout {
  delimiter: string;
  kept: readonly string[];
  outputSchema: JsonSchema | undefined;
  hasFingerprints: boolean;
}

type Column = [name: string, valueOf: (record: OutputRecord) => unknown];

/** Without the byte order mark, Excel reads UTF-8 as the system's own encoding. */
export const CSV_START = '\ufeff"row"';
/** Starts the name of a column that holds one property of `value`. */
export const PROPERTY_PREFIX = "value.";

/** What a spreadsheet may run. Leading apostrophes count too, so that the one that is added can be told from them. */
const FORMULA = /^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NUMBER = /^[+-]?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?$/i;

/** Every cell is quoted, so a record that a kill cut short never reads as a whole one. */
export function csvFormat({ delimiter, kept, outputSchema, hasFingerprints }: CsvLayout): Format {
  const leading: Column[] = [
    ["row", ({ row }) => row],
    ["id", ({ id }) => id],
  ];
  const trailing: Column[] = [
    ...answerColumns(outputSchema),
    ["cache", ({ cache }) => cache],
    ["error", ({ error }) => error && `${error.reason}, line ${error.line}: ${error.message}`],
  ];
  if (outputSchema) trailing.push(["rejected", ({ error }) => error?.answer]);
  if (hasFingerprints) trailing.push(["fingerprint", ({ fingerprint }) => fingerprint]);
  const copied = kept
    .filter((name) => name.trim().toLowerCase() !== "id")
    .map((name): Column => [isOwnName(name) ? `input.${name}` : name, ({ fields }) => fields?.[name]]);
  const columns = [...leading, ...copied, ...trailing];

  const line = (values: unknown[]): string =>
    `${values.map((value) => `"${toCell(value).replaceAll('"', '""')}"`).join(delimiter)}\r\n`;
  const names = columns.map(([name]) => name);
  return {
    columns: names,
    header: `\ufeff${line(names)}`,
    render: (record) => line(columns.map(([, valueOf]) => valueOf(record))),
  };
}

/** The text that a cell was made from. */
export function fromCell(cell: string): string {
  return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
}

export function propertyOf(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? new Map(Object.entries(value)).get(name) : undefined;
}

function toCell(value: unknown): string {
  const text = asText(value);
  return FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
}

/** With a schema, `value` holds the whole answer as JSON, and each of the schema's properties has a column before it. */
function answerColumns(schema: JsonSchema | undefined): Column[] {
  if (!schema) return [["content", ({ content }) => content]];
  const properties = Object.keys(schema.properties ?? {});
  return [
    ...properties.map((name): Column => [PROPERTY_PREFIX + name, ({ value }) => propertyOf(value, name)]),
    ["value", ({ value }) => JSON.stringify(value)],
  ];
}

function isOwnName(name: string): boolean {
  return /^(row|content|value|cache|error|rejected|fingerprint)$|^(value|input)\./i.test(name);
}
