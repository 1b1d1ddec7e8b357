import { resolve } from "node:path";
import { encodeFrame, FrameError, type Transport, type TransportReceiver } from "@fairlead/frame-codec";
import { parseExactly } from "@fairlead/internals";
import { z } from "zod";
import { duration } from "../core/arguments.ts";
import { OutboxError, asError, storageError } from "../errors.ts";
import type { Log } from "../store.ts";
import { openSoleWriter } from "./sole-writer.ts";

export interface OutboxTransportOptions {
  /** Holds `head` and `frames/`. Created if it is missing. */
  path: string;
  /** Carries the envelopes. It is owned from the moment that the outbox opens. */
  transport: Transport;
  /** Default 30 s. */
  keepaliveMs?: number;
}

export interface OutboxTransport extends Transport, AsyncDisposable {
  /** The highest `req_id` published in this folder, by any process; 0 if none. Number new requests from the next. */
  readonly lastRequestId: number;
  /** The last `transport_in_seq` dispatched from this folder, by any process; 0 if none. */
  readonly lastInboundSeq: number;
}

const KEEPALIVE = "transport_keepalive";
const HIGH_WATER_BYTES = 1024 * 1024;
const MAX_QUEUED_BYTES = 64 * 2 ** 20;
const ROOM = Promise.resolve();
const utf8 = new TextDecoder();

const envelopeSchema = z.object({ transport_in_seq: z.int().positive(), frame: z.custom<Fields>(isObject) });
const cursorSchema = z.object({ inbound: z.int().nonnegative(), requestId: z.int().nonnegative() });
type Fields = Record<string, unknown>;
type Cursor = z.infer<typeof cursorSchema>;

/**
 * The runner's side of the live wire's durable mode. Each frame is synced to `path` before it goes to the transport,
 * so the host can fetch what it missed. Rejects with `locked` while another process has the folder open.
 *
 * Only a world-model-optimizer host needs it. That host never acknowledges, so the folder is never trimmed.
 *
 * - Outbound, `{ transport_seq, frame }` goes to `frames/NUMBER.json` (20 digits), then `head`, then the stream.
 * - Inbound, the next `{ transport_in_seq, frame }` is delivered and then acknowledged. A repeat is only acknowledged,
 *   and any other gets a negative acknowledgement.
 * - Frames that a listener sends synchronously go before the acknowledgement, and are committed with it. `shutdown` is
 *   acknowledged before it is delivered.
 * - `transport_keepalive` is neither numbered nor stored. The runner goes on even if nobody reads the stream.
 */
export async function openOutboxTransport(options: OutboxTransportOptions): Promise<OutboxTransport> {
  if (!options.path) throw new OutboxError("invalid_option", "path must name the outbox folder");
  const dir = resolve(options.path);
  const keepaliveMs = duration("keepaliveMs", options.keepaliveMs ?? 30_000);
  const log = await openSoleWriter(dir);
  const { data: cursor, error } = cursorSchema.safeParse(log.cursor ?? { inbound: 0, requestId: 0 });
  if (cursor) return new Outbox(log, cursor, options.transport, keepaliveMs);
  await log.close();
  throw storageError("damaged", dir, new Error("its cursor is not an outbox's", { cause: error }));
}

class Outbox implements OutboxTransport {
  readonly #log: Log;
  readonly #cursor: Cursor;
  readonly #transport: Transport;
  readonly #keepalive: NodeJS.Timeout;
  readonly #ended = Promise.withResolvers<void>();
  #receiver: TransportReceiver | undefined;
  #state: "open" | "closing" | "closed" = "open";
  #cause: Error | undefined;
  #queuedBytes = 0;
  /** Settles once every frame so far is on disk and handed to the transport. */
  #published: Promise<void> = ROOM;
  /** While `shutdown` waits for its ack, what arrives after it waits too. */
  #held: Promise<void> | undefined;

  constructor(log: Log, cursor: Cursor, transport: Transport, keepaliveMs: number) {
    this.#log = log;
    this.#cursor = cursor;
    this.#transport = transport;
    this.#keepalive = setInterval(() => this.#write({ type: KEEPALIVE }), keepaliveMs).unref();
  }

  get lastRequestId(): number {
    return this.#cursor.requestId;
  }

  get lastInboundSeq(): number {
    return this.#cursor.inbound;
  }

