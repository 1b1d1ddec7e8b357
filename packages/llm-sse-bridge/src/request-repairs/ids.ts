import { DIALECTS } from "../apis/dialects.ts";
import { asText, type JsonObject } from "../json.ts";
import { perFrozen } from "../per-frozen.ts";
import type { Api } from "../upstream.ts";
import { shortDigest } from "./digest.ts";
import { type Body, idFieldOf, isCall, isResult, itemsOf, mapNodes, nodesOf, withItems } from "./nodes.ts";

/** Mistral's rule. Such an id is valid everywhere. */
const SHORT_ID = /^[A-Za-z0-9]{9}$/;

const callIdsOf = perFrozen((item: JsonObject) =>
  nodesOf([item]).flatMap((node) => (isCall(node) ? asText(node[idFieldOf(node)]) : [])),
);

/**
 * Gives each tool call an id of its own that the provider takes. A new id depends only on the calls before it, so it is
 * the same in every later request.
 */
export function mendIds(api: Api, body: Body, { isShort = false } = {}): Body {
  const valid = isShort ? SHORT_ID : DIALECTS[api].request.validCallId;
  const items = itemsOf(api, body);
  const given = new Set<string>();
  const isFit = (id: string): boolean => given.size < given.add(id).size && valid.test(id);
  if (items.every((item) => callIdsOf(item).every(isFit))) return body;

  const counts = new Map<string, number>();
  /** The new ids of calls whose results are still to come, keyed by their original id. */
  const open = new Map<string, string[]>();
  const mended = mapNodes(items, (node) => {
    const field = idFieldOf(node);
    const id = asText(node[field]);
    if (isResult(node)) return withId(node, field, open.get(id)?.shift() ?? id);
    if (!isCall(node)) return node;
    const count = counts.get(id) ?? 0;
    const fresh = count === 0 && valid.test(id) ? id : shortDigest(`${count} ${id}`);
    counts.set(id, count + 1);
    open.set(id, [...(open.get(id) ?? []), fresh]);
    // In the Responses API a call also has an optional item id. It is dropped, since it probably repeats too.
    return withId(fresh !== id && field === "call_id" ? { ...node, id: undefined } : node, field, fresh);
  });
  return withItems(api, body, mended);
}

function withId<Node extends Body>(node: Node, field: string, id: string): Node {
  return node[field] === id ? node : { ...node, [field]: id };
}
