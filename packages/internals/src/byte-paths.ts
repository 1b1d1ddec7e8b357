// A name on disk is bytes, and need not be UTF-8. A byte string has one character for each byte. Users see text, in
// which a stray byte B is the lone surrogate U+DC00 + B.
import { isUtf8 } from "node:buffer";

const NOT_ASCII = /[\u0080-\uffff]/;

export function toText(path: string): string {
  if (!NOT_ASCII.test(path)) return path;
  return path.replace(
    /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g,
    (run) => {
      const bytes = Buffer.from(run, "latin1");
      return isUtf8(bytes) ? bytes.toString() : String.fromCharCode(...Array.from(bytes, (byte) => 0xdc00 + byte));
    },
  );
}

export function fromText(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  return text.replace(/[\u0080-\u{10ffff}]/gu, (character) =>
    /^[\udc80-\udcff]$/.test(character)
      ? String.fromCharCode(character.charCodeAt(0) - 0xdc00)
      : Buffer.from(character).toString("latin1"),
  );
}

/** The form that `node:fs` takes. */
export function forSystem(path: string): string | Buffer {
  return NOT_ASCII.test(path) ? Buffer.from(path, "latin1") : path;
}
