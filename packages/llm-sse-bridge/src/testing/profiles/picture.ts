export interface Picture {
  type: string;
  /** The longer side in pixels. */
  side: number;
}

/** Reads an image's header and checks that its end is there. Undefined if it is cut or of no known format. */
export function readPicture(base64: string): Picture | undefined {
  const bytes = Buffer.from(base64, "base64");
  const head = bytes.toString("latin1", 0, 16);
  try {
    if (head.startsWith("\x89PNG\r\n\x1a\n")) return png(bytes);
    if (head.startsWith("\xff\xd8\xff")) return jpeg(bytes);
    if (/^GIF8[79]a/.test(head)) return gif(bytes);
    return /^RIFF.{4}WEBP/s.test(head) ? webp(bytes, head.slice(12)) : undefined;
  } catch {
    // A read went past the end.
    return undefined;
  }
}

function png(bytes: Buffer): Picture {
  let at = 8;
  while (bytes.toString("latin1", at + 4, at + 8) !== "IEND") at += 12 + bytes.readUInt32BE(at);
  return { type: "image/png", side: Math.max(bytes.readUInt32BE(16), bytes.readUInt32BE(20)) };
}

function jpeg(bytes: Buffer): Picture | undefined {
  // Markers C0 to C2 start a baseline, extended or progressive frame.
  let at = 2;
  while (![0xffc0, 0xffc1, 0xffc2].includes(bytes.readUInt16BE(at))) at += 2 + bytes.readUInt16BE(at + 2);
  if (!bytes.includes("\xff\xd9", at, "latin1")) return undefined;
  return { type: "image/jpeg", side: Math.max(bytes.readUInt16BE(at + 5), bytes.readUInt16BE(at + 7)) };
}

function gif(bytes: Buffer): Picture | undefined {
  if (bytes.at(-1) !== 0x3b) return undefined;
  return { type: "image/gif", side: Math.max(bytes.readUInt16LE(6), bytes.readUInt16LE(8)) };
}

function webp(bytes: Buffer, kind: string): Picture | undefined {
  if (bytes.length < bytes.readUInt32LE(4) + 8) return undefined;
  const of = (...sides: number[]): Picture => ({ type: "image/webp", side: Math.max(...sides) });
  if (kind === "VP8X") return of(bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1);
  if (kind !== "VP8L") return of(bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff);
  const bits = bytes.readUInt32LE(21);
  return of((bits & 0x3fff) + 1, ((bits >> 14) & 0x3fff) + 1);
}
