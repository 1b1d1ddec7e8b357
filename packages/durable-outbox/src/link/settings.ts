import { notify } from "@fairlead/internals";
import { duration, wholeNumber } from "../core/arguments.ts";
import type { Clock, LinkOptions } from "./types.ts";

/** More than a packet adds to the frame in it. */
const PACKET_BYTES = 1024;

export type LinkSettings = Required<Omit<LinkOptions, "store" | "name">> & { clock: Clock };

export function resolveSettings(options: LinkOptions, clock: Clock = realClock): LinkSettings {
  return {
    maxFrameBytes: wholeNumber("maxFrameBytes", options.maxFrameBytes ?? 64 * 2 ** 20 - PACKET_BYTES, 1),
    maxDepth: wholeNumber("maxDepth", options.maxDepth ?? 511, 1),
    windowFrames: wholeNumber("windowFrames", options.windowFrames ?? 1024, 1),
    windowBytes: wholeNumber("windowBytes", options.windowBytes ?? 8 * 2 ** 20, 1),
    maxQueuedBytes: wholeNumber("maxQueuedBytes", options.maxQueuedBytes ?? 64 * 2 ** 20, 1),
    probeIntervalMs: duration("probeIntervalMs", options.probeIntervalMs ?? 1000),
    closeTimeoutMs: duration("closeTimeoutMs", options.closeTimeoutMs ?? 5000),
    onEvent: (event) => notify(options.onEvent, event),
    clock,
  };
}

function realClock(delayMs: number, action: () => void): () => void {
  const timer = setTimeout(action, delayMs);
  return () => clearTimeout(timer);
}
