import {
  describeInexactNumber,
  hasRawNumbers,
  inexactNumberIn,
  isPlainlyExact,
  parseExactly,
} from "@fairlead/internals";
import { FrameError, type FrameErrorCode } from "../errors.ts";
import { platform } from "./bytes.ts";
import { textExceedsDepth, valueExceedsDepth } from "./depth.ts";
import type { FrameLimits } from "./limits.ts";

const EXCERPT_CHARS = 200;
const PARSE_BEFORE_DEPTH_CHECK_CHARS = 2 ** 20;

/** Turns the body of each frame into a value or an error, whatever the framing. */
export class FrameParser {
  /** The number of the current frame, from 1. The splitter advances it. */
  position = 1;
  readonly limits: Required<FrameLimits>;
  readonly #unit: string;
  readonly #keepsRawNumbers: boolean;
  readonly #onFrame: (value: unknown) => void;
  readonly #onError: (error: FrameError) => void;
  #thrown: { error: unknown } | undefined;

  constructor(options: {
    limits: Required<FrameLimits>;
    unit: string;
    keepsRawNumbers: boolean;
    onFrame: (value: unknown) => void;
    onError: (error: FrameError) => void;
  }) {
    this.limits = options.limits;
    this.#unit = options.unit;
    this.#keepsRawNumbers = options.keepsRawNumbers && hasRawNumbers();
    this.#onFrame = options.onFrame;
    this.#onError = options.onError;
  }

  parseBytes(bytes: Uint8Array): void {
    if (bytes.length > this.limits.maxFrameBytes) return this.failTooLarge();
    const text = platform.decodeUtf8(bytes);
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
    const inexact = isPlainlyExact(text, value) ? undefined : inexactNumberIn(text);
    if (inexact !== undefined) {
      if (!this.#keepsRawNumbers)
        return this.fail("inexact_number", `is refused: ${describeInexactNumber(inexact)}. Send it as a string`, text);
      value = parseExactly(text);
    }
    try {
      this.#onFrame(value);
    } catch (error) {
      this.#thrown ??= { error };
    }
  }

  failTooLarge(): void {
    this.fail("frame_too_large", `is over the limit of ${this.limits.maxFrameBytes} bytes (maxFrameBytes)`);
  }

  fail(code: FrameErrorCode, problem: string, input?: string | Uint8Array, cause?: unknown): void {
    const { position } = this;
    const start = input?.slice(0, EXCERPT_CHARS);
    const excerpt =
      typeof start === "object" ? new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.from(start)) : start;
    try {
      this.#onError(new FrameError(code, `${this.#unit} ${position} ${problem}`, { position, excerpt, cause }));
    } catch (error) {
      this.#thrown ??= { error };
    }
  }

  /** What a callback throws is held back until the chunk is done, so that no other frame is lost. */
  rethrow(): void {
    const thrown = this.#thrown;
    this.#thrown = undefined;
    if (thrown) throw thrown.error;
  }

  #failTooDeep(): void {
    this.fail("frame_too_deep", `nests deeper than the limit of ${this.limits.maxDepth} (maxDepth)`);
  }
}
