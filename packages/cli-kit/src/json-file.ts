import { readTextFile } from "./flag-values.ts";
import { describeError, UsageError } from "./program.ts";

/** Undefined for an empty file. A key that is given twice is refused, since `JSON.parse` would drop one unseen. */
export function readJsonFile(path: string, role: string): unknown {
  const text = readTextFile(path, role);
  if (text.trim() === "") return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    // The parser may quote the text, which may hold a secret.
    const problem = describeError(cause).replace(/, (\.\.\.)?".*/, "");
    throw new UsageError(`${path} is not JSON, which allows no comments or trailing commas: ${problem}`);
  }
  const repeated = repeatedKey(text);
  if (repeated !== undefined) throw new UsageError(`${path} has the key ${repeated} twice: keep one`);
  return value;
}

/** `json` must be valid. */
function repeatedKey(json: string): string | undefined {
  const open: Set<string>[] = [];
  for (const [token, string = "", colon] of json.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/g)) {
    if (token === "{") open.push(new Set());
    if (token === "}") open.pop();
    if (!colon) continue;
    if (open.at(-1)?.has(string)) return string;
    open.at(-1)?.add(string);
  }
  return undefined;
}
