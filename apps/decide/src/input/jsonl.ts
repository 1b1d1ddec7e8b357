import { describeError } from "@fairlead/cli-kit";
import { isPlain } from "@fairlead/internals";
import { type Columns, type Entry, findName, keptFields, withInput } from "./entry.ts";
import type { Line } from "./lines.ts";

// Node has both since version 21, but TypeScript's library lacks them.
const json = JSON as unknown as {
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
  rawJSON(text: string): unknown;
};

/** Keeps the spelling of every number, so that a long id is not rounded and `1.10` stays as it is. */
export function parseAsWritten(text: string): unknown {
  return json.parse(text, (_key, value, { source }) =>
    typeof value === "number" && source && String(value) !== source ? json.rawJSON(source) : value,
  );
}

export async function* jsonlEntries(lines: AsyncIterable<Line>, columns: Columns): AsyncGenerator<Entry> {
  for await (const { number, text } of lines) {
    // `trim` also drops the byte order mark that joining two files leaves inside.
    const trimmed = text.trim();
    if (trimmed) yield readEntry(number, trimmed, columns);
  }
}

function readEntry(line: number, text: string, columns: Columns): Entry {
  let record: unknown;
  try {
    record = parseAsWritten(text);
  } catch (error) {
    return { line, problem: `not one JSON object on one line: ${describeError(error)}` };
  }
  if (!isPlain(record)) {
    return { line, problem: `not an object such as {"${columns.asked[0]}": "…"}` };
  }
  const names = Object.keys(record);
  const values: unknown[] = Object.values(record);
  const valueOf = (name: string): unknown => values[findName(names, name)[0] ?? -1];
  const place = { line, id: valueOf("id"), fields: keptFields(columns, valueOf) };
  const missing = columns.asked.find((name) => valueOf(name) === undefined);
  if (missing !== undefined)
    return { ...place, problem: `no "${missing}" field; add it, or name another with --field` };
  const unclear = [...columns.asked, ...columns.kept].find((name) => findName(names, name).length > 1);
  if (unclear !== undefined) return { ...place, problem: `more than one field reads as "${unclear}"` };
  return withInput(place, columns, valueOf);
}
