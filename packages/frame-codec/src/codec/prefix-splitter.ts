import type { FrameParser } from "./frame-parser.ts";
import { PartialFrame } from "./partial-frame.ts";

export const PREFIX_BYTES = 4;

/** Splits frames that each follow their length, as four big-endian bytes. */
export class PrefixSplitter {
  readonly #parser: FrameParser;
  readonly #partial: PartialFrame;
  #prefixBytesSeen = 0;
  /** The prefix while it is being read, then the number of body bytes still to come. */
  #remaining = 0;
  #isSkipping = false;

  constructor(parser: FrameParser) {
    this.#parser = parser;
    this.#partial = new PartialFrame(parser.limits.maxFrameBytes);
  }

  push(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; ) {
      if (this.#prefixBytesSeen < PREFIX_BYTES) {
        this.#remaining = this.#remaining * 256 + (chunk[at++] ?? 0);
        if (++this.#prefixBytesSeen < PREFIX_BYTES) continue;
        this.#isSkipping = this.#remaining > this.#parser.limits.maxFrameBytes;
        if (this.#isSkipping) this.#parser.failTooLarge();
      }
      const end = Math.min(chunk.length, at + this.#remaining);
      this.#remaining -= end - at;
      if (!this.#isSkipping) this.#body(chunk, at, end);
      if (this.#remaining === 0) {
        this.#prefixBytesSeen = 0;
        this.#parser.position++;
      }
      at = end;
    }
  }

  end(): void {
    const isSkipping = this.#prefixBytesSeen === PREFIX_BYTES && this.#isSkipping;
    if (this.#prefixBytesSeen === 0 || isSkipping) return;
    this.#parser.fail("truncated", "was cut off: the input ended inside it", this.#partial.take());
  }

  #body(chunk: Uint8Array, start: number, end: number): void {
    if (this.#remaining === 0 && this.#partial.length === 0) return this.#parser.parseBytes(chunk.subarray(start, end));
    this.#partial.append(chunk, start, end);
    if (this.#remaining === 0) this.#parser.parseBytes(this.#partial.take());
  }
}
