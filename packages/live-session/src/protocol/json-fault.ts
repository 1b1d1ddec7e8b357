import { isRawNumber } from "@fairlead/internals";

/** For a tool's arguments. It leaves room for the transcript entry, the request and the frame around them. */
const DEEPEST_ARGUMENTS = 256;

/** What a value holds that no frame or journal can carry, if anything. Even `JSON.parse` gives such values: `1e999`. */
export function jsonFault(value: unknown, maxDepth = DEEPEST_ARGUMENTS): string | undefined {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return undefined;
  if (typeof value === "number") return Number.isFinite(value) ? undefined : String(value);
  if (typeof value !== "object") return value === undefined ? "undefined" : `a ${typeof value}`;
  if (isRawNumber(value)) return jsonFault(Number(value.rawJSON));
  if (maxDepth === 0) return "too deep a nesting";
  const isList = Array.isArray(value);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (!isList && prototype !== null && Object.getPrototypeOf(prototype) !== null) return "an instance of a class";
  for (const item of isList ? (value as unknown[]) : Object.values(value)) {
    const fault = item === undefined && !isList ? undefined : jsonFault(item, maxDepth - 1);
    if (fault) return fault;
  }
  return undefined;
}

/** A copy of parsed JSON, with `null` in place of what `jsonFault` finds. */
export function withoutFaults(value: unknown, maxDepth = DEEPEST_ARGUMENTS): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  if (typeof value !== "object" || value === null) return value;
  if (isRawNumber(value)) return jsonFault(value) ? null : value;
  if (maxDepth === 0) return null;
  if (Array.isArray(value)) return value.map((item) => withoutFaults(item, maxDepth - 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutFaults(item, maxDepth - 1)]));
}

/** A model's arguments as an object that can be stored. Empty if they are none. */
export function argumentsOf(json: string): Record<string, unknown> {
  try {
    const input: unknown = JSON.parse(json);
    const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
    return isObject && !jsonFault(input) ? (input as Record<string, unknown>) : {};
  } catch {
    return {};
  }
}
