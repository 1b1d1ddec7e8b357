import { encodeFrame, FrameError, type Transport, type TransportReceiver } from "@fairlead/frame-codec";
import { abortable, parseExactly } from "@fairlead/internals";
import { asError, OutboxError } from "../errors.ts";
import { Attachment, type AttachmentOwner } from "./attachment.ts";
import { Ledger } from "./ledger.ts";
import { type LinkSettings, resolveSettings } from "./settings.ts";
import type { Link, LinkOptions } from "./types.ts";

const ROOM = Promise.resolve();
const utf8 = new TextDecoder();

/** Opens, or resumes, one end of a link. Nothing is read from a connection until the link is started. */
export async function openLink(options: LinkOptions): Promise<Link> {
  const settings = resolveSettings(options);
  return new ResumableLink(await Ledger.open(options.store, options.name), settings);
}

export class ResumableLink implements Link {
  readonly #ledger: Ledger;
  readonly #settings: LinkSettings;
  readonly #owner: AttachmentOwner;
  readonly #life = new AbortController();
  readonly #ended = Promise.withResolvers<void>();
  #receiver: TransportReceiver | undefined;
  #attachment: Attachment | undefined;
  #room: PromiseWithResolvers<void> | undefined;
  #drain: PromiseWithResolvers<void> | undefined;
  #closedBy: "caller" | "peer" | undefined;
  #cancelDeadline: (() => void) | undefined;
  #cause: Error | undefined;

  constructor(ledger: Ledger, settings: LinkSettings) {
    this.#ledger = ledger;
    this.#settings = settings;
    const onFailed = (error: Error): void => this.#end(error);
    this.#owner = {
      ledger,
      clock: settings.clock,
      probeIntervalMs: settings.probeIntervalMs,
      windowShare: (seq) => this.#windowShare(seq),
      isDraining: () => this.#drain !== undefined || this.#closedBy !== undefined,
      onFrame: (frame) => this.#deliver(frame),
      onError: (error) => this.#receiver?.onError(error),
      onActivity: () => this.#receiver?.onActivity?.(),
      onAttached: () => {
        settings.onEvent({ type: "attached" });
        this.#review();
      },
      onAcknowledged: () => this.#review(),
      onDetached: (cause) => {
        this.#detach();
        if (this.#closedBy) this.#review();
        else settings.onEvent({ type: "detached", cause });
      },
      onPeerClosed: () => {
        this.#detach();
        this.#beginClosing("peer");
      },
      onFailed,
    };
    const onCommitted = (): void => {
      this.#attachment?.flush();
      this.#review();
    };
    ledger.listener = { onCommitted, onFailed };
    const { signal } = ledger.log;
    if (signal.aborted) onFailed(asError(signal.reason));
    else signal.addEventListener("abort", () => onFailed(asError(signal.reason)));
  }

  get received(): number {
    return this.#ledger.cursor.received;
  }

  get sent(): number {
    return this.#ledger.queued;
  }

  get unacknowledged(): number {
    return this.#ledger.queued - this.#ledger.acknowledged;
  }

  get isAttached(): boolean {
    return this.#attachment?.isAttached ?? false;
  }

  get signal(): AbortSignal {
    return this.#life.signal;
  }

