/** Keeps the head and the tail of a stream in bounded memory. */
export class ClippedOutput {
  readonly #headLimit: number;
  readonly #tailLimit: number;
  #head: Buffer[] = [];
  #tail: Buffer[] = [];
  #tailBytes = 0;
  #totalBytes = 0;

  constructor(maxBytes: number) {
    this.#headLimit = Math.floor(maxBytes / 2);
    this.#tailLimit = maxBytes - this.#headLimit;
  }

  push(bytes: Buffer): void {
    const room = Math.max(0, this.#headLimit - this.#totalBytes);
    this.#totalBytes += bytes.length;
    if (room > 0) this.#head.push(bytes.subarray(0, room));
    if (bytes.length <= room) return;
    this.#tail.push(bytes.subarray(room));
    this.#tailBytes += bytes.length - room;
    if (this.#tailBytes < 2 * this.#tailLimit) return;
    let stale = 0;
    for (const chunk of this.#tail) {
      if (this.#tailBytes - chunk.length < this.#tailLimit) break;
      this.#tailBytes -= chunk.length;
      stale++;
    }
    this.#tail.splice(0, stale);
  }

  /** A cut never splits a character. Bytes that are not UTF-8 become U+FFFD. */
  read(): { text: string; droppedBytes: number } {
    if (this.#totalBytes === 0) return { text: "", droppedBytes: 0 };
    if (this.#totalBytes <= this.#headLimit + this.#tailLimit) {
      return { text: Buffer.concat([...this.#head, ...this.#tail]).toString(), droppedBytes: 0 };
    }
    const head = withoutCutEnd(Buffer.concat(this.#head));
    const tail = withoutCutStart(Buffer.concat(this.#tail).subarray(-this.#tailLimit));
    const droppedBytes = this.#totalBytes - head.length - tail.length;
    return { text: head.toString() + gap(droppedBytes) + tail.toString(), droppedBytes };
  }
}

/** Cuts the middle out of a text. If it was cut there before, `droppedBefore` keeps the count true. */
export function clip(text: string, maxBytes: number, droppedBefore = 0): string {
  const output = new ClippedOutput(maxBytes);
  output.push(Buffer.from(text));
  const { text: kept, droppedBytes } = output.read();
  if (droppedBefore === 0 || droppedBytes === 0) return kept;
  const total = droppedBytes + droppedBefore - Buffer.byteLength(gap(droppedBefore));
  return kept.replace(gap(droppedBytes), gap(total));
}

function gap(bytes: number): string {
  return `\n[… ${bytes} bytes dropped …]\n`;
}

function isContinuation(byte: number | undefined): boolean {
  return ((byte ?? 0) & 0xc0) === 0x80;
}

function withoutCutStart(bytes: Buffer): Buffer {
  let start = 0;
  while (start < 3 && isContinuation(bytes[start])) start++;
  return bytes.subarray(start);
}

function withoutCutEnd(bytes: Buffer): Buffer {
  let lead = bytes.length - 1;
  while (lead > bytes.length - 4 && isContinuation(bytes[lead])) lead--;
  const byte = bytes[lead] ?? 0;
  const width = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
  return lead + width > bytes.length ? bytes.subarray(0, lead) : bytes;
}
