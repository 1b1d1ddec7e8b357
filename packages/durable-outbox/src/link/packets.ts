import { z } from "zod";

export const LINK_VERSION = 1;

const count = z.int().nonnegative();
const id = z.string().min(1).max(64);

/** Every `ack` is the sender's durable cursor. `poll` asks for one without delay. */
export const packetSchema = z.discriminatedUnion("type", [
  // Opens every connection, and is repeated while an answer is owed. `sent` shows the peer if it has missed the last frames.
  z.object({
    type: z.literal("link_sync"),
    ack: count,
    version: count,
    from: id,
    to: id.nullable(),
    sent: count,
    poll: z.boolean(),
  }),
  z.object({
    type: z.literal("link_data"),
    ack: count,
    seq: count,
    frame: z.custom<unknown>((frame) => frame !== undefined),
    poll: z.boolean().optional(),
  }),
  z.object({ type: z.literal("link_ack"), ack: count }),
  z.object({ type: z.literal("link_resend"), ack: count, after: count }),
  z.object({ type: z.literal("link_close"), ack: count }),
]);

export type Packet = z.infer<typeof packetSchema>;
export type SyncPacket = Extract<Packet, { type: "link_sync" }>;
export type DataPacket = Extract<Packet, { type: "link_data" }>;

export const cursorSchema = z.object({ id, peer: id.nullable(), received: count });

export type LinkCursor = z.infer<typeof cursorSchema>;