  start(receiver: TransportReceiver): void {
    if (this.#receiver) throw new TypeError("This link has already been started");
    this.#receiver = receiver;
    if (this.signal.aborted) queueMicrotask(() => receiver.onClose(this.#cause));
    else this.#attachment?.start();
  }

  attach(transport: Transport): void {
    if (this.signal.aborted || this.#closedBy === "peer") return transport.destroy();
    this.#detach();
    this.#attachment = new Attachment(transport, this.#owner);
    if (this.#receiver) this.#attachment.start();
  }

  send(frame: unknown): Promise<void> {
    const ledger = this.#ledger;
    const { maxQueuedBytes } = this.#settings;
    if (this.#closedBy || this.signal.aborted) return Promise.reject(this.#closedError());
    if (ledger.bytesUpTo(ledger.queued) > maxQueuedBytes) {
      const message = `Over ${maxQueuedBytes} bytes (maxQueuedBytes) wait for the peer to acknowledge; await each send`;
      return Promise.reject(new FrameError("queue_full", message));
    }
    try {
      // A copy, as the peer will see it: the caller may change its object before the frame is sent again.
      const bytes = encodeFrame(frame, "ndjson", this.#settings);
      ledger.enqueue(parseExactly(utf8.decode(bytes)), bytes.length);
    } catch (error) {
      return Promise.reject(error);
    }
    return this.#windowShare(ledger.queued) < 1 ? ROOM : (this.#room ??= quietResolvers()).promise;
  }

  acknowledgeAfter(effect: Promise<unknown>): void {
    this.#ledger.holdFor(effect);
  }

  async drained({ signal }: { signal?: AbortSignal } = {}): Promise<void> {
    signal?.throwIfAborted();
    if (this.unacknowledged === 0) return;
    if (this.signal.aborted) throw this.#closedError();
    if (!this.#drain) this.#attachment?.sync(true);
    await abortable((this.#drain ??= quietResolvers()).promise, signal);
  }

  close(): Promise<void> {
    if (this.unacknowledged > 0 && !this.#closedBy) this.#attachment?.sync(true);
    this.#beginClosing("caller");
    return this.#ended.promise;
  }

  destroy(): void {
    this.#detach();
    this.#end();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #windowShare(seq: number): number {
    const { windowFrames, windowBytes } = this.#settings;
    return Math.max((seq - this.#ledger.acknowledged) / windowFrames, this.#ledger.bytesUpTo(seq) / windowBytes);
  }

  #deliver(frame: unknown): void {
    try {
      this.#receiver?.onFrame(frame);
    } catch (thrown) {
      // Ending now keeps the frame from being acknowledged.
      this.#end(asError(thrown));
    }
  }

  /** Settles whatever waited for an acknowledgement or a commit. */
  #review(): void {
    if (this.#room && this.#windowShare(this.#ledger.queued) < 1) {
      this.#room.resolve();
      this.#room = undefined;
    }
    if (this.unacknowledged === 0) {
      this.#drain?.resolve();
      this.#drain = undefined;
    }
    if (!this.#closedBy || !this.#ledger.isSettled) return;
    if (this.#attachment && this.#receiver && (this.unacknowledged > 0 || !this.isAttached)) return;
    this.#attachment?.sayGoodbye();
    this.#endClosing();
  }

  #beginClosing(by: "caller" | "peer"): void {
    if (this.signal.aborted) return;
    this.#closedBy = by === "peer" ? by : (this.#closedBy ?? by);
    this.#cancelDeadline ??= this.#settings.clock(this.#settings.closeTimeoutMs, () => {
      this.#detach();
      this.#endClosing();
    });
    this.#review();
  }

  #endClosing(): void {
    if (this.unacknowledged === 0 || this.#closedBy === "peer") return this.#end();
    this.#end(new OutboxError("closed", `The link closed with frames unacknowledged: ${this.unacknowledged}`));
  }

  #detach(): void {
    const attachment = this.#attachment;
    this.#attachment = undefined;
    attachment?.stop();
    attachment?.transport.destroy();
  }

  /** Every end of the link goes through here. What is queued on the connection is still written: it may tell the peer why. */
  #end(cause?: Error): void {
    if (this.signal.aborted) return;
    this.#cause = cause;
    this.#cancelDeadline?.();
    this.#attachment?.stop();
    this.#life.abort(cause ?? new OutboxError("closed", "The link is closed"));
    this.#room?.reject(this.#closedError());
    this.#drain?.reject(this.#closedError());
    const cancel = this.#settings.clock(this.#settings.closeTimeoutMs, () => this.#detach());
    void Promise.allSettled([this.#ledger.log.close(), this.#attachment?.transport.close()]).then(() => {
      cancel();
      this.#ended.resolve();
    });
    this.#receiver?.onClose(cause);
  }

  #closedError(): FrameError {
    const cause = this.#cause;
    return new FrameError("closed", cause ? `The link ended: ${cause.message}` : "The link is closed", { cause });
  }
}

/** A promise that may be rejected with nobody waiting for it, without crashing the process. */
function quietResolvers(): PromiseWithResolvers<void> {
  const resolvers = Promise.withResolvers<void>();
  resolvers.promise.catch(() => {});
  return resolvers;
}
