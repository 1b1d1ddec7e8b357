const ENCODING_BY_MARK: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" };

/** The encoding that a text's byte order mark names, or else `unmarked`. */
export function encodingOf(start: Buffer, unmarked = "utf-8"): string {
  return ENCODING_BY_MARK[start.toString("hex", 0, 2)] ?? unmarked;
}

/** UTF-8, or UTF-16 with a byte order mark, as Windows saves it. Throws for anything else. */
export function decodeText(bytes: Buffer, { isCut = false } = {}): string {
  // As a stream, bytes that were cut may end inside a character.
  const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes, { stream: isCut });
  if (text.includes("\0")) throw new TypeError("The data holds NUL bytes");
  return text;
}

export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}
