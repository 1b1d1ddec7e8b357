import { attempt } from "./thrown.ts";

export interface ImageHeader {
  mimeType: string;
  /** In pixels. */
  longestSide: number;
}

/** The kinds of image that models take: how each starts, and where it says its width and height. */
const FORMATS: { mimeType: string; start: RegExp; sides(bytes: Buffer): number[] }[] = [
  { mimeType: "image/png", start: /^89504e47/, sides: (bytes) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)] },
  {
    mimeType: "image/gif",
    start: /^474946383[79]61/,
    sides: (bytes) => [bytes.readUInt16LE(6), bytes.readUInt16LE(8)],
  },
  { mimeType: "image/jpeg", start: /^ffd8ff/, sides: jpegSides },
  { mimeType: "image/webp", start: /^52494646.{8}57454250/, sides: webpSides },
];

function formatOf(bytes: Buffer): (typeof FORMATS)[number] | undefined {
  const signature = bytes.toString("hex", 0, 12);
  return FORMATS.find(({ start }) => start.test(signature));
}

/** Undefined unless the bytes start as a PNG, JPEG, GIF or WebP image does. */
export function imageTypeOf(start: Buffer): string | undefined {
  return formatOf(start)?.mimeType;
}

/** Undefined too if the bytes end inside the header. */
export function readImageHeader(bytes: Buffer): ImageHeader | undefined {
  const format = formatOf(bytes);
  return format && attempt(() => ({ mimeType: format.mimeType, longestSide: Math.max(0, ...format.sides(bytes)) }));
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

function webpSides(bytes: Buffer): number[] {
  const chunk = bytes.toString("latin1", 12, 16);
  if (chunk === "VP8X") return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
  if (chunk === "VP8 ") return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
  const packed = bytes.readUInt32LE(21);
  return [(packed & 0x3fff) + 1, ((packed >> 14) & 0x3fff) + 1];
}
