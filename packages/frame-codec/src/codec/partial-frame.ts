const EMPTY = Buffer.alloc(0);
const KEPT_CAPACITY_BYTES = 256 * 1024;

/**
 * The bytes of a frame that has not ended yet. They are copied, since callers may reuse their chunks, into one
 * buffer that grows geometrically, so that neither huge frames nor one-byte chunks cost more than their size.
 */
export class PartialFrame {
  length = 0;
  #buffer = EMPTY;
  readonly #maxBytes: number;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  append(chunk: Buffer, start: number, end: number): void {
    const needed = this.length + end - start;
    if (needed > this.#buffer.length) {
      const grown = Buffer.allocUnsafeSlow(Math.max(needed, Math.min(Math.max(needed * 4, 1024), this.#maxBytes)));
      this.#buffer.copy(grown, 0, 0, this.length);
      this.#buffer = grown;
    }
    chunk.copy(this.#buffer, this.length, start, end);
    this.length = needed;
  }

  /** Empties it. The result is valid until the next `append`. */
  take(): Buffer {
    const bytes = this.#buffer.subarray(0, this.length);
    if (this.#buffer.length > KEPT_CAPACITY_BYTES) this.#buffer = EMPTY;
    this.length = 0;
    return bytes;
  }
}
