export interface ImageHeader {
  mimeType: string;
  /** In pixels. */
  longestSide: number;
}

/** Undefined unless the bytes start as a PNG, JPEG, GIF or WebP image does. */
export function readImageHeader(bytes: Buffer): ImageHeader | undefined {
  const start = bytes.toString("latin1", 0, 16);
  const header = (format: string, sides: number[]): ImageHeader => ({
    mimeType: `image/${format}`,
    longestSide: Math.max(0, ...sides),
  });
  try {
    if (start.startsWith("\x89PNG")) return header("png", [bytes.readUInt32BE(16), bytes.readUInt32BE(20)]);
    if (start.startsWith("GIF8")) return header("gif", [bytes.readUInt16LE(6), bytes.readUInt16LE(8)]);
    if (start.startsWith("\xff\xd8\xff")) return header("jpeg", jpegSides(bytes));
    if (start.startsWith("RIFF") && start.startsWith("WEBP", 8))
      return header("webp", webpSides(bytes, start.slice(12)));
  } catch {
    // The bytes end inside the header.
  }
  return undefined;
}

/** Between 0xc0 and 0xcf, these are the markers that start no frame. */
const JPEG_TABLES = [0xc4, 0xc8, 0xcc];

function jpegSides(bytes: Buffer): number[] {
  for (let at = 2; bytes[at] === 0xff; ) {
    const marker = bytes.readUInt8(at + 1);
    if (marker >> 4 === 0xc && !JPEG_TABLES.includes(marker)) {
      return [bytes.readUInt16BE(at + 5), bytes.readUInt16BE(at + 7)];
    }
    // Any number of 0xff may pad a marker.
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return [];
}

function webpSides(bytes: Buffer, chunk: string): number[] {
  if (chunk === "VP8X") return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
  if (chunk === "VP8 ") return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
  const packed = bytes.readUInt32LE(21);
  return [(packed & 0x3fff) + 1, ((packed >> 14) & 0x3fff) + 1];
}
