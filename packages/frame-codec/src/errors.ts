import { brandError } from "@fairlead/internals";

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
