// Values as JSON sees them. Copying and comparing write no text, so strings are shared and not copied.
import { isRawNumber } from "./exact-numbers.ts";

type Fields = Record<string, unknown>;

/** What `JSON.parse(JSON.stringify(value))` gives, so a later change to `value` does not reach it. */
export function copyJson(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return isWritten(value) ? value : undefined;
  if (Array.isArray(value)) return Array.from(value, (item) => copyJson(item) ?? null);
  // A raw number cannot change, and would lose digits.
  if (isRawNumber(value)) return value;
  if (!isPlain(value)) return JSON.parse(JSON.stringify(value) ?? "null");
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(value)) {
    if (!isWritten(value[key])) continue;
    const item = copyJson(value[key]);
    // Assigning to that one would set the prototype.
    if (key !== "__proto__") copy[key] = item;
    else Object.defineProperty(copy, key, { value: item, enumerable: true, writable: true, configurable: true });
  }
  return copy;
}

/** True if `value` is written as the same text as `known`, which must be parsed JSON or come from `copyJson`. */
export function isSameJson(known: unknown, value: unknown): boolean {
  if (known === value) return true;
  if (typeof value !== "object" || value === null) return known === null && !isWritten(value);
  if (Array.isArray(value)) {
    return Array.isArray(known) && known.length === value.length && sharedLength(known, value) === known.length;
  }
  if (!isPlain(value)) return JSON.stringify(known) === JSON.stringify(value);
  if (!isPlain(known)) return false;
  const keys = Object.keys(known);
  let at = 0;
  for (const key in value) {
    const item = value[key];
    if (isWritten(item) && (keys[at++] !== key || !isSameJson(known[key], item))) return false;
  }
  return at === keys.length;
}

/** How many items at the start of `values` are the same as those of `known`, counted from `start`. */
export function sharedLength(known: readonly unknown[], values: readonly unknown[], start = 0): number {
  let count = 0;
  const most = Math.min(known.length - start, values.length);
  while (count < most && isSameJson(known[start + count], values[count])) count++;
  return count;
}

/** What `JSON.stringify` writes of an object before the first item of its list `field`, and after the last. */
export function jsonAround(object: Readonly<Fields>, field: string): { opening: string; closing: string } {
  const fields = Object.entries({ ...object, [field]: [] });
  const at = fields.findIndex(([name]) => name === field);
  const write = (some: [string, unknown][]): string => JSON.stringify(Object.fromEntries(some));
  return {
    opening: write(fields.slice(0, at + 1)).slice(0, -"]}".length),
    closing: write(fields.slice(at)).slice(`{${JSON.stringify(field)}:[`.length),
  };
}

/** Not a list, a date, a raw number or anything else that is written in a way of its own. */
export function isPlain(value: unknown): value is Fields {
  if (typeof value !== "object" || value === null || Object.getPrototypeOf(value) !== Object.prototype) return false;
  return typeof (value as Fields).toJSON !== "function";
}

function isWritten(value: unknown): boolean {
  return value !== undefined && typeof value !== "function" && typeof value !== "symbol";
}

/** The size of a value's JSON in UTF-8. A value that JSON leaves out, such as `undefined`, has size 0. */
export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? "");
}
