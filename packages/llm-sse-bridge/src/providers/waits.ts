// How long a provider asks to wait. Each says it in a way of its own.

import { attempt } from "@fairlead/internals";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const AMOUNT = String.raw`(\d{1,9}(?:\.\d{1,12})?) ?(ms|milli(?:second)?s?|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?)(?![a-z])`;
const DURATION = `(?:${AMOUNT}(?:,? and |,? )?){1,4}`;
const SPOKEN_WAIT = new RegExp(
  String.raw`\b(?:(?:try(?: \w+){0,2} again|retry|resets?|available(?: again)?):? (?:in|after)|retry-after|wait(?: for)?):? (?:about |at least |~)?(${DURATION})`,
  "i",
);
/** `retryDelay` is in Google's `RetryInfo`. A bare number is in seconds, unless the name ends in "ms". */
const WAIT_FIELD = /^(?:retry[_-]?(?:after|delay)|resets?[_-]?in)(?:[_-]?(?:seconds|secs?|(ms)))?$/i;
/** Where errors nest. Other fields may quote the user or the model. */
const NESTING_FIELDS = ["error", "details", "metadata", "headers", "raw", "message"];
const MAX_DEPTH = 8;
const MAX_TEXT_CHARS = 16_384;

/** The wait of `retry-after-ms` or `retry-after`, which is in seconds or a date. */
export function waitInHeaders(ms: string | null | undefined, after: string | null | undefined): number | undefined {
  const waits = [ms ? Number(ms) : Number.NaN];
  if (after) waits.push(Number(after) * 1000, Date.parse(after) - Date.now());
  return waits.find(Number.isFinite);
}

/** The wait that an error gives in a field, or else in words. A router may quote its provider's error as JSON text. */
export function waitInError(error: unknown, depth = 0): number | undefined {
  if (depth > MAX_DEPTH) return undefined;
  if (typeof error === "string") {
    const text = error.slice(0, MAX_TEXT_CHARS);
    return waitInError(quotedJson(text), depth + 1) ?? parseDuration(SPOKEN_WAIT.exec(text)?.[1] ?? "");
  }
  if (typeof error !== "object" || error === null) return undefined;
  for (const [name, value] of Object.entries(error)) {
    const wait = waitInField(name, value);
    if (wait !== undefined) return wait;
  }
  for (const inner of Array.isArray(error) ? error : NESTING_FIELDS.map((name): unknown => Reflect.get(error, name))) {
    const wait = waitInError(inner, depth + 1);
    if (wait !== undefined) return wait;
  }
  return undefined;
}

/** Milliseconds, of a text such as "6m0.5s" or "2 minutes". */
export function parseDuration(text: string): number | undefined {
  let total: number | undefined;
  for (const [, amount, unit = ""] of text.toLowerCase().matchAll(new RegExp(AMOUNT, "g"))) {
    total = (total ?? 0) + Number(amount) * (UNIT_MS[/^m(?:s|illi)/.test(unit) ? "ms" : unit.charAt(0)] ?? 0);
  }
  return total;
}

function waitInField(name: string, value: unknown): number | undefined {
  const field = WAIT_FIELD.exec(name);
  if (!field) return undefined;
  // A protobuf duration that was not written as text.
  const given = typeof value === "object" && value !== null && "seconds" in value ? value.seconds : value;
  if (typeof given !== "number" && typeof given !== "string") return undefined;
  const text = String(given).slice(0, MAX_TEXT_CHARS);
  return /^\d{1,12}(?:\.\d+)?$/.test(text) ? Number(text) * (field[1] ? 1 : 1000) : parseDuration(text);
}

function quotedJson(text: string): unknown {
  return attempt((): unknown => JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1)));
}
