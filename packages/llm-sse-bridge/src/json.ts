import { attempt, isRawNumber, parseExactly } from "@fairlead/internals";

export type JsonObject = Record<string, unknown>;

// Providers differ in what they leave out or set to null, so their replies are read leniently, field by field.

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isRawNumber(value);
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asObjects(value: unknown): JsonObject[] {
  return asList(value).filter(isObject);
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function asCount(value: unknown): number {
  return typeof value === "number" && Number.isFinite(value) && value > 0 ? value : 0;
}

/** Undefined unless `text` is the JSON of an object. A number that JavaScript cannot hold keeps its digits. */
export function parseObject(text: string): JsonObject | undefined {
  const value = attempt(() => parseExactly(text));
  return isObject(value) ? value : undefined;
}

const sourceJson = JSON as JSON & { rawJSON(text: string): unknown };

/** `JSON.stringify`, but an infinite number is written as 1e999. As `null`, it could pass for a valid tool argument. */
export function writeExactly(value: unknown): string {
  if (!hasInfinity(value)) return JSON.stringify(value);
  return JSON.stringify(value, (_key, item: unknown) =>
    isInfinite(item) ? sourceJson.rawJSON(item > 0 ? "1e999" : "-1e999") : item,
  );
}

function isInfinite(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) === Number.POSITIVE_INFINITY;
}

function hasInfinity(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return isInfinite(value);
  for (const item of Object.values(value)) if (hasInfinity(item)) return true;
  return false;
}
