// A request's conversation in terms that hold for every API. An item is a member of its list, and a node is an
// item or anything in one: a part of its content, a tool call or a tool result. Nothing here changes a node in place.
import type { RequestDialect } from "../apis/dialect.ts";
import { DIALECTS } from "../apis/dialects.ts";
import { asObject, asObjects, asText, isObject, type JsonObject } from "../json.ts";
import { perFrozen } from "../per-frozen.ts";
import type { Api } from "../upstream.ts";

export type Body = Readonly<JsonObject>;
export type Role = "system" | "user" | "assistant" | "tool" | "other";

const CHILD_LISTS = wordsFor("children");
const CALL_TYPES: unknown[] = wordsFor("call");
const RESULT_TYPES: unknown[] = wordsFor("result");
const IMAGE_TYPES: unknown[] = wordsFor("image");
const THINKING_TYPES: unknown[] = wordsFor("thinking");
const PAIRING_FIELDS = wordsFor("pairing");

/** No two APIs give one word different meanings, and compatible servers borrow from each other. */
function wordsFor(kind: keyof RequestDialect["nodes"]): string[] {
  return [...new Set(Object.values(DIALECTS).flatMap(({ request }) => request.nodes[kind]))];
}

const objectsIn = perFrozen(asObjects);

/** The list is shared, so leave it as it is. */
export function itemsOf(api: Api, body: Body): JsonObject[] {
  return objectsIn(body[DIALECTS[api].request.conversationField]);
}

/** `body` itself if the items are the same. */
export function withItems(api: Api, body: Body, items: JsonObject[]): Body {
  const before = itemsOf(api, body);
  if (items.length === before.length && items.every((item, at) => item === before[at])) return body;
  return { ...body, [DIALECTS[api].request.conversationField]: items };
}

/** Children first. `change` gives a node itself to keep it, and undefined to drop it. What is unchanged is shared. */
export function mapNodes(items: JsonObject[], change: (node: JsonObject) => JsonObject | undefined): JsonObject[] {
  const mapped = items.flatMap((item): JsonObject[] => {
    if (!isObject(item)) return [item];
    let node = item;
    for (const field of CHILD_LISTS) {
      const children = node[field];
      const changed = Array.isArray(children) ? mapNodes(children as JsonObject[], change) : children;
      if (changed !== children) node = { ...node, [field]: changed };
    }
    const changed = change(node);
    return changed ? [changed] : [];
  });
  return mapped.length === items.length && mapped.every((node, at) => node === items[at]) ? items : mapped;
}

/** Each node before its children. */
export function nodesOf(items: JsonObject[]): JsonObject[] {
  return items.flatMap((item) => [item, ...CHILD_LISTS.flatMap((field) => nodesOf(asObjects(item[field])))]);
}

export function roleOf(item: JsonObject): Role {
  if (item.role === "system" || item.role === "developer") return "system";
  if (isResult(item) || asObjects(item.content).some(isResult)) return "tool";
  if (item.role === "assistant" || isCall(item) || isThinking(item)) return "assistant";
  return item.role === "user" ? "user" : "other";
}

/** What the model has not answered yet. */
export function unansweredItems(items: JsonObject[]): JsonObject[] {
  return items.slice(items.findLastIndex((item) => roleOf(item) === "assistant") + 1);
}

export function isCall(node: JsonObject): boolean {
  return CALL_TYPES.includes(node.type) || ("id" in node && isObject(node.function ?? node.custom));
}

export function isResult(node: JsonObject): boolean {
  return node.role === "tool" || RESULT_TYPES.includes(node.type);
}

export function isImage(node: JsonObject): boolean {
  return IMAGE_TYPES.includes(node.type);
}

export function isThinking(node: JsonObject): boolean {
  return THINKING_TYPES.includes(node.type);
}

/** The field that pairs a call with its result. */
export function idFieldOf(node: JsonObject): string {
  return PAIRING_FIELDS.find((field) => field in node) ?? "id";
}

/** The part of a call that has its name and arguments. */
export function payloadOf(call: JsonObject): JsonObject {
  return asObject(call.function ?? call.custom ?? call);
}

/** The field that holds a node's own text, if it has one. */
export function textFieldOf(node: JsonObject): string | undefined {
  return isThinking(node) ? undefined : ["text", "content", "output"].find((field) => typeof node[field] === "string");
}

/** Without the text of its children. */
export function ownTextOf(node: JsonObject): string {
  return asText(node[textFieldOf(node) ?? ""]);
}

export function textPart(api: Api, text: string, role: "user" | "assistant" = "user"): JsonObject {
  return { type: DIALECTS[api].request.textTypes[role], text };
}
