// What the machine needs to know of a model request, read in the same way from any of the three APIs.
import type { JsonObject } from "@fairlead/llm-sse-bridge";
import type { AnsweredCall, ModelAsk } from "../core/inputs.ts";
import { digestOf, toolDigest } from "../journal/digest.ts";
import { argumentsOf } from "../protocol/json-fault.ts";

/** These say who asks, or how the reply is to be carried, and a restored agent may well give other ones. */
const INCIDENTAL_FIELDS = new Set([
  "model",
  "stream",
  "stream_options",
  "user",
  "metadata",
  "safety_identifier",
  "prompt_cache_key",
]);

/** Successive requests share their messages, so each message is hashed once. */
const itemDigests = new WeakMap<object, string>();

export function toModelAsk(
  body: Readonly<JsonObject>,
  isCompaction: boolean,
  isHostsTool: (name: string) => boolean,
): ModelAsk {
  const fields = Object.keys(body).filter((field) => !INCIDENTAL_FIELDS.has(field));
  const digest = digestOf(
    fields
      .sort()
      .map((field) => `${field}=${describe(body[field])}`)
      .join("\n"),
  );
  const conversation = body.messages ?? body.input;
  const items = objectsOf(conversation);
  const [first] = items;
  const isPrompt = first?.role === "system" || first?.role === "developer";
  const system = textsOf(body.system ?? body.instructions ?? (isPrompt ? first : undefined)).join("");
  const gist = digestOf(JSON.stringify([system, textsOf(items.at(-1) ?? conversation).at(-1)]));
  const tools = objectsOf(body.tools).map((tool) =>
    String((objectsOf([tool.function ?? tool.custom])[0] ?? tool).name),
  );
  const ownTools = tools.filter((name) => !isHostsTool(name));
  return { digest, gist, isCompaction, hasTools: tools.length > 0, ownTools, answeredCalls: lastAnsweredCalls(items) };
}

const itemLengths = new WeakMap<object, number>();

/** The text that opens a request's conversation, and the characters in all of it but for images and reasoning. */
export function measure(body: Readonly<JsonObject>): { opening: string; length: number; endsWithUser: boolean } {
  const items = objectsOf(body.messages ?? body.input);
  const opening = textsOf(items.find(({ role }) => role === "user"))[0] ?? "";
  const last = items.at(-1);
  const endsWithUser = last?.role === "user" && !objectsOf(last.content).some(({ type }) => type === "tool_result");
  return { opening, length: items.reduce((sum, item) => sum + lengthOf(item), 0), endsWithUser };
}

function lengthOf(item: JsonObject): number {
  let length = itemLengths.get(item);
  if (length !== undefined) return length;
  const calls = partsOf(item).flatMap((part) => {
    const { input, arguments: json } = objectsOf([part.function])[0] ?? part;
    return typeof json === "string" ? json : input ? JSON.stringify(input) : [];
  });
  // A run of one character, such as an indent or a rule, may be a single token.
  length = [...textsOf(item), ...calls].join("").replace(/(\W)\1+/g, "$1").length;
  itemLengths.set(item, length);
  return length;
}

function partsOf(item: JsonObject): JsonObject[] {
  return [item, ...objectsOf(item.content), ...objectsOf(item.tool_calls)];
}

function describe(value: unknown): string {
  return Array.isArray(value) ? value.map(itemDigest).join() : JSON.stringify(value);
}

function itemDigest(item: unknown): string {
  if (typeof item !== "object" || item === null) return JSON.stringify(item);
  let digest = itemDigests.get(item);
  if (digest === undefined) itemDigests.set(item, (digest = digestOf(JSON.stringify(item))));
  return digest;
}

/** The calls of the model's last turn, which in the Responses API is several items, with their results. */
function lastAnsweredCalls(items: JsonObject[]): AnsweredCall[] {
  const isModels = ({ role, type }: JsonObject): boolean => role === "assistant" || type === "function_call";
  const end = items.findLastIndex(isModels) + 1;
  const start = items.findLastIndex((item, index) => index < end && !isModels(item)) + 1;
  const results = new Map(
    items
      .slice(end)
      .flatMap(partsOf)
      .map((item) => [item.tool_call_id ?? item.tool_use_id ?? item.call_id, item]),
  );
  return items
    .slice(start, end)
    .flatMap(partsOf)
    .flatMap((call) => {
      const id = call.call_id ?? call.id;
      const { name, input, arguments: json } = objectsOf([call.function])[0] ?? call;
      if (typeof id !== "string" || typeof name !== "string" || !results.has(id)) return [];
      const digest = toolDigest(name, typeof json === "string" ? argumentsOf(json) : input);
      return { id, digest, text: textsOf(results.get(id)).join("\n") };
    });
}

function textsOf(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return objectsOf(Array.isArray(value) ? value : [value]).flatMap((item) =>
    textsOf(item.text ?? item.content ?? item.output),
  );
}

function objectsOf(list: unknown): JsonObject[] {
  return Array.isArray(list)
    ? list.filter((item): item is JsonObject => typeof item === "object" && item !== null)
    : [];
}
