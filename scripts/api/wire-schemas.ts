import { packetSchema } from "../../packages/durable-outbox/src/link/packets.ts";
import * as channel from "../../packages/frame-codec/src/channel/definitions.ts";
import * as episodes from "../../packages/live-session/src/episodes/frames.ts";
import * as session from "../../packages/live-session/src/protocol/frames.ts";
import { modelCall } from "../../packages/llm-sse-bridge/src/channel/frames.ts";

type JsonSchema = ReturnType<channel.MessageDefinition["schema"]["toJSONSchema"]>;
type Frames = Record<string, object>;

const DIALECT = "https://json-schema.org/draft/2020-12/schema";

/** JSON Schemas for one frame of each wire, by file name, from the zod schemas that check them on arrival. */
export function wireSchemas(): Map<string, object> {
  const keepalive = { [channel.KEEPALIVE_TYPE]: frameSchema(channel.KEEPALIVE_TYPE, {}) };
  const { hello, shutdown, toolCall, wholeModelCall } = session;
  const episode = framesIn({ hello, shutdown, toolCall, wholeModelCall, ...episodes });
  // The runner checks an episode in two steps, so that it can report a fault against the episode's id.
  episode.episode_start = messageSchema({
    type: episodes.episodeStart.type,
    schema: episodes.episodeSchema.extend(episodes.episodeStart.schema.shape),
  });
  return new Map([
    [
      "session.json",
      anyFrame("A frame of the session wire", {
        ...framesIn(session),
        ...framesIn({ modelCall: modelCall() }),
        ...framesIn(channel),
        ...keepalive,
      }),
    ],
    ["episodes.json", anyFrame("A frame of the one-shot wire", { ...episode, ...keepalive })],
    ["link.json", { $schema: DIALECT, title: "A packet of a link", ...accepted(packetSchema) }],
  ]);
}

function anyFrame(title: string, frames: Frames): object {
  const oneOf = Object.keys(frames).map((type) => ({ $ref: `#/$defs/${type}` }));
  return { $schema: DIALECT, title, oneOf, $defs: frames };
}

/** Every message and request among a module's exports, so that a new frame cannot be forgotten. */
function framesIn(module: object): Frames {
  const frames: Frames = {};
  for (const value of Object.values(module) as unknown[]) {
    if (typeof value !== "object" || value === null) continue;
    if ("schema" in value && "type" in value) {
      const message = value as channel.MessageDefinition;
      frames[message.type] = messageSchema(message);
    } else if ("request" in value && "reply" in value) {
      const { request, chunk, reply } = value as channel.RequestDefinition;
      for (const part of [request, chunk, reply]) {
        if (part) frames[part.type] = messageSchema(part, { req_id: { type: "integer" } });
      }
    }
  }
  return frames;
}

function messageSchema({ type, schema }: channel.MessageDefinition, added: Frames = {}): object {
  return frameSchema(type, accepted(schema), added);
}

/** The channel adds `type`, and `req_id` to the frames of a request. */
function frameSchema(type: string, fields: Partial<JsonSchema>, added: Frames = {}): object {
  return {
    type: "object",
    ...fields,
    properties: { type: { const: type }, ...added, ...fields.properties },
    required: ["type", ...Object.keys(added), ...(fields.required ?? [])],
  };
}

function accepted(schema: channel.MessageDefinition["schema"]): Partial<JsonSchema> {
  const { $schema: _dialect, ...rest } = schema.toJSONSchema({
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return rest;
}
