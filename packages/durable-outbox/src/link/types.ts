import type { FrameLimits, Transport } from "@fairlead/frame-codec";
import type { Store } from "../store.ts";

/**
 * A transport that outlives its connections. Frames arrive once and in order, however often the connection is
 * replaced. A lost connection is not a close: the receiver's `onClose` means that the link itself has ended.
 *
 * `send` resolves as soon as there is room for more. `close` waits for the last acknowledgement if a connection is
 * attached, and ends the peer's link too. A link does not connect or authenticate by itself, and only a channel's
 * `deadAfterMs` notices a silent peer. A gap is repaired by sending everything again from there, which suits broken
 * connections, but not steady loss.
 *
 * After the receiver's crash, the frames since its last commit are delivered again under the same numbers. Frames that
 * its listener sends synchronously are stored with the received number, so they are sent once. For any other effect to
 * happen once, the receiver must:
 *
 * 1. Store `received` in the same atomic write as the effect, for example as a log's `cursor`.
 * 2. Skip the effect for a number that it has already stored.
 * 3. Pass the write to `acknowledgeAfter`.
 *
 * An effect that cannot share a write with the number, such as running a command, cannot be made exactly once. Journal
 * the intent first, and after a crash treat an intent with no result as an unknown outcome.
 */
export interface Link extends Transport, AsyncDisposable {
  /** The number of the last frame delivered, from 1. Inside `onFrame` it is that frame's. */
  readonly received: number;
  /** The number of the last frame sent. After a reopen it tells which of the frames sent before had been stored. */
  readonly sent: number;
  /** Frames sent that the peer has not acknowledged. */
  readonly unacknowledged: number;
  /** Whether the peer has answered on the current connection. */
  readonly isAttached: boolean;
  /** Aborted, with the reason, when the link ends. */
  readonly signal: AbortSignal;
  /** Takes over a new connection, not yet started, and destroys the one before. */
  attach(transport: Transport): void;
  /**
   * Call inside `onFrame`: the frame is acknowledged, and frames sent from now on leave, only once `effect` has
   * resolved. So it must not wait for the peer. If it rejects, the link ends.
   */
  acknowledgeAfter(effect: Promise<unknown>): void;
  /** Waits, across reconnects, until the peer has acknowledged every frame sent. */
  drained(options?: { signal?: AbortSignal }): Promise<void>;
}

export type LinkEvent =
  | { type: "attached" }
  /** The connection ended, whether or not the peer had answered on it. The link waits for another. */
  | { type: "detached"; cause: Error | undefined };

/** The frame limits must be a little under the connections', which they are by default: 64 MiB less 1 KiB, and 511. */
export interface LinkOptions extends FrameLimits {
  /** Keeps unacknowledged frames and the cursors. Closing the link leaves it open. */
  store: Store;
  /** The log to use. Opening it again resumes this end of the link. */
  name: string;
  /** Must not throw. */
  onEvent?(event: LinkEvent): void;
  /** How many frames may be unacknowledged before `send` waits. Default 1024. */
  windowFrames?: number;
  /** How many bytes may be unacknowledged before `send` waits. Default 8 MiB. */
  windowBytes?: number;
  /** How much a sender that does not await `send` may queue before it gets `queue_full`. Default 64 MiB. */
  maxQueuedBytes?: number;
  /** How often to ask a peer that owes an answer what it has missed. Default 1 s. */
  probeIntervalMs?: number;
  /** How long `close` waits for the last acknowledgement. Default 5 s. */
  closeTimeoutMs?: number;
}

/** Runs `action` after a delay, unless the returned function is called first. */
export type Clock = (delayMs: number, action: () => void) => () => void;
