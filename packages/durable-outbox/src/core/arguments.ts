import { MAX_TIMER_MS } from "@fairlead/internals";
import { OutboxError } from "../errors.ts";

const MAX_NAME_BYTES = 512;

export function checkName(name: string): void {
  if (name === "") throw new OutboxError("invalid_name", "A log's name must not be empty");
  checkPrefix(name);
}

export function checkPrefix(text: string): void {
  if (typeof text !== "string" || Buffer.byteLength(text) > MAX_NAME_BYTES || /[\p{Cc}\p{Cs}]/u.test(text)) {
    const rule = `text of at most ${MAX_NAME_BYTES} bytes, with no control character or lone surrogate`;
    throw new OutboxError("invalid_name", `A log's name must be ${rule}`);
  }
}

/** A whole number from `least` up. Infinity stands for the largest. */
export function wholeNumber(option: string, value: number, least = 0): number {
  if (value === Number.POSITIVE_INFINITY) return Number.MAX_SAFE_INTEGER;
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw new OutboxError(
    "invalid_option",
    `${option} must be a whole number of at least ${least}, not ${String(value)}`,
  );
}

/** A delay that a timer can hold. */
export function duration(option: string, value: number): number {
  return Math.min(wholeNumber(option, value, 1), MAX_TIMER_MS);
}
