import { isObject } from "../json.ts";

const CONTEXT_CHARS = 30;

/** Says where two JSON values first differ, whatever the order of their keys. Undefined if they are equal. */
export function firstDifference(recorded: unknown, asked: unknown, path = ""): string | undefined {
  if (recorded === asked) return undefined;
  if (Array.isArray(recorded) && Array.isArray(asked)) {
    for (let at = 0; at < Math.max(recorded.length, asked.length); at++) {
      const found = firstDifference(recorded[at], asked[at], `${path}[${at}]`);
      if (found) return found;
    }
    return undefined;
  }
  if (isObject(recorded) && isObject(asked)) {
    for (const key of new Set([...Object.keys(recorded), ...Object.keys(asked)])) {
      const found = firstDifference(recorded[key], asked[key], path ? `${path}.${key}` : key);
      if (found) return found;
    }
    return undefined;
  }
  let shared = 0;
  if (typeof recorded === "string" && typeof asked === "string") while (recorded[shared] === asked[shared]) shared++;
  const from = Math.max(0, shared - CONTEXT_CHARS);
  return `at ${path}: recorded ${excerpt(recorded, from)}, got ${excerpt(asked, from)}`;
}

function excerpt(value: unknown, from: number): string {
  if (value === undefined) return "nothing";
  const json = JSON.stringify(typeof value === "string" && from > 0 ? `…${value.slice(from)}` : value);
  return json.length > 3 * CONTEXT_CHARS ? `${json.slice(0, 3 * CONTEXT_CHARS)}…` : json;
}
