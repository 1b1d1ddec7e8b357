import { isPlain } from "@fairlead/internals";
import { DIALECTS } from "../apis/dialects.ts";
import { asList, asText, type JsonObject, parseObject } from "../json.ts";
import { freeze, isFrozen, perFrozen } from "../per-frozen.ts";
import type { Api } from "../upstream.ts";
import { type Body, isCall, itemsOf, mapNodes, payloadOf, withItems } from "./nodes.ts";

const LONGEST_NAME = 64;

const mendItem = perFrozen((item: JsonObject) => {
  const mended = mapNodes([wellFormed(item) as JsonObject], mendNode)[0] as JsonObject;
  if (isFrozen(item)) freeze(mended);
  return mended;
});

/** Takes out of the history what every provider refuses: broken text, names and arguments, and empty turns. */
export function mendText(api: Api, body: Body): Body {
  // An empty turn at the very end asks the model to begin its reply.
  const items = itemsOf(api, body)
    .map(mendItem)
    .filter((item, at, all) => at === all.length - 1 || !isEmptyTurn(item));
  const mended = withItems(api, body, items);
  const fields = [DIALECTS[api].request.systemField ?? [], "tools"]
    .flat()
    .filter((field) => wellFormed(body[field]) !== body[field]);
  return fields.reduce((result, field) => ({ ...result, [field]: wellFormed(body[field]) }), mended);
}

/** Half of a surrogate pair is no character. Gives `value` itself if it has none. */
function wellFormed(value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (!Array.isArray(value) && !isPlain(value)) return value;
  const entries = Object.entries(value as JsonObject);
  const mended = entries.map(([key, item]) => [key.toWellFormed(), wellFormed(item)] as const);
  if (mended.every(([key, item], at) => key === entries[at]?.[0] && item === entries[at][1])) return value;
  return Array.isArray(value) ? mended.map(([, item]) => item) : Object.fromEntries(mended);
}

function mendNode(node: JsonObject): JsonObject {
  if (!isCall(node)) return node;
  const payload = payloadOf(node);
  const name =
    asText(payload.name)
      .replace(/[^\w-]/g, "_")
      .slice(0, LONGEST_NAME) || "unnamed";
  const json = typeof payload.arguments === "string" ? mendArguments(payload.arguments) : payload.arguments;
  if (name === payload.name && json === payload.arguments) return node;
  const mended = { ...payload, name, ...(json !== undefined && { arguments: json }) };
  return payload === node ? mended : { ...node, [node.function ? "function" : "custom"]: mended };
}

/** Servers parse a call's arguments again, to lay them out for the model. */
function mendArguments(json: string): string {
  const input = parseObject(json);
  if (!input) return "{}";
  const mended = /\\ud/i.test(json) ? wellFormed(input) : input;
  return mended === input ? json : JSON.stringify(mended);
}

const isEmptyTurn = perFrozen(({ role, content, ...rest }: JsonObject) => {
  if (role !== "assistant" || asList(rest.tool_calls).length > 0 || rest.function_call || rest.audio || rest.refusal)
    return false;
  const isBlank = (part: unknown): boolean => isPlain(part) && typeof part.text === "string" && part.text.trim() === "";
  return Array.isArray(content) ? content.every(isBlank) : asText(content).trim() === "";
});
