import { platform } from "./bytes.ts";

const SMALL_BYTES = 256 * 1024;

/**
 * The bytes of a frame that has not ended yet. They are copied, since callers may reuse their chunks, into one
 * buffer, so that neither huge frames nor one-byte chunks cost more than their size.
 */
export class PartialFrame {
  length = 0;
  /** Grows by doubling, and is kept from frame to frame. */
  #small = platform.allocate(0);
  /** Reserves address space for the largest frame and grows in place, which saves a copy of everything. */
  #large: ArrayBuffer | undefined;
  readonly #maxBytes: number;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  append(chunk: Uint8Array, start: number, end: number): void {
    const needed = this.length + end - start;
    const room = needed > SMALL_BYTES ? this.#growLarge(needed) : this.#growSmall(needed);
    room.set(chunk.subarray(start, end), this.length);
    this.length = needed;
  }

  /** Empties it. The result is valid until the next `append`. */
  take(): Uint8Array {
    const bytes = this.#large
      ? platform.view(new Uint8Array(this.#large, 0, this.length))
      : this.#small.subarray(0, this.length);
    this.#large = undefined;
    this.length = 0;
    return bytes;
  }

  #growSmall(needed: number): Uint8Array {
    if (needed <= this.#small.length) return this.#small;
    const grown = platform.allocate(Math.min(Math.max(needed * 2, 1024), SMALL_BYTES));
    grown.set(this.#small.subarray(0, this.length));
    return (this.#small = grown);
  }

  #growLarge(needed: number): Uint8Array {
    if (!this.#large) {
      this.#large = new ArrayBuffer(needed, { maxByteLength: this.#maxBytes });
      new Uint8Array(this.#large).set(this.#small.subarray(0, this.length));
    }
    if (needed > this.#large.byteLength) this.#large.resize(Math.min(needed * 2, this.#maxBytes));
    return new Uint8Array(this.#large, 0, needed);
  }
}
