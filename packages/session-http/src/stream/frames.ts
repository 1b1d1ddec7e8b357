import type { SessionEvent } from "@fairlead/live-session/host";

export interface Frame {
  /** Undefined for a live event. */
  seq: number | undefined;
  text: string;
}

export const HEARTBEAT: Uint8Array = Buffer.from(":\n\n");

/** No frame names its type, so that a plain `EventSource` gets them all in `onmessage`. */
export function toFrame(event: SessionEvent): Frame {
  const seq = "seq" in event ? event.seq : undefined;
  return { seq, text: `${seq === undefined ? "" : `id: ${seq}\n`}data: ${JSON.stringify(event)}\n\n` };
}

export function encode(frames: readonly Frame[]): Uint8Array {
  return Buffer.from(frames.map(({ text }) => text).join(""));
}
