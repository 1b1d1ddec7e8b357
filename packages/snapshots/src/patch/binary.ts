import { pipeline, Readable } from "node:stream";
import { createDeflate } from "node:zlib";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const LINE_BYTES = LENGTHS.length;

/** A whole file as a hunk of git's binary patches: deflated, in lines of base 85. */
export async function* literalHunk(size: number, pieces: Iterable<Buffer>): AsyncGenerator<string> {
  yield `literal ${size}\n`;
  // A failure reaches the loop below, through the last stream.
  const deflated: AsyncIterable<Buffer> = pipeline(
    Readable.from(pieces, { objectMode: false }),
    createDeflate(),
    () => {},
  );
  let rest = Buffer.alloc(0);
  for await (const chunk of deflated) {
    let text = "";
    for (rest = Buffer.concat([rest, chunk]); rest.length >= LINE_BYTES; rest = rest.subarray(LINE_BYTES)) {
      text += line(rest.subarray(0, LINE_BYTES));
    }
    yield text;
  }
  yield `${rest.length > 0 ? line(rest) : ""}\n`;
}

function line(bytes: Buffer): string {
  const padded = bytes.length % 4 === 0 ? bytes : Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let text = LENGTHS.charAt(bytes.length - 1);
  for (let at = 0; at < padded.length; at += 4) {
    const value = padded.readUInt32BE(at);
    for (let unit = 85 ** 4; unit >= 1; unit /= 85) text += DIGITS.charAt(Math.floor(value / unit) % 85);
  }
  return `${text}\n`;
}
