// Two versions of a file, compared for people: whatever their encoding and line ends, and with images as images.
import { isUtf8 } from "node:buffer";
import { findHunks } from "../patch/text.ts";
import type { FileDiff } from "../types.ts";

/** Of each version. */
export const MAX_READ_BYTES: number = 8 * 2 ** 20;

const IMAGE_STARTS = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
};

interface Text {
  /** With LF alone, if every line ended in CRLF. */
  text: string;
  encoding: string;
  lineEnds: "CRLF" | "LF" | undefined;
}

export function diffFile(
  path: string,
  [before, after]: (Buffer | undefined)[],
  context = 3,
): FileDiff & { isBinary: boolean } {
  const images = { before: imageOf(path, before), after: imageOf(path, after) };
  const shown = images.before || images.after ? { images } : {};
  const [old, next] = [before, after].map((bytes) => decode(bytes ?? Buffer.alloc(0)));
  if (!old || !next) {
    const sizes = [before, after].flatMap((bytes) => bytes?.length.toLocaleString("en") ?? []).join(" → ");
    return {
      hunks: [],
      notes: [`${shown.images ? "An image" : "A binary file"}: ${sizes} bytes`],
      isBinary: true,
      ...shown,
    };
  }
  const notes: string[] = [];
  if (before && after && old.encoding !== next.encoding)
    notes.push(`The encoding changed from ${old.encoding} to ${next.encoding}`);
  else if (old.encoding !== "UTF-8" || next.encoding !== "UTF-8")
    notes.push(`Read as ${(after ? next : old).encoding}`);
  if (old.lineEnds && next.lineEnds && old.lineEnds !== next.lineEnds)
    notes.push(`Line ends changed from ${old.lineEnds} to ${next.lineEnds}`);
  return { hunks: findHunks(old.text, next.text, context), notes, isBinary: false, ...shown };
}

/** Undefined for what is no text. */
export function decode(bytes: Buffer): Text | undefined {
  const mark = bytes.toString("hex", 0, 2);
  const wide = mark === "fffe" ? "UTF-16LE" : mark === "feff" ? "UTF-16BE" : undefined;
  const encoding = wide ?? (isUtf8(bytes) ? "UTF-8" : "Latin-1");
  const text = new TextDecoder(encoding === "Latin-1" ? "windows-1252" : encoding).decode(bytes);
  // Any bytes are valid Latin-1, so there a control character is taken as a sign of a binary file.
  if (text.includes("\0") || (encoding === "Latin-1" && /[^\P{Cc}\s\x80-\x9f]/u.test(text))) return undefined;
  const [hasCrlf, hasLf] = [text.includes("\r\n"), /(?<!\r)\n/.test(text)];
  const lineEnds = hasCrlf === hasLf ? undefined : hasCrlf ? "CRLF" : "LF";
  return {
    text: lineEnds === "CRLF" ? text.replaceAll("\r\n", "\n") : text,
    encoding: bytes.toString("hex", 0, 3) === "efbbbf" ? "UTF-8 with a byte order mark" : encoding,
    lineEnds,
  };
}

function imageOf(path: string, bytes: Buffer | undefined): string | undefined {
  const start = bytes?.toString("latin1", 0, 12) ?? "";
  const type = /\.svg$/i.test(path)
    ? "image/svg+xml"
    : Object.entries(IMAGE_STARTS).find(([, pattern]) => pattern.test(start))?.[0];
  return bytes && type && `data:${type};base64,${bytes.toString("base64")}`;
}
