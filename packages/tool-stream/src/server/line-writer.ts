/** The body of one response. */
export interface Sink {
  /** Sends the headers. It comes before any `write`, and is left out when the whole body is given to `end`. */
  open(): void;
  /** False when the reader is behind; the adapter then calls `drained()` once it has caught up. */
  write(text: string): boolean;
  end(text: string): void;
}

const TICK = '{"tick":true}\n';

/** Writes one call's lines, and holds back a bounded tail of its progress while the reader is behind. */
export class LineWriter {
  readonly #sink: Sink;
  readonly #tickMs: number;
  readonly #maxHeldBytes: number;
  readonly #opening: NodeJS.Immediate;
  #ticker: NodeJS.Timeout | undefined;
  #state: "flowing" | "blocked" | "ended" = "flowing";
  #held: string[] = [];
  #firstHeld = 0;
  #heldBytes = 0;
  #dropped = 0;

  constructor(sink: Sink, limits: { tickMs: number; maxProgressBytes: number }) {
    this.#sink = sink;
    this.#tickMs = limits.tickMs;
    this.#maxHeldBytes = limits.maxProgressBytes;
    // A tool that returns within this turn is answered in one write, and needs no timer.
    this.#opening = setImmediate(() => this.#open());
  }

  progress(text: string): void {
    // Tools written in JavaScript pass numbers and buffers too.
    const line = `{"progress":${JSON.stringify(String(text))}}\n`;
    if (this.#state === "flowing") this.#write(line);
    else if (this.#state === "blocked") this.#hold(line);
  }

  drained(): void {
    if (this.#state !== "blocked") return;
    this.#state = "flowing";
    const held = this.#takeHeld();
    if (held) this.#write(held);
  }

  end(line: string): void {
    if (this.#state === "ended") return;
    const held = this.#takeHeld();
    this.discard();
    this.#sink.end(held + line);
  }

  /** The reader has gone. */
  discard(): void {
    this.#state = "ended";
    this.#held = [];
    clearImmediate(this.#opening);
    clearInterval(this.#ticker);
  }

  #open(): void {
    if (this.#ticker) return;
    this.#sink.open();
    this.#ticker = setInterval(() => {
      if (this.#state === "flowing") this.#write(TICK);
    }, this.#tickMs);
  }

  #write(text: string): void {
    this.#open();
    if (!this.#sink.write(text)) this.#state = "blocked";
  }

  #hold(line: string): void {
    this.#held.push(line);
    this.#heldBytes += Buffer.byteLength(line);
    while (this.#heldBytes > this.#maxHeldBytes) {
      this.#heldBytes -= Buffer.byteLength(this.#held[this.#firstHeld] ?? "");
      this.#held[this.#firstHeld++] = "";
      this.#dropped++;
    }
    if (this.#firstHeld > this.#held.length / 2) {
      this.#held = this.#held.slice(this.#firstHeld);
      this.#firstHeld = 0;
    }
  }

  #takeHeld(): string {
    const dropped = this.#dropped;
    const notice = dropped && JSON.stringify({ progress: `\n[${dropped} progress updates dropped]\n`, dropped });
    const text = (notice ? `${notice}\n` : "") + this.#held.join("");
    this.#held = [];
    this.#firstHeld = this.#heldBytes = this.#dropped = 0;
    return text;
  }
}
