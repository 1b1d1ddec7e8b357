import { platform } from "./bytes.ts";
import type { FrameParser } from "./frame-parser.ts";
import { PartialFrame } from "./partial-frame.ts";

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const TAB = 0x09;
/** Room on a line for a BOM, a CR and stray blanks, none of which count towards the frame's size. */
const PADDING_BYTES = 64;
const BATCH_BYTES = 2 ** 20;

/** Splits on byte 0A alone, and looks at each byte once. */
export class LineSplitter {
  readonly #parser: FrameParser;
  readonly #isBase64: boolean;
  readonly #maxLineBytes: number;
  readonly #partial: PartialFrame;
  /** Inside a line that was already reported as too long. */
  #isSkipping = false;

  constructor(parser: FrameParser, isBase64: boolean) {
    const { maxFrameBytes } = parser.limits;
    this.#parser = parser;
    this.#isBase64 = isBase64;
    this.#maxLineBytes = (isBase64 ? 4 * Math.ceil(maxFrameBytes / 3) : maxFrameBytes) + PADDING_BYTES;
    this.#partial = new PartialFrame(this.#maxLineBytes);
  }

  push(chunk: Uint8Array): void {
    let start = 0;
    if (this.#partial.length > 0 || this.#isSkipping) {
      const end = chunk.indexOf(LF);
      this.#hold(chunk, 0, end === -1 ? chunk.length : end);
      if (end === -1) return;
      if (!this.#isSkipping) this.#line(this.#partial.take());
      this.#isSkipping = false;
      this.#parser.position++;
      start = end + 1;
    }
    while (start < chunk.length) {
      const firstEnd = chunk.indexOf(LF, start);
      if (firstEnd === -1) return this.#hold(chunk, start, chunk.length);
      const end = Math.max(firstEnd, chunk.lastIndexOf(LF, start + BATCH_BYTES)) + 1;
      this.#lines(chunk.subarray(start, end));
      start = end;
    }
  }

  /** A line without its end is never delivered: "12" may be the start of "123". */
  end(): void {
    const rest = trim(this.#partial.take());
    if (rest.length > 0) this.#parser.fail("truncated", "was cut off: the input ended before its newline", rest);
  }

  #hold(chunk: Uint8Array, start: number, end: number): void {
    if (this.#isSkipping) return;
    if (this.#partial.length + end - start <= this.#maxLineBytes) return this.#partial.append(chunk, start, end);
    this.#partial.take();
    this.#isSkipping = true;
    this.#parser.failTooLarge();
  }

  /** Whole lines. Decoding them as one string is what keeps small frames near the cost of `JSON.parse`. */
  #lines(bytes: Uint8Array): void {
    const parser = this.#parser;
    const canBatch = !this.#isBase64 && bytes.length <= parser.limits.maxFrameBytes;
    const text = canBatch ? platform.decodeUtf8(bytes) : undefined;
    if (text === undefined) {
      for (let start = 0; start < bytes.length; parser.position++) {
        const end = bytes.indexOf(LF, start);
        this.#line(bytes.subarray(start, end));
        start = end + 1;
      }
      return;
    }
    for (let start = 0; start < text.length; parser.position++) {
      const end = text.indexOf("\n", start);
      const first = text.charCodeAt(start);
      let last = end;
      while (last > start && isBlank(text.charCodeAt(last - 1))) last--;
      if (first === 0xfeff || isBlank(first)) this.#line(platform.encodeUtf8(text.slice(start, end)));
      else if (last > start) parser.parseText(text.slice(start, last));
      start = end + 1;
    }
  }

  #line(line: Uint8Array): void {
    if (line.length > this.#maxLineBytes) return this.#parser.failTooLarge();
    const body = trim(line);
    if (body.length === 0) return;
    if (!this.#isBase64) return this.#parser.parseBytes(body);
    const decoded = platform.fromBase64(body);
    if (decoded) this.#parser.parseBytes(decoded);
    else this.#parser.fail("invalid_base64", "is not base64", body);
  }
}

function isBlank(code: number | undefined): boolean {
  return code === CR || code === SPACE || code === TAB;
}

function trim(line: Uint8Array): Uint8Array {
  let start = line[0] === 0xef && line[1] === 0xbb && line[2] === 0xbf ? 3 : 0;
  let end = line.length;
  while (start < end && isBlank(line[start])) start++;
  while (end > start && isBlank(line[end - 1])) end--;
  return end - start === line.length ? line : line.subarray(start, end);
}
