import { defineMessage, defineRequest } from "@fairlead/frame-codec";
import { z } from "zod";
import { storedErrorSchema } from "../errors.ts";
import { PURPOSES } from "../upstream.ts";

/** How many conversations can take turns and still be sent as deltas. */
export const MAX_BASES = 16;

function defineModelCall() {
  const id = z.string().max(64);
  const headers = z.record(z.string(), z.string());
  const call = z.object({
    /** Names this request's body, so that a later one can build on it. */
    body_id: id,
    /** The body that `patch` applies to. Without one, `patch` sets the whole body. */
    base_id: id.optional(),
    /** A body that no later request will build on. */
    drop_id: id.optional(),
    /** As JSON text, so that large integers keep their digits. */
    patch: z.string(),
    headers: headers.optional(),
    purpose: z.enum(PURPOSES).optional(),
    /** Asks for the request's token count instead of a reply. */
    count_tokens: z.boolean().optional(),
  });
  /** A stream's first chunk has the head, and the others have whole events. */
  const chunk = z.object({
    head: z.object({ status: z.int().min(200).max(599), headers }).optional(),
    text: z.string().optional(),
  });
  /** An answer that is not a stream comes whole in this frame. */
  const end = chunk.extend({
    error: storedErrorSchema().optional(),
    /** The host made no call and wants the request whole: it does not have `base_id`, or the delta is too large. */
    unknown_base: z.boolean().optional(),
  });
  return defineRequest({
    request: defineMessage("model_call", call),
    chunk: defineMessage("model_chunk", chunk),
    reply: defineMessage("model_end", end),
  });
}

type ModelCall = ReturnType<typeof defineModelCall>;
export type CallFrame = z.output<ModelCall["request"]["schema"]>;
export type ChunkFrame = z.output<NonNullable<ModelCall["chunk"]>["schema"]>;
export type EndFrame = z.output<ModelCall["reply"]["schema"]>;

let definition: ModelCall | undefined;

/** Built on first use, to keep imports cheap. */
export function modelCall(): ModelCall {
  return (definition ??= defineModelCall());
}
