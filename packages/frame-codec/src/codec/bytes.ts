// The few operations on bytes that the codec needs. Node's `Buffer` is several times faster than the web's classes, so
// it is used where it exists. It is not imported, since a bundler for browsers would then fail.

import { attempt } from "@fairlead/internals";

interface Bytes {
  /** The same memory, in the class that the other functions take. */
  view(bytes: ArrayBufferView): Uint8Array;
  /** Not zeroed. */
  allocate(size: number): Uint8Array;
  /** Undefined for invalid UTF-8. A byte order mark is kept. */
  decodeUtf8(bytes: Uint8Array): string | undefined;
  /** `before` and `after` are bytes of room that the caller fills. */
  encodeUtf8(text: string, before?: number, after?: number): Uint8Array;
  toBase64(bytes: Uint8Array): string;
  /** Undefined unless it is exactly what `toBase64` would give. */
  fromBase64(line: Uint8Array): Uint8Array | undefined;
}

function nodeBytes({ Buffer, isAscii, isUtf8, transcode }: typeof import("node:buffer")): Bytes {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  // Node 22 decodes long text several times faster by way of UTF-16. By Node 24.16, the direct way is the faster.
  // Bun claims to be a Node, but has no `transcode`.
  const isDirect = process.versions.bun || major > 24 || (major === 24 && minor >= 16);
  const transcodeFromBytes = isDirect ? Number.POSITIVE_INFINITY : 2048;
  return {
    view: (bytes) => (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)),
    allocate: (size) => Buffer.allocUnsafe(size),
    decodeUtf8(bytes: Buffer) {
      if (isAscii(bytes)) return bytes.toString("latin1");
      if (!isUtf8(bytes)) return undefined;
      if (bytes.length < transcodeFromBytes) return bytes.toString();
      return transcode(bytes, "utf8", "utf16le").toString("utf16le");
    },
    encodeUtf8(text, before = 0, after = 0) {
      const size = Buffer.byteLength(text);
      const bytes = Buffer.allocUnsafe(before + size + after);
      bytes.write(text, before, size === text.length ? "latin1" : "utf8");
      return bytes;
    },
    toBase64: (bytes: Buffer) => bytes.toString("base64"),
    fromBase64(line: Buffer) {
      // Node's decoder skips what it does not know; only encoding the result again shows that nothing was skipped.
      const text = line.toString("latin1");
      const decoded = Buffer.from(text, "base64");
      return decoded.toString("base64") === text ? decoded : undefined;
    },
  };
}

const CHARS_AT_ONCE = 8192;

function webBytes(): Bytes {
  const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { fatal: true, ignoreBOM: true })];

  function latin1(bytes: Uint8Array): string {
    let text = "";
    for (let at = 0; at < bytes.length; at += CHARS_AT_ONCE)
      text += String.fromCharCode(...bytes.subarray(at, at + CHARS_AT_ONCE));
    return text;
  }
  return {
    view: (bytes) => new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength),
    allocate: (size) => new Uint8Array(size),
    // A browser's decoder refuses memory that is shared or can grow, so it gets a copy.
    decodeUtf8: (bytes) => attempt(() => decoder.decode(bytes.slice())),
    encodeUtf8(text, before = 0, after = 0) {
      const encoded = encoder.encode(text);
      const bytes = new Uint8Array(before + encoded.length + after);
      bytes.set(encoded, before);
      return bytes;
    },
    toBase64: (bytes) => btoa(latin1(bytes)),
    fromBase64(line) {
      const text = latin1(line);
      const decoded = attempt(() => atob(text));
      if (decoded === undefined || btoa(decoded) !== text) return undefined;
      return Uint8Array.from(decoded, (char) => char.charCodeAt(0));
    },
  };
}

const nodeBuffer = (globalThis as { process?: Partial<NodeJS.Process> }).process?.getBuiltinModule?.("node:buffer");

export const platform: Bytes = nodeBuffer ? nodeBytes(nodeBuffer) : webBytes();

export function concat(pieces: readonly Uint8Array[]): Uint8Array {
  const whole = platform.allocate(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}
