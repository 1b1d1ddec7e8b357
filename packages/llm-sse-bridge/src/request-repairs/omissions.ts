// Leaving out what a provider has refused. Each omission names one image, thought, tool result or unanswered message by
// its digest, so that later ones are still sent.
import { DIALECTS } from "../apis/dialects.ts";
import { asObjects, type JsonObject } from "../json.ts";
import { perFrozen } from "../per-frozen.ts";
import type { Api } from "../upstream.ts";
import { shortDigest } from "./digest.ts";
import {
  type Body,
  idFieldOf,
  isImage,
  isResult,
  isThinking,
  itemsOf,
  mapNodes,
  nodesOf,
  ownTextOf,
  roleOf,
  textFieldOf,
  textPart,
  withItems,
} from "./nodes.ts";

const IMAGE_NOTE = "[An image is left out here, because the provider refused it.]";
const TEXT_NOTE = "[A text is left out here, because the provider refused it.]";
const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text", "reasoning_details", "thinking_blocks"];

/** Undefined for a node that cannot be left out. A cache marker moves from turn to turn, so it is no part of this. */
export const digestOfNode = perFrozen((node: JsonObject): string | undefined => {
  if (isImage(node) || isThinking(node)) return shortDigest(JSON.stringify({ ...node, cache_control: undefined }));
  // The digest includes the call's id, since another call may give the same result.
  if (isResult(node))
    return shortDigest(JSON.stringify([node[idFieldOf(node)], nodesOf([node]).map(ownTextOf).join("")]));
  return textFieldOf(node) && shortDigest(ownTextOf(node));
});

export function omit(api: Api, body: Body, digests: ReadonlySet<string>): Body {
  if (digests.size === 0) return body;
  let hasDroppedThought = false;
  const items = itemsOf(api, body).flatMap((item, at, all) => {
    if (item.role === "user") hasDroppedThought = false;
    // The user may repeat a refused text. The repeat is kept if it is the latest message, or was answered.
    const isUnanswered = roleOf(item) === "user" && roleOf(all[at + 1] ?? {}) === "user";
    return mapNodes([item], (node) => {
      if (!digests.has(digestOfNode(node) ?? "")) return hasDroppedThought ? withoutItemId(api, node) : node;
      if (isImage(node)) return { ...textPart(api, IMAGE_NOTE), cache_control: node.cache_control };
      if (isResult(node)) return { ...node, ["output" in node ? "output" : "content"]: TEXT_NOTE };
      if (!isThinking(node)) return isUnanswered ? { ...node, [textFieldOf(node) ?? "text"]: TEXT_NOTE } : node;
      hasDroppedThought = true;
      return undefined;
    });
  });
  return withItems(api, body, items);
}

/** For a provider that accepts no earlier reasoning in a request. */
export function dropThinking(api: Api, body: Body): Body {
  const items = mapNodes(itemsOf(api, body), (node) => {
    if (isThinking(node)) return undefined;
    const hasFields = node.role === "assistant" && REASONING_FIELDS.some((field) => field in node);
    if (!hasFields) return withoutItemId(api, node);
    return Object.fromEntries(Object.entries(node).filter(([field]) => !REASONING_FIELDS.includes(field)));
  });
  return withItems(api, body, items);
}

/** Gemini 3 wants its signature on the first call of each reply, and names this stand-in for a call that has none. */
export function addStandInSignatures(api: Api, body: Body): Body {
  const signature = { google: { thought_signature: "skip_thought_signature_validator" } };
  const items = itemsOf(api, body).map((item) => {
    const [first, ...others] = asObjects(item.tool_calls);
    return !first || first.extra_content
      ? item
      : { ...item, tool_calls: [{ ...first, extra_content: signature }, ...others] };
  });
  return withItems(api, body, items);
}

function withoutItemId(api: Api, node: JsonObject): JsonObject {
  const isModels = node.type === "function_call" || node.role === "assistant";
  return DIALECTS[api].request.tiesIdsToReasoning && isModels && node.id !== undefined
    ? { ...node, id: undefined }
    : node;
}
