import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { replyTooLarge } from "../relay/body-text.ts";

/** A reader stops at a stream's last event, just before the body ends. Waiting for the end saves the connection. */
const END_GRACE_MS = 250;

export interface BodyOptions {
  /** Whether to hand over each whole line as it comes, or the whole body at its end. */
  byLine: boolean;
  /** Of the whole body, or of one line. */
  maxBytes: number;
  redact(text: string): string;
  /** What to throw when the connection fails. */
  failure(cause: unknown): unknown;
}

/** A response's text, in pieces that never split a secret. It reads from the socket only while its reader keeps up. */
export class HttpBody implements AsyncIterableIterator<string> {
  readonly #response: IncomingMessage;
  readonly #source: Readable;
  readonly #options: BodyOptions;
  #ready = "";
  #partial = "";
  #partialBytes = 0;
  #end: { error?: unknown } | undefined;
  #wake: (() => void) | undefined;

  constructor(response: IncomingMessage, options: BodyOptions) {
    this.#response = response;
    this.#options = options;
    this.#source = decompressed(response);
    this.#source
      .setEncoding("utf8")
      .on("data", (text: string) => this.#receive(text))
      .on("end", () => {
        this.#ready += this.#partial;
        this.#finish({});
      })
      .on("error", (cause) => this.#finish({ error: options.failure(cause) }));
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<string>> {
    while (this.#ready === "" && !this.#end) {
      this.#source.resume();
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    const text = this.#ready;
    this.#ready = "";
    if (text) return { done: false, value: this.#options.redact(text) };
    if (this.#end && "error" in this.#end) throw this.#end.error;
    return { done: true, value: undefined };
  }

  return(): Promise<IteratorResult<string>> {
    const response = this.#response;
    if (!this.#end && !response.complete) {
      const timer = setTimeout(() => response.destroy(), END_GRACE_MS).unref();
      response.once("close", () => clearTimeout(timer));
    }
    this.#finish({});
    this.#source.resume();
    return Promise.resolve({ done: true, value: undefined });
  }

  #receive(text: string): void {
    if (this.#end) return;
    const cut = this.#options.byLine ? lastLineEnd(text) : 0;
    if (cut === 0) {
      this.#partial += text;
      this.#partialBytes += Buffer.byteLength(text);
      if (this.#partialBytes <= this.#options.maxBytes) return;
      this.#finish({ error: replyTooLarge(this.#options.maxBytes) });
      this.#response.destroy();
      return;
    }
    this.#ready += this.#partial + text.slice(0, cut);
    this.#partial = text.slice(cut);
    this.#partialBytes = Buffer.byteLength(this.#partial);
    if (this.#ready.length > 65_536) this.#source.pause();
    this.#wake?.();
  }

  #finish(end: { error?: unknown }): void {
    this.#end ??= end;
    this.#partial = "";
    this.#wake?.();
  }
}

function lastLineEnd(text: string): number {
  return text.endsWith("\n") ? text.length : Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
}

/** No compression is asked for, but some gateways apply it all the same. */
function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers["content-encoding"];
  if (encoding !== "gzip" && encoding !== "deflate" && encoding !== "br") return response;
  const zlib = process.getBuiltinModule("node:zlib");
  const inflater = encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip();
  return process.getBuiltinModule("node:stream").pipeline(response, inflater, () => {});
}
