import { readFileSync } from "node:fs";
import { InvalidArgumentError } from "commander";
import { describeError, UsageError } from "./program.ts";

export function positiveInteger(text: string): number {
  const value = Number(text);
  if (!Number.isSafeInteger(value) || value < 1) throw new InvalidArgumentError("Give a whole number of 1 or more");
  return value;
}

export function positiveNumber(text: string): number {
  const value = Number(text);
  if (!Number.isFinite(value) || value <= 0) throw new InvalidArgumentError("Give a number above 0");
  return value;
}

/** For a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** UTF-8, or UTF-16 with a byte order mark, as Windows saves it. */
export function readTextFile(path: string, flag: string): string {
  try {
    const bytes = readFileSync(path);
    const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new UsageError(`${flag} needs a text file, and ${path} cannot be read as one: ${describeError(cause)}`, {
      cause,
    });
  }
}
