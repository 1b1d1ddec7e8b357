import { isAscii, isUtf8, transcode } from "node:buffer";
import { FrameError, type FrameErrorCode } from "../errors.ts";
import { textExceedsDepth, valueExceedsDepth } from "./depth.ts";
import type { FrameLimits } from "./limits.ts";

const EXCERPT_CHARS = 200;
const PARSE_BEFORE_DEPTH_CHECK_CHARS = 2 ** 20;
const [MAJOR = 0, MINOR = 0] = process.versions.node.split(".").map(Number);
/** Node 22 decodes long text several times faster by way of UTF-16. By Node 24.16, the direct way is the faster. */
const TRANSCODE_FROM_BYTES = MAJOR > 24 || (MAJOR === 24 && MINOR >= 16) ? Number.POSITIVE_INFINITY : 2048;

/** Undefined for invalid UTF-8. */
export function decodeUtf8(bytes: Buffer): string | undefined {
  if (isAscii(bytes)) return bytes.toString("latin1");
  if (!isUtf8(bytes)) return undefined;
  if (bytes.length < TRANSCODE_FROM_BYTES) return bytes.toString();
  return transcode(bytes, "utf8", "utf16le").toString("utf16le");
}

/** Turns the body of each frame into a value or an error, whatever the framing. */
export class FrameParser {
  /** Of the frame in hand, from 1. The framing advances it. */
  position = 1;
  readonly limits: Required<FrameLimits>;
  readonly #unit: string;
  readonly #onFrame: (value: unknown) => void;
  readonly #onError: (error: FrameError) => void;
  #thrown: { error: unknown } | undefined;

  constructor(options: {
    limits: Required<FrameLimits>;
    unit: string;
    onFrame: (value: unknown) => void;
    onError: (error: FrameError) => void;
  }) {
    this.limits = options.limits;
    this.#unit = options.unit;
    this.#onFrame = options.onFrame;
    this.#onError = options.onError;
  }

  parseBytes(bytes: Buffer): void {
    if (bytes.length > this.limits.maxFrameBytes) return this.failTooLarge();
    const text = decodeUtf8(bytes);
    if (text === undefined) this.fail("invalid_utf8", "is not valid UTF-8", bytes);
    else this.parseText(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);
  }

  parseText(text: string): void {
    const { maxDepth } = this.limits;
    const isLong = text.length > PARSE_BEFORE_DEPTH_CHECK_CHARS;
    if (isLong && textExceedsDepth(text, maxDepth)) return this.#failTooDeep();
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch (cause) {
      return this.fail("invalid_json", "is not JSON", text, cause);
    }
    // Each level takes two characters, so short text cannot be too deep.
    if (!isLong && text.length > 2 * maxDepth && valueExceedsDepth(value, maxDepth)) return this.#failTooDeep();
    try {
      this.#onFrame(value);
    } catch (error) {
      this.#thrown ??= { error };
    }
  }

  failTooLarge(): void {
    this.fail("frame_too_large", `is over the limit of ${this.limits.maxFrameBytes} bytes (maxFrameBytes)`);
  }

  fail(code: FrameErrorCode, problem: string, input?: string | Buffer, cause?: unknown): void {
    const { position } = this;
    const excerpt =
      typeof input === "string" ? input.slice(0, EXCERPT_CHARS) : input?.toString("utf8", 0, EXCERPT_CHARS);
    try {
      this.#onError(new FrameError(code, `${this.#unit} ${position} ${problem}`, { position, excerpt, cause }));
    } catch (error) {
      this.#thrown ??= { error };
    }
  }

  /** A callback's throw is held back until the chunk is done, so that it costs no other frame. */
  rethrow(): void {
    const thrown = this.#thrown;
    this.#thrown = undefined;
    if (thrown) throw thrown.error;
  }

  #failTooDeep(): void {
    this.fail("frame_too_deep", `nests deeper than the limit of ${this.limits.maxDepth} (maxDepth)`);
  }
}
