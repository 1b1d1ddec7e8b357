export type JsonObject = Record<string, unknown>;

// Providers differ in what they leave out or set to null, so their replies are read leniently, field by field.

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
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

/** Undefined unless `text` is the JSON of an object. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

const sourceJson = JSON as JSON & { rawJSON(text: string): unknown };

/** `JSON.parse`, but an integer beyond 2^53, such as a seed, keeps its digits when it is written out again. */
export function parseExactly(text: string): unknown {
  const mayLoseDigits = /\d{16}/.test(text) && /[:,[]\s*-?(?:\d{17}|9(?!007199254740991)\d{15})/.test(text);
  if (!mayLoseDigits) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source
      ? sourceJson.rawJSON(context.source)
      : value,
  );
}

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
