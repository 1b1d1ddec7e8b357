import type { FrameError } from "../errors.ts";

/** Carries JSON values both ways, in order. A `Channel` runs on one; a transport may also wrap another. */
export interface Transport {
  /** Begins delivery, never before it has returned. Called once. */
  start(receiver: TransportReceiver): void;
  /**
   * Queues a frame at once, so that calls keep their order, and resolves when there is room for more.
   * Rejects if the frame cannot be sent; the transport stays usable unless the code is `closed`.
   */
  send(frame: unknown): Promise<void>;
  /** Writes out what is queued, then ends the connection. Never rejects. */
  close(): Promise<void>;
  /** Ends the connection now and drops what is queued. Settles waiting `send` and `close` calls. */
  destroy(): void;
}

/** None of these may throw. */
export interface TransportReceiver {
  onFrame(frame: unknown): void;
  /** A frame could not be decoded; later ones still come. */
  onError(error: FrameError): void;
  /** Called once, whichever end closed. No frame follows. `cause` is absent after an orderly end. */
  onClose(cause?: Error): void;
  /** Bytes arrived: a sign of life, even in the middle of a long frame. */
  onActivity?(): void;
}