  start(receiver: TransportReceiver): void {
    if (this.#receiver) throw new TypeError("This transport has already been started");
    this.#receiver = receiver;
    if (this.#state === "closed") return queueMicrotask(() => receiver.onClose(this.#cause));
    this.#transport.start({
      onFrame: (envelope) => this.#inTurn(() => this.#receive(envelope)),
      onError: (error) => receiver.onError(error),
      onActivity: () => receiver.onActivity?.(),
      onClose: (cause) => this.#inTurn(() => this.#finish(cause)),
    });
  }

  send(frame: unknown): Promise<void> {
    if (this.#state !== "open") {
      return Promise.reject(new FrameError("closed", "The outbox is closed", { cause: this.#cause }));
    }
    if (this.#queuedBytes > MAX_QUEUED_BYTES) {
      return Promise.reject(new FrameError("queue_full", "Over 64 MiB wait for the outbox's disk; await each send"));
    }
    try {
      const bytes = encodeFrame(frame, "ndjson", { maxFrameBytes: 64 * 2 ** 20 - 1024, maxDepth: 511 });
      const copy: unknown = parseExactly(utf8.decode(bytes));
      if (!isObject(copy)) throw new FrameError("invalid_frame", "A frame must be an object");
      if (copy.type === KEEPALIVE) this.#write(copy);
      else this.#publish(copy, bytes.length);
    } catch (error) {
      return Promise.reject(error);
    }
    return this.#queuedBytes <= HIGH_WATER_BYTES ? ROOM : this.#published;
  }

  close(): Promise<void> {
    if (this.#state === "open") {
      this.#state = "closing";
      // Deferred, so that the frame whose listener is closing still gets its ack.
      void ROOM.then(() => this.#published)
        .then(() => this.#transport.close())
        .then(() => this.#finish());
    }
    return this.#ended.promise;
  }

  destroy(): void {
    this.#finish();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #inTurn(action: () => void): void {
    if (this.#held) void this.#held.then(() => this.#inTurn(action));
    else action();
  }

  #receive(value: unknown): void {
    if (this.#state !== "open" || !isObject(value) || value.type === KEEPALIVE) return;
    const expected = this.#cursor.inbound + 1;
    const envelope = envelopeSchema.safeParse(value).data;
    if (!envelope || envelope.transport_in_seq > expected) {
      // A frame can hold a number such as 1e999, which JSON reads but cannot write.
      const received: unknown = JSON.parse(JSON.stringify([value.transport_in_seq]));
      const echo = "transport_in_seq" in value ? { transport_in_seq: (received as unknown[])[0] } : {};
      return this.#publish({ type: "transport_nack", ...echo, expected_transport_in_seq: expected });
    }
    const { transport_in_seq, frame } = envelope;
    const ack = { type: "transport_ack", transport_in_seq };
    if (transport_in_seq < expected) return this.#publish(ack);

    this.#cursor.inbound = transport_in_seq;
    if (frame.type !== "shutdown") {
      this.#receiver?.onFrame(frame);
      return this.#publish(ack);
    }
    this.#publish(ack);
    this.#held = this.#published.then(() => {
      this.#held = undefined;
      if (this.#state === "open") this.#receiver?.onFrame(frame);
    });
  }

  /** Appends made in one tick share a commit, so a frame's replies, its ack and the cursor land together. */
  #publish(frame: Fields, size = 0): void {
    if (this.#state === "closed") return;
    if (Number.isSafeInteger(frame.req_id)) {
      this.#cursor.requestId = Math.max(this.#cursor.requestId, Number(frame.req_id));
    }
    this.#queuedBytes += size;
    this.#published = this.#log.appendAll([frame], { cursor: this.#cursor }).then(
      (seq) => {
        this.#queuedBytes -= size;
        this.#write({ transport_seq: seq, frame });
      },
      (thrown: unknown) => this.#finish(asError(thrown)),
    );
  }

  /** Never waits and never fails: the host reads from the disk what a stalled stream drops. */
  #write(value: Fields): void {
    this.#transport.send(value).catch(() => {});
  }

  #finish(cause?: Error): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    this.#cause = cause;
    clearInterval(this.#keepalive);
    this.#transport.destroy();
    // The receiver may exit the process, so it hears only once the accepted frames are on disk.
    const receiver = this.#receiver;
    void this.#log.close().then(() => {
      this.#ended.resolve();
      receiver?.onClose(cause);
    });
  }
}

function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
