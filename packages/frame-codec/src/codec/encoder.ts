import { isRawNumber, messageOf } from "@fairlead/internals";
import { FrameError } from "../errors.ts";
import { platform } from "./bytes.ts";
import { assertFraming, type FrameLimits, type Framing, resolveLimits } from "./limits.ts";
import { PREFIX_BYTES } from "./prefix-splitter.ts";

/**
 * One frame, delimiter included. Throws rather than write what a decoder with the same limits would refuse, or a
 * value that JSON would silently change (NaN, Infinity, a Map or a Set).
 */
export function encodeFrame(value: unknown, framing: Framing, limits: FrameLimits = {}): Uint8Array {
  assertFraming(framing);
  const { maxFrameBytes, maxDepth } = resolveLimits(limits);
  let json = toJson(value, maxDepth);
  // Readers such as `node:readline` take these two characters for line ends.
  if (framing === "ndjson") json = json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");

  const [before, after] = [framing === "length-prefix" ? PREFIX_BYTES : 0, framing === "ndjson" ? 1 : 0];
  let frame = platform.encodeUtf8(json, before, after);
  const size = frame.length - before - after;
  if (size > maxFrameBytes) {
    throw new FrameError(
      "frame_too_large",
      `A frame of ${size} bytes is over the limit of ${maxFrameBytes} (maxFrameBytes)`,
    );
  }
  if (framing === "base64-lines") frame = platform.encodeUtf8(platform.toBase64(frame), 0, 1);
  if (framing !== "length-prefix") frame[frame.length - 1] = 0x0a;
  // Each assignment keeps the lowest byte.
  else for (let at = 0; at < PREFIX_BYTES; at++) frame[at] = size >>> (8 * (PREFIX_BYTES - 1 - at));
  return frame;
}

function toJson(value: unknown, maxDepth: number): string {
  let json: string | undefined;
  try {
    json = JSON.stringify(value);
  } catch (cause) {
    throw new FrameError("unencodable", `The value is not JSON: ${messageOf(cause)}`, { cause });
  }
  if (json === undefined) throw new FrameError("unencodable", `The value is not JSON: it is ${typeof value}`);
  inspect(value, maxDepth, maxDepth);
  return json;
}

function inspect(value: unknown, room: number, maxDepth: number): void {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new FrameError("unencodable", `The value holds ${value}, which JSON would turn into null`);
  }
  if (typeof value !== "object" || value === null) return;
  const fields = value as Record<string, unknown>;
  if (typeof fields.toJSON === "function") return;
  if (room < 1 && !isRawNumber(value))
    throw new FrameError("frame_too_deep", `The value nests deeper than the limit of ${maxDepth} (maxDepth)`);
  if (value instanceof Map || value instanceof Set) {
    throw new FrameError("unencodable", `The value holds a ${value.constructor.name}, which JSON would turn into {}`);
  }
  if (Array.isArray(value)) for (const item of value as unknown[]) inspect(item, room - 1, maxDepth);
  else for (const key in fields) inspect(fields[key], room - 1, maxDepth);
}
