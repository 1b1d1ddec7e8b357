import type { FrameError } from "../errors.ts";
import { platform } from "./bytes.ts";
import { FrameParser } from "./frame-parser.ts";
import { assertFraming, type FrameLimits, type Framing, resolveLimits } from "./limits.ts";
import { LineSplitter } from "./line-splitter.ts";
import { PrefixSplitter } from "./prefix-splitter.ts";

export interface DecoderOptions extends FrameLimits {
  framing: Framing;
  /**
   * A number that `JSON.parse` would change, such as a long id, arrives as a `JSON.rawJSON` where the runtime has that.
   * Default false: its frame is refused with `inexact_number`. Every transport keeps them, and sends them on unchanged.
   * On a channel, `z.unknown()` lets one through, and `z.number()` refuses its frame.
   */
  keepsRawNumbers?: boolean;
  /** Gets each JSON value, in order, during `push`. */
  onFrame(value: unknown): void;
  /** Gets one error for each bad frame; decoding goes on with the next. Without it, `push` and `end` throw the first. */
  onError?(error: FrameError): void;
}

export interface Decoder {
  /** The result never depends on how the bytes are cut into chunks. The chunk may be reused afterwards. */
  push(bytes: Uint8Array): void;
  /** Reports a frame that has begun and not ended. */
  end(): void;
}

export function createDecoder(options: DecoderOptions): Decoder {
  const { framing, onFrame, onError = throwError, keepsRawNumbers = false } = options;
  assertFraming(framing);
  const isPrefixed = framing === "length-prefix";
  const parser = new FrameParser({
    limits: resolveLimits(options),
    unit: isPrefixed ? "Frame" : "Line",
    keepsRawNumbers,
    onFrame,
    onError,
  });
  const splitter = isPrefixed ? new PrefixSplitter(parser) : new LineSplitter(parser, framing === "base64-lines");
  let hasEnded = false;
  return {
    push(bytes) {
      if (hasEnded) throw new TypeError("push() was called after end()");
      if (!ArrayBuffer.isView(bytes))
        throw new TypeError("push() takes bytes, not text; do not set an encoding on the stream");
      splitter.push(platform.view(bytes));
      parser.rethrow();
    },
    end() {
      if (hasEnded) return;
      hasEnded = true;
      splitter.end();
      parser.rethrow();
    },
  };
}

function throwError(error: FrameError): never {
  throw error;
}
