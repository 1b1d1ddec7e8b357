import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { encodingOf } from "@fairlead/internals";
import { InvalidArgumentError } from "commander";
import { describeError, UsageError } from "./program.ts";

const LONGEST_TIMER_SECONDS = 2_147_483;
const MAX_TEXT_BYTES = 64 * 2 ** 20;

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

export function parseSeconds(text: string): number {
  const seconds = positiveNumber(text);
  if (seconds > LONGEST_TIMER_SECONDS)
    throw new InvalidArgumentError(`Give at most ${LONGEST_TIMER_SECONDS}, or leave it out`);
  return seconds;
}

/** For a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** UTF-8, or UTF-16 with a byte order mark, as Windows saves it. `path` may be a pipe. */
export function readTextFile(path: string, flag: string, maxBytes: number = MAX_TEXT_BYTES): string {
  try {
    const bytes = readAtMost(path, maxBytes);
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new UsageError(`${flag} needs a text file, and ${path} cannot be read as one: ${describeError(cause)}`, {
      cause,
    });
  }
}

function readAtMost(path: string, maxBytes: number): Buffer {
  const fd = openSync(path, "r");
  try {
    // A pipe or a device has no size, so the bytes are counted too. Pages that are never filled take no memory.
    if (fstatSync(fd).size <= maxBytes) {
      const bytes = Buffer.allocUnsafe(maxBytes + 1);
      for (let length = 0; length <= maxBytes; ) {
        const read = readSync(fd, bytes, { offset: length });
        if (read === 0) return bytes.subarray(0, length);
        length += read;
      }
    }
    throw new Error(`it is over the limit of ${maxBytes / 2 ** 20} MiB`);
  } finally {
    closeSync(fd);
  }
}
