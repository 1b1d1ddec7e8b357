import type { FrameError } from "../errors.ts";
import { createDecoder, type DecoderOptions } from "./decoder.ts";

/**
 * The frames of a Node stream, a web stream or any other source of bytes, read no faster than they are taken.
 * Without `onError`, the first bad frame is thrown, after the good ones before it.
 */
export async function* readFrames(
  source: AsyncIterable<Uint8Array>,
  options: Omit<DecoderOptions, "onFrame">,
): AsyncGenerator<unknown, void> {
  const ready: unknown[] = [];
  let failure: FrameError | undefined;
  const decoder = createDecoder({
    ...options,
    onFrame: (value) => {
      if (!failure) ready.push(value);
    },
    onError: options.onError ?? ((error) => (failure ??= error)),
  });
  for await (const chunk of source) {
    decoder.push(chunk);
    for (const value of ready.splice(0)) yield value;
    if (failure) throw failure;
  }
  decoder.end();
  if (failure) throw failure;
}
