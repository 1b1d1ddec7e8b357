/** Moves `index` by `step` until it no longer splits a UTF-8 character. */
export function characterBoundary(bytes: Uint8Array, index: number, step: 1 | -1): number {
  let boundary = index;
  while (Math.abs(boundary - index) < 3 && ((bytes[boundary] ?? 0) & 0xc0) === 0x80) boundary += step;
  return Math.max(0, boundary);
}

/** Keeps the start and the end of a stream of any length, in bounded memory. */
export class HeadAndTail {
  readonly #maxBytes: number;
  #head: Buffer | undefined;
  #recent: Buffer[] = [];
  #recentBytes = 0;
  #totalBytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  push(chunk: Buffer): void {
    this.#recent.push(chunk);
    this.#recentBytes += chunk.length;
    this.#totalBytes += chunk.length;
    if (this.#recentBytes <= 2 * this.#maxBytes) return;
    const joined = Buffer.concat(this.#recent);
    this.#head ??= joined;
    this.#recent = [joined.subarray(-this.#maxBytes)];
    this.#recentBytes = this.#maxBytes;
  }

  /** `remark` goes beside the count of what was dropped. */
  toString(remark = ""): string {
    const recent = Buffer.concat(this.#recent);
    if (this.#totalBytes <= this.#maxBytes) return recent.toString();
    const half = Math.floor(this.#maxBytes / 2);
    const start = this.#head ?? recent;
    const head = start.subarray(0, characterBoundary(start, half, -1));
    const tail = recent.subarray(characterBoundary(recent, recent.length - half, 1));
    return `${head.toString()}\n[${this.#totalBytes - head.length - tail.length} bytes dropped${remark}]\n${tail.toString()}`;
  }
}
