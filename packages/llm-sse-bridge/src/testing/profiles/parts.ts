import { DIALECTS } from "../../apis/dialects.ts";
import { asList, asObject, asObjects, asText, isObject, type JsonObject } from "../../json.ts";

// Finds the parts of a request that rules are about, in the same terms for every API.

const CONVERSATION_FIELDS = Object.values(DIALECTS).map(({ request }) => request.conversationField);

/** The `at` of a part is an index in this list. */
export function messagesOf(body: JsonObject): JsonObject[] {
  return asObjects(body[CONVERSATION_FIELDS.find((name) => name in body) ?? ""]);
}

export interface Call {
  id: string;
  name: string;
  /** Empty on Anthropic Messages, where arguments are not text. */
  json: string;
  at: number;
  /** The index in the message's calls or blocks. */
  position: number;
}

export function callsOf(body: JsonObject): Call[] {
  return messagesOf(body).flatMap((message, at) =>
    asObjects(message.tool_calls ?? message.content ?? [message]).flatMap((part, position) => {
      if (!part.function && part.type !== "tool_use" && part.type !== "function_call") return [];
      const { name, arguments: json } = asObject(part.function ?? part);
      return [{ id: asText(part.call_id ?? part.id), name: asText(name), json: asText(json), at, position }];
    }),
  );
}

export interface Tool {
  name: string;
  schema: JsonObject | undefined;
  at: number;
}

/** Leaves out the provider's hosted tools, which have rules of their own. */
export function toolsOf(body: JsonObject): Tool[] {
  return asObjects(body.tools).flatMap((tool, at) => {
    if (tool.type && tool.type !== "function" && tool.type !== "custom") return [];
    const { name, parameters, input_schema: schema = parameters } = asObject(tool.function ?? tool.custom ?? tool);
    return [{ name: asText(name), schema: isObject(schema) ? schema : undefined, at }];
  });
}

/** A schema and all those inside it. A property that is named like a keyword is not taken for one. */
export function schemasIn(node: unknown, path: string[] = []): { node: JsonObject; path: string[] }[] {
  if (!isObject(node)) return [];
  const single = ["items", "additionalProperties", "not"].flatMap((key) => schemasIn(node[key], [...path, key]));
  const several = ["properties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems"].flatMap((key) => {
    const group = node[key];
    const entries = Object.entries(isObject(group) ? group : asList(group));
    return entries.flatMap(([name, inner]) => schemasIn(inner, [...path, key, name]));
  });
  return [{ node, path }, ...single, ...several];
}

export function lacksItems(node: JsonObject): boolean {
  return [node.type].flat().includes("array") && node.items === undefined;
}

export interface Image {
  /** As the request declares it. */
  type: string;
  /** Base64. Undefined for an image given by address or file id, which is never fetched. */
  data: string | undefined;
  role: string;
  at: number;
  /** In Anthropic's notation. */
  path: string;
}

export function imagesOf(body: JsonObject): Image[] {
  return messagesOf(body).flatMap((message, at) => {
    const inside = (parts: unknown, parent: string): Image[] =>
      asObjects(parts).flatMap((part, position) => {
        const path = `${parent}.content.${position}`;
        if (part.type === "tool_result") return inside(part.content, `${path}.tool_result`);
        if (part.type !== "image" && part.type !== "image_url" && part.type !== "input_image") return [];
        return [{ ...sourceOf(part), role: asText(message.role), at, path }];
      });
    return inside(message.content ?? message.output, `messages.${at}`);
  });
}

function sourceOf({ source, image_url: link }: JsonObject): Pick<Image, "type" | "data"> {
  if (isObject(source) && source.type === "base64")
    return { type: asText(source.media_type), data: asText(source.data) };
  const url = asText(isObject(link) ? link.url : link);
  const head = /^data:([^;,]*);base64,/.exec(url);
  return { type: head?.[1] ?? "", data: head ? url.slice(head[0].length) : undefined };
}

const IMAGE_TOKENS = 1000;

/** One token for every four characters of the prompt. An image has a flat price, since its bytes are not text. */
export function tokensOf(body: JsonObject): number {
  const { system, instructions, tools, messages, input } = body;
  const chars = JSON.stringify({ system, instructions, tools, messages, input }).length;
  return Math.ceil(imagesOf(body).reduce((sum, { data = "" }) => sum - data.length + IMAGE_TOKENS * 4, chars) / 4);
}
