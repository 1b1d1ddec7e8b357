// A request's conversation in terms that hold for all three APIs. An item is a member of its list, and a node is an
// item or anything in one: a part of its content, a tool call or a tool result. Nothing here changes a node in place.
import { asObject, asObjects, asText, isObject, type JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";

export type Body = Readonly<JsonObject>;
export type Role = "system" | "user" | "assistant" | "tool" | "other";

const CHILD_LISTS = ["content", "tool_calls", "output"];
const CALL_TYPES: unknown[] = ["tool_use", "function_call", "custom_tool_call"];
const IMAGE_TYPES: unknown[] = ["image", "image_url", "input_image"];
const THINKING_TYPES: unknown[] = ["thinking", "redacted_thinking", "reasoning"];

export function itemsOf(body: Body): JsonObject[] {
  return asObjects(body.messages ?? body.input);
}

/** `body` itself if the items are the same. */
export function withItems(body: Body, items: JsonObject[]): Body {
  const before = itemsOf(body);
  if (items.length === before.length && items.every((item, at) => item === before[at])) return body;
  return { ...body, [body.messages === undefined ? "input" : "messages"]: items };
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
  return (
    node.role === "tool" ||
    node.type === "tool_result" ||
    /^(?:function|custom_tool)_call_output$/.test(asText(node.type))
  );
}

export function isImage(node: JsonObject): boolean {
  return IMAGE_TYPES.includes(node.type);
}

export function isThinking(node: JsonObject): boolean {
  return THINKING_TYPES.includes(node.type);
}

/** The field that pairs a call with its result. */
export function idFieldOf(node: JsonObject): string {
  return ["call_id", "tool_call_id", "tool_use_id"].find((field) => field in node) ?? "id";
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

export function textPart(api: Api, text: string): JsonObject {
  return { type: api === "openai-responses" ? "input_text" : "text", text };
}

/** Remembers what `work` gave for a frozen item. A session's requests share such items, so each is read once. */
export function perItem<Result>(work: (item: JsonObject) => Result): (item: JsonObject) => Result {
  const known = new WeakMap<JsonObject, Result>();
  return (item) => {
    if (!Object.isFrozen(item)) return work(item);
    if (!known.has(item)) known.set(item, work(item));
    return known.get(item) as Result;
  };
}
