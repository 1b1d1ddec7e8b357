import { brandError } from "@fairlead/internals";

/**
 * - `invalid_json`, `invalid_utf8`, `invalid_base64`: junk in the stream.
 * - `frame_too_large`, `frame_too_deep`: over a limit. A transport closes at a length prefix that is too large, since
 *   that usually means stray bytes, after which no boundary can be trusted.
 * - `inexact_number`: a number that JavaScript cannot hold.
 * - `truncated`: the input ended inside a frame, or before its newline.
 * - `unencodable`: a cycle, BigInt, NaN, Infinity, Map or Set.
 * - `invalid_frame`: the frame does not fit its schema.
 * - `queue_full`: the peer does not read, or it sent more chunks than `window` allows.
 * - `timeout`, `peer_dead`, `closed`: a deadline, silence, or the end of the connection.
 * - `remote_error`: the peer's handler threw, or the peer has none.
 * - `handler_failed`: a local listener threw.
 */
export type FrameErrorCode =
  | "invalid_option"
  // Decoding and encoding
  | "invalid_json"
  | "invalid_utf8"
  | "invalid_base64"
  | "frame_too_large"
  | "frame_too_deep"
  | "inexact_number"
  | "truncated"
  | "unencodable"
  // Transports and channels
  | "queue_full"
  | "closed"
  | "peer_dead"
  | "invalid_frame"
  | "timeout"
  | "remote_error"
  | "handler_failed";

export interface FrameErrorDetails {
  cause?: unknown;
  /** Which line, or length-prefixed frame, could not be decoded; from 1. */
  position?: number;
  /** The start of the input that could not be decoded. */
  excerpt?: string;
  /** With `invalid_frame`: the type of the frame that did not fit its schema. */
  frameType?: string;
  /** With `remote_error`: the `code` of what the peer's handler threw. */
  remoteCode?: string;
}

export class FrameError extends Error {
  static {
    brandError(this, "FrameError");
  }

  override readonly name = "FrameError";
  readonly code: FrameErrorCode;
  readonly position: number | undefined;
  readonly excerpt: string | undefined;
  readonly frameType: string | undefined;
  readonly remoteCode: string | undefined;

  constructor(code: FrameErrorCode, message: string, details: FrameErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.position = details.position;
    this.excerpt = details.excerpt;
    this.frameType = details.frameType;
    this.remoteCode = details.remoteCode;
  }
}
