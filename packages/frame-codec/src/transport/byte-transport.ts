import { concat } from "../codec/bytes.ts";
import { createDecoder } from "../codec/decoder.ts";
import { encodeFrame } from "../codec/encoder.ts";
import { assertFraming, type FrameLimits, type Framing, positive, resolveLimits } from "../codec/limits.ts";
import { FrameError } from "../errors.ts";
import type { Transport, TransportReceiver } from "./transport.ts";

export interface TransportOptions extends FrameLimits {
  /** Default "ndjson". */
  framing?: Framing;
  /** How much a sender that does not await `send` may queue before it gets `queue_full`. Default 64 MiB. */
  maxQueuedBytes?: number;
  /** With a line framing, starts each frame with a newline, so that a stray unfinished line cannot swallow it. */
  leadingNewline?: boolean;
}

/** What a kind of stream must supply to become a transport. */
export interface BytePipe {
  read(onBytes: (bytes: Uint8Array) => void, onEnd: (cause?: Error) => void): void;
  /** Calls back once the bytes have left this process, or have failed to. */
  write(bytes: Uint8Array, done: (error?: Error | null) => void): void;
  end(): Promise<void>;
  destroy(): void;
}

const HIGH_WATER_BYTES = 256 * 1024;
/** After a failed write, how long to wait for frames that the peer sent before it went. */
const LAST_WORDS_MS = 100;
const ROOM = Promise.resolve();

export class ByteTransport implements Transport {
  readonly #pipe: BytePipe;
  readonly #framing: Framing;
  readonly #limits: FrameLimits;
  readonly #maxQueuedBytes: number;
  readonly #lead: Uint8Array | undefined;
  readonly #ended = Promise.withResolvers<void>();
  #receiver: TransportReceiver | undefined;
  #state: "open" | "closing" | "closed" = "open";
  #cause: Error | undefined;
  /** Frames sent in one tick go out in one write. */
  #batch: Uint8Array[] = [];
  #queuedBytes = 0;
  #room: PromiseWithResolvers<void> | undefined;
  #lastWords: NodeJS.Timeout | undefined;

  constructor(pipe: BytePipe, options: TransportOptions) {
    const { framing = "ndjson", maxQueuedBytes = 64 * 2 ** 20, leadingNewline = false } = options;
    assertFraming(framing);
    this.#pipe = pipe;
    this.#framing = framing;
    this.#limits = resolveLimits(options);
    this.#maxQueuedBytes = positive("maxQueuedBytes", maxQueuedBytes);
    this.#lead = leadingNewline && framing !== "length-prefix" ? Uint8Array.of(0x0a) : undefined;
  }

  start(receiver: TransportReceiver): void {
    if (this.#receiver) throw new TypeError("This transport has already been started");
    this.#receiver = receiver;
    if (this.#state === "closed") return queueMicrotask(() => receiver.onClose(this.#cause));
    const decoder = createDecoder({
      ...this.#limits,
      framing: this.#framing,
      // To drop the frame would leave its request unanswered. A schema that wants a number refuses a raw one.
      keepsRawNumbers: true,
      onFrame: (frame) => {
        if (this.#state !== "closed") receiver.onFrame(frame);
      },
      onError: (error) => {
        // An absurd length most likely means stray bytes, after which no boundary can be trusted.
        if (this.#framing === "length-prefix" && error.code === "frame_too_large") this.#finish(error);
        else if (this.#state !== "closed") receiver.onError(error);
      },
    });
    this.#pipe.read(
      (bytes) => {
        if (this.#state === "closed") return;
        receiver.onActivity?.();
        decoder.push(bytes);
      },
      (cause) => {
        decoder.end();
        this.#finish(cause);
      },
    );
  }

  send(frame: unknown): Promise<void> {
    if (this.#state !== "open") return Promise.reject(this.#closedError());
    if (this.#queuedBytes > this.#maxQueuedBytes) {
      const message = `Over ${this.#maxQueuedBytes} bytes (maxQueuedBytes) wait for a peer that is not reading; await each send`;
      return Promise.reject(new FrameError("queue_full", message));
    }
    try {
      const bytes = encodeFrame(frame, this.#framing, this.#limits);
      if (this.#batch.length === 0) process.nextTick(() => this.#flush());
      if (this.#lead) this.#enqueue(this.#lead);
      this.#enqueue(bytes);
    } catch (error) {
      return Promise.reject(error);
    }
    return this.#queuedBytes <= HIGH_WATER_BYTES ? ROOM : (this.#room ??= Promise.withResolvers()).promise;
  }

  close(): Promise<void> {
    if (this.#state === "open") {
      this.#state = "closing";
      this.#flush();
      this.#pipe.end().then(
        () => this.#finish(),
        (cause: Error) => this.#finish(cause),
      );
    }
    return this.#ended.promise;
  }

  destroy(): void {
    this.#finish();
  }

  #enqueue(bytes: Uint8Array): void {
    this.#batch.push(bytes);
    this.#queuedBytes += bytes.length;
  }

  #flush(): void {
    const [first] = this.#batch;
    if (!first) return;
    const bytes = this.#batch.length === 1 ? first : concat(this.#batch);
    this.#batch = [];
    const size = bytes.length;
    this.#pipe.write(bytes, (error) => {
      if (this.#state === "closed") return;
      if (error) {
        this.#lastWords ??= setTimeout(() => this.#finish(error), LAST_WORDS_MS);
        return;
      }
      this.#queuedBytes -= size;
      if (this.#queuedBytes > HIGH_WATER_BYTES) return;
      this.#room?.resolve();
      this.#room = undefined;
    });
  }

  #finish(cause?: Error): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.#cause = cause;
    this.#batch = [];
    clearTimeout(this.#lastWords);
    this.#pipe.destroy();
    this.#room?.reject(this.#closedError());
    this.#ended.resolve();
    this.#receiver?.onClose(cause);
  }

  #closedError(): FrameError {
    const cause = this.#cause;
    return new FrameError("closed", cause ? `The connection broke: ${cause.message}` : "The connection is closed", {
      cause,
    });
  }
}
