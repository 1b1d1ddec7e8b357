import type { JsonObject } from "./json.ts";

// Successive requests that were rebuilt from deltas share their messages, so each message is serialised once.
const encodedItems = new WeakMap<object, Buffer>();
/** Beyond this, the bookkeeping would outweigh the items. */
const MAX_SHARED_ITEMS = 20_000;

/** Freezes a body whose parts later requests will share, and keeps the bytes of its messages and tools. */
export function shareBody(body: JsonObject): void {
  freeze(body);
  for (const list of Object.values(body)) {
    if (!Array.isArray(list) || list.length > MAX_SHARED_ITEMS) continue;
    for (const item of list as unknown[]) {
      if (typeof item !== "object" || item === null || encodedItems.has(item)) continue;
      encodedItems.set(item, Buffer.from(`,${JSON.stringify(item)}`));
    }
  }
}

/** The bytes of `JSON.stringify(body)`. */
export function encodeBody(body: Readonly<JsonObject>): Buffer {
  const parts = encodeParts(body);
  return parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
}

export function bodyBytes(body: Readonly<JsonObject>): number {
  return encodeParts(body).reduce((sum, part) => sum + part.length, 0);
}

function encodeParts(body: Readonly<JsonObject>): Buffer[] {
  if (!Object.values(body).some(isSharedList)) return [Buffer.from(JSON.stringify(body))];
  const parts: Buffer[] = [];
  let text = "{";
  let separator = "";
  for (const [key, value] of Object.entries(body)) {
    if (value === undefined) continue;
    text += `${separator}${JSON.stringify(key)}:`;
    separator = ",";
    if (!isSharedList(value)) {
      text += JSON.stringify(value);
      continue;
    }
    parts.push(Buffer.from(`${text}[`));
    value.forEach((item, index) => {
      const bytes = encodedItems.get(item as object) ?? Buffer.from(`,${JSON.stringify(item ?? null)}`);
      parts.push(index === 0 ? bytes.subarray(1) : bytes);
    });
    text = "]";
  }
  parts.push(Buffer.from(`${text}}`));
  return parts;
}

function isSharedList(value: unknown): value is unknown[] {
  return Array.isArray(value) && encodedItems.has(value[0] as object);
}

function freeze(value: unknown): void {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return;
  for (const child of Object.values(Object.freeze(value))) freeze(child);
}
