import { describeError } from "@fairlead/cli-kit";
import { type Entry, findName, withInput } from "./entry.ts";
import type { Line } from "./lines.ts";

// Node has both since version 21, but TypeScript's library lacks them.
const json = JSON as unknown as {
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
  rawJSON(text: string): unknown;
  isRawJSON(value: unknown): boolean;
};

/** Keeps numbers as they were written, so that a long id is not rounded. */
function parseExactly(text: string): unknown {
  return json.parse(text, (_key, value, { source }) =>
    typeof value === "number" && source && String(value) !== source ? json.rawJSON(source) : value,
  );
}

export async function* jsonlEntries(lines: AsyncIterable<Line>, field: string): AsyncGenerator<Entry> {
  for await (const { number, text } of lines) {
    // `trim` also drops the byte order mark that joining two files leaves inside.
    const trimmed = text.trim();
    if (trimmed) yield readEntry(number, trimmed, field);
  }
}

function readEntry(line: number, text: string, field: string): Entry {
  let record: unknown;
  try {
    record = parseExactly(text);
  } catch (error) {
    return { line, problem: `not one JSON object on one line: ${describeError(error)}` };
  }
  if (typeof record !== "object" || record === null || Array.isArray(record) || json.isRawJSON(record)) {
    return { line, problem: `not an object such as {"${field}": "…"}` };
  }
  const names = Object.keys(record);
  const values: unknown[] = Object.values(record);
  const place = { line, id: values[findName(names, "id")[0] ?? -1] };
  const [at, another] = findName(names, field);
  if (at === undefined) return { ...place, problem: `no "${field}" field; add it, or name another with --field` };
  if (another !== undefined) return { ...place, problem: `more than one field reads as "${field}"` };
  const value = values[at] ?? "";
  return withInput(place, typeof value === "string" ? value : JSON.stringify(value), field);
}
