import { asText, type JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import {
  type Body,
  isCall,
  isImage,
  isResult,
  itemsOf,
  nodesOf,
  ownTextOf,
  payloadOf,
  roleOf,
  textPart,
  withItems,
} from "./nodes.ts";

const OPENING = `This is a written account of our conversation so far. Go on from its end as the assistant. To use a tool, \
call it as usual; do not write the call as text.`;

/** The whole history as one message of plain text and images, which any provider takes. It only grows from turn to turn. */
export function plainAccount(api: Api, body: Body): Body {
  const items = itemsOf(api, body);
  const said = items.filter((item) => roleOf(item) !== "system");
  if (said.length <= 1) return body;
  const start = items.findIndex((item) => roleOf(item) !== "system");
  const nodes = nodesOf(said);
  const pieces = [
    OPENING,
    ...nodes.flatMap((node): (string | JsonObject)[] => (isImage(node) ? [node] : describe(node))),
  ];
  // Anthropic's cache matches an earlier request only if the parts are the same and the last has a cache marker.
  const mark = nodes.findLast((node) => node.cache_control)?.cache_control;
  const toPart = (piece: string | JsonObject, at: number): JsonObject => ({
    ...(typeof piece === "string" ? textPart(api, piece) : piece),
    cache_control: at === pieces.length - 1 ? mark : undefined,
  });
  const isText = !mark && pieces.every((piece) => typeof piece === "string");
  const content = isText ? pieces.join("\n\n") : pieces.map(toPart);
  // A system message after the start has no text of the user's, but it may set the effort of the next reply.
  const end = items.at(-1)?.output_config ? items.slice(-1) : [];
  return withItems(api, body, [...items.slice(0, start), { role: "user", content }, ...end]);
}

function describe(node: JsonObject): string[] {
  if (isCall(node)) {
    const { name, arguments: json, input } = payloadOf(node);
    return [
      `[the assistant called the tool ${asText(name)} with ${typeof json === "string" ? json : JSON.stringify(input)}]`,
    ];
  }
  const role = node.role === undefined ? undefined : roleOf(node);
  const heading = isResult(node) ? "[the tool's result]" : role && role !== "tool" ? `[${role}]` : "";
  const line = [heading, ownTextOf(node)].filter(Boolean).join("\n");
  return line ? [line] : [];
}
