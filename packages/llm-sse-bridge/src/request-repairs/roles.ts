import { DIALECTS } from "../apis/dialects.ts";
import { asObjects, type JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import { type Body, isResult, itemsOf, nodesOf, ownTextOf, roleOf, textPart, withItems } from "./nodes.ts";

/** A filler reply, inserted where the provider requires a message from the model. */
const FILLER = "Noted.";

/** Strict turns: the system prompt, then the user and the model in turn, and tool results only ever before the model. */
export function alternateRoles(api: Api, body: Body): Body {
  const { takesLateSystem } = DIALECTS[api].request;
  const result: JsonObject[] = [];
  for (const given of itemsOf(api, body).flatMap(splitResults)) {
    const before = result.at(-1);
    const item = roleOf(given) === "system" && !takesLateSystem ? placeSystem(given, result) : given;
    const [last, role] = [before && roleOf(before), roleOf(item)];
    if (role === "user" && last === "tool") result.push({ role: "assistant", content: FILLER });
    if (role === "assistant" && !result.some((other) => roleOf(other) === "user"))
      result.push({ role: "user", content: "Go on." });
    const canMerge = before && role === last && role !== "tool" && item.role && before.role && !before.tool_calls;
    if (canMerge && !(role === "system" && takesLateSystem)) result[result.length - 1] = merge(api, before, item);
    else result.push(item);
  }
  return withItems(api, body, result);
}

/** For a model that has no system role: the prompt becomes the start of the first message. */
export function foldSystem(api: Api, body: Body): Body {
  const { [DIALECTS[api].request.systemField ?? ""]: system, ...rest } = body;
  const items = itemsOf(api, body);
  const prompts = [{ content: system }, ...items.filter((item) => roleOf(item) === "system")];
  const text = nodesOf(prompts).map(ownTextOf).filter(Boolean).join("\n\n");
  const [first, ...others] = items.filter((item) => roleOf(item) !== "system");
  if (text === "" || !first) return body;
  const opening = { role: "user", content: text };
  return withItems(
    api,
    rest,
    roleOf(first) === "user" ? [merge(api, opening, first), ...others] : [opening, first, ...others],
  );
}

/** Anthropic's API has the results, and what the user says after them, in one message. */
function splitResults(item: JsonObject): JsonObject[] {
  const parts = asObjects(item.content);
  const [results, said] = [parts.filter(isResult), parts.filter((part) => !isResult(part))];
  return results.length > 0 && said.length > 0 ? [results, said].map((content) => ({ ...item, content })) : [item];
}

function placeSystem(item: JsonObject, before: JsonObject[]): JsonObject {
  const role = before.every((other) => roleOf(other) === "system") ? "system" : "user";
  return item.role === role ? item : { ...item, role };
}

function merge(api: Api, first: JsonObject, second: JsonObject): JsonObject {
  const contents = [first.content, second.content].filter((content) => content != null && content !== "");
  if (contents.every((content) => typeof content === "string"))
    return { ...first, ...second, content: contents.join("\n\n") };
  const toPart = (text: string): JsonObject => textPart(api, text, first.role === "assistant" ? "assistant" : "user");
  const content = contents.flatMap((part) => (typeof part === "string" ? toPart(part) : asObjects(part)));
  return { ...first, ...second, content };
}
