import { defineMessage, defineRequest, type RequestDefinition } from "@fairlead/frame-codec";
import { z } from "zod";
import { type StoredError, storedErrorSchema } from "../errors.ts";

export interface CallFrame {
  /** Names this request's body, so that a later one can build on it. */
  body_id: string;
  /** The body that `patch` applies to. Without one, `patch` sets the whole body. */
  base_id?: string | undefined;
  /** A body that no later request will build on. */
  drop_id?: string | undefined;
  /** As JSON text, so that large integers keep their digits. */
  patch: string;
  headers?: Record<string, string> | undefined;
  /** Asks for the request's token count instead of a reply. */
  count_tokens?: boolean | undefined;
}

export interface Head {
  status: number;
  headers: Record<string, string>;
}

/** A stream's first chunk has the head, and the others have whole events. */
export interface ChunkFrame {
  head?: Head | undefined;
  text?: string | undefined;
}

/** An answer that is not a stream comes whole in this frame. */
export interface EndFrame extends ChunkFrame {
  error?: StoredError | undefined;
  /** The host made no call and wants the request whole: it does not have `base_id`, or the delta is too large. */
  unknown_base?: boolean | undefined;
}

type Schema<Frame> = z.ZodType<Frame, Frame>;
type ModelCall = RequestDefinition<Schema<CallFrame>, Schema<EndFrame>, Schema<ChunkFrame>>;

let definition: ModelCall | undefined;

/** Built on first use, to keep imports cheap. */
export function modelCall(): ModelCall {
  if (definition) return definition;
  const id = z.string().max(64);
  const headers = z.record(z.string(), z.string());
  const piece = {
    head: z.object({ status: z.int().min(200).max(599), headers }).optional(),
    text: z.string().optional(),
  };
  definition = defineRequest({
    request: defineMessage(
      "model_call",
      z.object({
        body_id: id,
        base_id: id.optional(),
        drop_id: id.optional(),
        patch: z.string(),
        headers: headers.optional(),
        count_tokens: z.boolean().optional(),
      }),
    ),
    chunk: defineMessage("model_chunk", z.object(piece)),
    reply: defineMessage(
      "model_end",
      z.object({ ...piece, error: storedErrorSchema().optional(), unknown_base: z.boolean().optional() }),
    ),
  });
  return definition;
}

/** How many conversations can take turns and still be sent as deltas. */
export const MAX_BASES = 16;
