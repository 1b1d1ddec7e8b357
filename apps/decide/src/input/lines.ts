import { TextDecoder } from "node:util";
import { UsageError } from "@fairlead/cli-kit";
import { encodingOf } from "@fairlead/internals";

export interface Line {
  /** From 1. */
  number: number;
  text: string;
}

export const MAX_ROW_LENGTH: number = 16 * 1024 * 1024;

/** The lines of a text, however they end. Unlike `readline`, this bounds a line and does not split at U+2028. */
export async function* readLines(source: AsyncIterable<Buffer>, name: string, encoding?: string): AsyncGenerator<Line> {
  let number = 1;
  let partial = "";
  let endedWithReturn = false;
  for await (const { text, isBroken } of decode(source, encoding)) {
    const pieces = (endedWithReturn ? text.replace(/^\n/, "") : text).split(/\r\n|\n|\r/);
    if (text) endedWithReturn = text.endsWith("\r");
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) {
        yield { number: number++, text: partial };
        partial = "";
      }
      partial += piece;
      if (partial.length > MAX_ROW_LENGTH) throw new UsageError(`${name}, line ${number}: longer than 16 MiB`);
    }
    if (isBroken) {
      const fix = "save it as UTF-8, or give its --encoding, such as windows-1252";
      throw new UsageError(`${name}, line ${number}: not ${encoding ?? "UTF-8"} text; ${fix}`);
    }
  }
  if (partial) yield { number, text: partial };
}

/** Ends with a broken piece, which holds the text up to the first bad byte, if there is one. */
async function* decode(
  source: AsyncIterable<Buffer>,
  encoding = "utf-8",
): AsyncGenerator<{ text: string; isBroken: boolean }> {
  let decoders: { strict: TextDecoder; lenient: TextDecoder } | undefined;
  let head = Buffer.alloc(0);
  const step = (bytes: Buffer, stream: boolean): { text: string; isBroken: boolean } => {
    const label = encodingOf(bytes, encoding);
    decoders ??= { strict: new TextDecoder(label, { fatal: true }), lenient: new TextDecoder(label) };
    const text = decoders.lenient.decode(bytes, { stream });
    try {
      decoders.strict.decode(bytes, { stream });
      return { text, isBroken: false };
    } catch {
      return { text: text.slice(0, Math.max(0, text.indexOf("\ufffd"))), isBroken: true };
    }
  };
  for await (const chunk of source) {
    // The byte order mark is the first two bytes, which a pipe may deliver apart.
    const bytes: Buffer = decoders ? chunk : (head = Buffer.concat([head, chunk]));
    if (decoders || bytes.length >= 2) yield step(bytes, true);
  }
  yield step(decoders ? Buffer.alloc(0) : head, false);
}
