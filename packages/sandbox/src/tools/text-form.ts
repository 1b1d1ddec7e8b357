import { attempt, encodingOf } from "@fairlead/internals";

const BOM = "\uFEFF";

export interface Encoded {
  bytes: Buffer;
  /** What was carried over from the old file, in words. */
  kept: string[];
}

export function withCrlf(text: string): string {
  return text.replace(/\r?\n/g, "\r\n");
}

/**
 * Whether `start`, the first bytes of a file, is text in an encoding such as Latin-1. It may end within a character.
 */
export function isLegacyText(start: Buffer): boolean {
  if (encodingOf(start) !== "utf-8" || start.includes(0)) return false;
  return attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(start, { stream: true })) === undefined;
}

/**
 * Encodes `text` like the file whose first bytes are `old`. A model writes plain UTF-8 and "\n", whatever it has read.
 */
export function encodeLike(old: Buffer, text: string): Encoded {
  const encoding = encodingOf(old);
  const before = new TextDecoder(encoding, { ignoreBOM: true }).decode(old);
  if (text === "" || before.includes("\0")) return { bytes: Buffer.from(text), kept: [] };
  const kept: string[] = [];
  let result = text;
  const crlfCount = before.split("\r\n").length - 1;
  const isMostlyCrlf = 2 * crlfCount > before.split("\n").length - 1;
  if (isMostlyCrlf && text.includes("\n") && !text.includes("\r\n")) {
    result = withCrlf(result);
    kept.push("CRLF line endings");
  }
  if (before.startsWith(BOM) && !text.startsWith(BOM)) {
    result = BOM + result;
    kept.push("byte order mark");
  }
  if (encoding === "utf-8") return { bytes: Buffer.from(result), kept };
  const bytes = Buffer.from(result, "utf16le");
  return { bytes: encoding === "utf-16be" ? bytes.swap16() : bytes, kept: [...kept, "UTF-16 encoding"] };
}
