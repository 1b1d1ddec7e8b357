/** UTF-8, or UTF-16 with a byte order mark, as Windows saves it. Throws for anything else. */
export function decodeText(bytes: Buffer, { isCut = false } = {}): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  // As a stream, bytes that were cut may end inside a character.
  const text = new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: isCut });
  if (text.includes("\0")) throw new TypeError("The data holds NUL bytes");
  return text;
}

export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}
