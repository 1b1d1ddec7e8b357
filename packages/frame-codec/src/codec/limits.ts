import { FrameError } from "../errors.ts";

const FRAMINGS = ["ndjson", "base64-lines", "length-prefix"] as const;
/**
 * - `ndjson`: UTF-8 JSON, then a newline. CRLF, a BOM and blank lines are harmless.
 * - `base64-lines`: the same JSON in standard padded base64, then a newline.
 * - `length-prefix`: the JSON's length as four big-endian bytes, then the JSON.
 */
export type Framing = (typeof FRAMINGS)[number];

export interface FrameLimits {
  /**
   * Size of a frame's JSON text in UTF-8, without its delimiter or base64 overhead. Default 64 MiB. At most about 384
   * MiB.
   */
  maxFrameBytes?: number;
  /** How deep arrays and objects may nest. Default 512. At most 2048. */
  maxDepth?: number;
}

// A frame must fit in one string even as base64, by V8's limit, and its value must be walkable by recursion.
const LONGEST_STRING = 2 ** 29 - 24;
const LARGEST_FRAME_BYTES = (LONGEST_STRING / 4) * 3 - 1024;
const DEEPEST = 2048;

export function resolveLimits({ maxFrameBytes = 64 * 2 ** 20, maxDepth = 512 }: FrameLimits): Required<FrameLimits> {
  return {
    maxFrameBytes: Math.min(positive("maxFrameBytes", maxFrameBytes), LARGEST_FRAME_BYTES),
    maxDepth: Math.min(positive("maxDepth", maxDepth), DEEPEST),
  };
}

export function assertFraming(framing: Framing): void {
  if (!FRAMINGS.includes(framing))
    throw new FrameError("invalid_option", `Unknown framing "${framing}"; use ${FRAMINGS.join(", ")}`);
}

export function positive(name: string, value: number): number {
  if (!(value > 0)) throw new FrameError("invalid_option", `${name} must be a positive number, not ${value}`);
  return value;
}
