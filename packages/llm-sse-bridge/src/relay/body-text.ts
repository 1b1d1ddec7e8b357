import { BridgeError } from "../errors.ts";
import type { ResponseBody } from "../upstream.ts";

/** Of a whole reply, or of one event of a stream. */
export const MAX_REPLY_CHARS: number = 32 * 2 ** 20;
export const MAX_STREAM_CHARS: number = 256 * 2 ** 20;

export function replyTooLarge(limit: number): BridgeError {
  const size = limit % 2 ** 20 === 0 ? `${limit / 2 ** 20} MiB` : `${limit} bytes`;
  return new BridgeError("invalid_response", `The provider's reply is over the limit of ${size}`);
}

/** Turns the pieces of one body into text, keeping a character that is split between two. */
export function pieceDecoder(): (piece: string | Uint8Array) => string {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  return (piece) =>
    typeof piece === "string" ? piece : (decoder ??= new TextDecoder()).decode(piece, { stream: true });
}

export async function readText(body: ResponseBody): Promise<string> {
  const decode = pieceDecoder();
  let text = "";
  for await (const piece of body) {
    text += decode(piece);
    if (text.length > MAX_REPLY_CHARS) throw replyTooLarge(MAX_REPLY_CHARS);
  }
  return text.startsWith("\uFEFF") ? text.slice(1) : text;
}

/** The first text of a body that is not blank, and the whole body still to be read. */
export async function peek(body: ResponseBody): Promise<{ start: string; body: AsyncIterable<string> }> {
  const decode = pieceDecoder();
  const texts = (async function* () {
    for await (const piece of body) yield decode(piece);
  })();
  let start = "";
  while (start === "") {
    const next = await texts.next();
    if (next.done) break;
    start = next.value.trimStart();
  }
  async function* whole(): AsyncGenerator<string> {
    try {
      yield start;
      yield* texts;
    } finally {
      await texts.return();
    }
  }
  return { start, body: whole() };
}
