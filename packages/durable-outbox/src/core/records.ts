import { parseExactly } from "@fairlead/internals";
import { OutboxError } from "../errors.ts";

const MAX_DEPTH = 1000;
const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** JSON text that parses back to an equal value. A property that is undefined counts as absent. */
export function encodeRecord(value: unknown, maxBytes: number): string {
  const text = inspect(value, []) ? JSON.stringify(value, keepNegativeZero) : JSON.stringify(value);
  if (text.length * 3 > maxBytes && Buffer.byteLength(text) > maxBytes) {
    const message = `A record of ${Buffer.byteLength(text)} bytes is over the limit of ${maxBytes} (maxRecordBytes)`;
    throw new OutboxError("record_too_large", message);
  }
  return text;
}

export function decodeRecord(text: string, name: string): unknown {
  try {
    return parseExactly(text);
  } catch (cause) {
    throw new OutboxError("damaged", `The log "${name}" is damaged: it holds text that is not JSON`, { cause });
  }
}

export function decodeCursor(text: string | null, name: string): unknown {
  return text === null ? undefined : decodeRecord(text, name);
}

function keepNegativeZero(_key: string, value: unknown): unknown {
  return Object.is(value, -0) ? rawJSON("-0") : value;
}

/** Throws at what JSON would change. Returns whether there is a -0, which `JSON.stringify` alone writes as 0. */
function inspect(value: unknown, path: (string | number)[]): boolean {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return false;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) refuse(path, String(value));
    return Object.is(value, -0);
  }
  if (typeof value !== "object") refuse(path, value === undefined ? "undefined" : `a ${typeof value}`);
  if (path.length >= MAX_DEPTH) refuse(path.slice(0, 4), `circular, or nested over ${MAX_DEPTH} deep`);

  let hasNegativeZero = false;
  const visit = (key: string | number, child: unknown): void => {
    path.push(key);
    if (inspect(child, path)) hasNegativeZero = true;
    path.pop();
  };
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) visit(index, value[index]);
    return hasNegativeZero;
  }
  const prototype: unknown = Object.getPrototypeOf(value);
  // Not compared with Object.prototype, which differs between realms.
  if (prototype !== null && Object.getPrototypeOf(prototype) !== null) {
    refuse(path, `an instance of ${value.constructor?.name ?? "a class"}`);
  }
  const fields = value as Record<string, unknown>;
  for (const key in fields) {
    const child = fields[key];
    if (child !== undefined && typeof child !== "string") visit(key, child);
  }
  return hasNegativeZero;
}

function refuse(path: (string | number)[], what: string): never {
  const place = ["record", ...path].join(".");
  throw new OutboxError("invalid_record", `${place} is ${what}, which JSON cannot hold; convert it first`);
}
