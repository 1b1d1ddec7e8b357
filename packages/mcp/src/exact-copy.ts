// The SDK reads messages with `JSON.parse`. So before it sees a message with a number that it would round, the text of
// the tool's arguments or structured result is copied into the message's `_meta`, which the SDK hands on.
import { Transform } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { attempt, inexactNumberIn, isPlain, parseExactly } from "@fairlead/internals";

const KEY = "dev.fairlead/exact-json";
const CARRIERS = { params: "arguments", result: "structuredContent" };
/** Where a message ends, and how to add the copy to it. */
const FRAMINGS = {
  lines: { end: /\n/g, edit: withCopy },
  events: { end: /(?:\r\n|\r(?!\n)|\n){2}/g, edit: withCopyInEvent },
  whole: { end: undefined, edit: withCopy },
};
/** So much of a message's end may have come with the chunk before. */
const OVERLAP = 3;

/** The JSON text of the arguments or structured result beside this `_meta`, if the SDK's own value may be rounded. */
export function exactCopyIn(meta: Record<string, unknown> | undefined): string | undefined {
  const copy = meta?.[KEY];
  return typeof copy === "string" ? copy : undefined;
}

/** Adds the copies to a Node stream with a message on each line. */
export function copyingLines(maxChars: number): Transform {
  const copier = createCopier("lines", maxChars);
  return new Transform({
    transform: (chunk: Buffer, _encoding, done) => done(null, copier.push(chunk)),
    flush: (done) => done(null, copier.end()),
  });
}

/** Adds the copies to the body of a request or a response. */
export function copyingBody(framing: "events" | "whole", maxChars: number): TransformStream<Uint8Array, Uint8Array> {
  const copier = createCopier(framing, maxChars);
  return new TransformStream({
    transform: (chunk, controller) => controller.enqueue(copier.push(chunk)),
    flush: (controller) => controller.enqueue(copier.end()),
  });
}

/** A message of over `maxChars` is passed on unread, for its reader to refuse. */
function createCopier(
  framing: keyof typeof FRAMINGS,
  maxChars: number,
): { push(chunk: Uint8Array): Buffer; end(): Buffer } {
  const { end, edit } = FRAMINGS[framing];
  const decoder = new StringDecoder();
  let [held, tail] = ["", ""];
  return {
    push(chunk) {
      const text = tail + decoder.write(chunk);
      let [ready, from] = ["", 0];
      for (const { 0: mark, index } of end ? text.matchAll(end) : []) {
        ready += edit(held + text.slice(from, index)) + mark;
        [held, from] = ["", index + mark.length];
      }
      const cut = Math.max(from, text.length - OVERLAP);
      [held, tail] = [held + text.slice(from, cut), text.slice(cut)];
      if (held.length > maxChars) [ready, held] = [ready + held, ""];
      return Buffer.from(ready);
    },
    end: () => Buffer.from(edit(held + tail + decoder.end())),
  };
}

function withCopy(json: string): string {
  if (inexactNumberIn(json) === undefined) return json;
  // What is not JSON is left for the SDK to deal with.
  return attempt(() => JSON.stringify(addCopies(parseExactly(json)))) ?? json;
}

function addCopies(messages: unknown): unknown {
  for (const message of [messages].flat().filter(isPlain)) {
    for (const [carrier, field] of Object.entries(CARRIERS)) {
      const holder = message[carrier];
      if (!isPlain(holder) || holder[field] === undefined) continue;
      holder._meta = { ...(isPlain(holder._meta) && holder._meta), [KEY]: JSON.stringify(holder[field]) };
    }
  }
  return messages;
}

function withCopyInEvent(event: string): string {
  const lines = event.split(/\r\n?|\n/);
  const isData = (line: string): boolean => line.startsWith("data:");
  const data = lines.flatMap((line) => (isData(line) ? line.slice("data:".length) : [])).join("\n");
  const copied = withCopy(data);
  return copied === data ? event : [...lines.filter((line) => !isData(line)), `data: ${copied}`].join("\n");
}
