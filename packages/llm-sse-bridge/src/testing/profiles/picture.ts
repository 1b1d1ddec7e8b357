import { attempt, readImageHeader } from "@fairlead/internals";

/** For each format, whether the image's end is there. A read past the end throws. */
const IS_WHOLE: Record<string, (bytes: Buffer) => boolean> = {
  "image/png"(bytes) {
    let at = 8;
    while (bytes.toString("latin1", at + 4, at + 8) !== "IEND") at += 12 + bytes.readUInt32BE(at);
    return true;
  },
  // A thumbnail has an end of its own, so the last scan is the one that counts.
  "image/jpeg": (bytes) => bytes.includes("ffd9", Math.max(0, bytes.lastIndexOf("ffda", undefined, "hex")), "hex"),
  "image/gif": (bytes) => bytes.at(-1) === 0x3b,
  "image/webp": (bytes) => bytes.length >= bytes.readUInt32LE(4) + 8,
};

/** An image's type, and its longer side in pixels. Undefined if it is cut or of no known format. */
export function readPicture(base64: string): { type: string; side: number } | undefined {
  const bytes = Buffer.from(base64, "base64");
  const { mimeType: type = "", longestSide: side } = readImageHeader(bytes) ?? {};
  return side && attempt(() => IS_WHOLE[type]?.(bytes)) ? { type, side } : undefined;
}
