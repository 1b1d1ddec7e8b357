import { constants } from "node:buffer";
import { FrameError } from "../errors.ts";

const FRAMINGS = ["ndjson", "base64-lines", "length-prefix"] as const;
export type Framing = (typeof FRAMINGS)[number];

export interface FrameLimits {
  /** Size of a frame's JSON text in UTF-8, without its delimiter or base64 overhead. Default 64 MiB. */
  maxFrameBytes?: number;
  /** How deep arrays and objects may nest. Default 512. */
  maxDepth?: number;
}

// A frame must fit in one string even as base64, and its value must be walkable by recursion.
const LARGEST_FRAME_BYTES = Math.floor(constants.MAX_STRING_LENGTH / 4) * 3 - 1024;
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
