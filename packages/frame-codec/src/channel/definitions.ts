import { describeInexactNumber, rawNumberIn } from "@fairlead/internals";
import { z } from "zod";
import { FrameError } from "../errors.ts";

/** One kind of frame: `{ type, ...fields }`. The names `type` and `req_id` belong to the channel. */
export interface MessageDefinition<Schema extends z.ZodType = z.ZodType> {
  readonly type: string;
  readonly schema: Schema;
}

export function defineMessage<Schema extends z.ZodType<object, object>>(
  type: string,
  schema: Schema,
): MessageDefinition<Schema> {
  return { type, schema };
}

/** A frame that is answered by one `reply`, after any number of `chunk`s. All of them carry its `req_id`. */
export interface RequestDefinition<
  Params extends z.ZodType = z.ZodType,
  Reply extends z.ZodType = z.ZodType,
  Chunk extends z.ZodType = z.ZodType,
> {
  readonly request: MessageDefinition<Params>;
  readonly reply: MessageDefinition<Reply>;
  readonly chunk?: MessageDefinition<Chunk>;
  /** How many chunks a handler may be ahead of its reader. Both ends must agree. Default 32. */
  readonly window?: number;
}

export function defineRequest<Params extends z.ZodType, Reply extends z.ZodType, Chunk extends z.ZodType = z.ZodNever>(
  definition: RequestDefinition<Params, Reply, Chunk>,
): RequestDefinition<Params, Reply, Chunk> {
  return definition;
}

export const DEFAULT_WINDOW = 32;

export type Frame = { type: string } & Record<string, unknown>;

export function isFrame(value: unknown): value is Frame {
  return typeof value === "object" && value !== null && "type" in value && typeof value.type === "string";
}

// The channel's own frames. They are marked as pure, so that a bundle of the codec alone leaves zod out.
export const KEEPALIVE_TYPE = "transport_keepalive";
export const cancelFrame = /* @__PURE__ */ ownMessage("request_cancel", () => z.object({ req_id: z.int() }));
export const creditFrame = /* @__PURE__ */ ownMessage("request_credit", () =>
  z.object({ req_id: z.int(), count: z.int().positive() }),
);
export const errorFrame = /* @__PURE__ */ ownMessage("request_error", () =>
  z.object({ req_id: z.int(), request_type: z.string(), message: z.string(), code: z.string().optional() }),
);

function ownMessage<Schema extends z.ZodType<object, object>>(
  type: string,
  schema: () => Schema,
): MessageDefinition<Schema> {
  return defineMessage(type, schema());
}

/** Compiling a schema pays off only once it is in steady use, and would otherwise slow start-up. */
const COMPILE_AFTER_USES = 64;
const parsers = new WeakMap<MessageDefinition, { uses: number; schema: z.ZodType }>();

/** Throws `invalid_frame`, naming the field. */
export function parseFrame<Schema extends z.ZodType>(
  message: MessageDefinition<Schema>,
  frame: Frame,
): z.output<Schema> {
  let parser = parsers.get(message);
  if (!parser) parsers.set(message, (parser = { uses: 0, schema: message.schema }));
  if (++parser.uses === COMPILE_AFTER_USES) parser.schema = z.compile(message.schema);
  const { type: _type, ...fields } = frame;
  const result = parser.schema.safeParse(fields);
  if (result.success) return result.data as z.output<Schema>;
  const problems = result.error.issues.slice(0, 3).map((issue) => [...issue.path, issue.message].join(": "));
  const raw = rawNumberIn(fields);
  if (raw !== undefined) problems.push(describeInexactNumber(raw));
  throw new FrameError("invalid_frame", `Invalid "${message.type}" frame: ${problems.join("; ")}`, {
    cause: result.error,
    frameType: message.type,
  });
}
