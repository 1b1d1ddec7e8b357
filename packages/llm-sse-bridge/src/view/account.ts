import { asText, type JsonObject } from "../json.ts";
import {
  type Body,
  isCall,
  isImage,
  isResult,
  itemsOf,
  nodesOf,
  payloadOf,
  roleOf,
  textFieldOf,
  withItems,
} from "./nodes.ts";

const OPENING = `This is a written account of our conversation so far. Go on from its end as the assistant. To use a tool, \
call it as usual; do not write the call as text.`;

/** The whole history as one message of plain text, which any provider takes. It only grows from turn to turn. */
export function plainAccount(body: Body): Body {
  const items = itemsOf(body);
  const said = items.filter((item) => roleOf(item) !== "system");
  if (said.length <= 1 && !nodesOf(said).some(isImage)) return body;
  const start = items.findIndex((item) => roleOf(item) !== "system");
  const content = [OPENING, ...nodesOf(said).flatMap(describe)].join("\n\n");
  // A system message after the start has no text of the user's, but it may set the effort of the next reply.
  const end = items.at(-1)?.output_config ? items.slice(-1) : [];
  return withItems(body, [...items.slice(0, start), { role: "user", content }, ...end]);
}

function describe(node: JsonObject): string[] {
  if (isImage(node)) return ["[an image, which is left out]"];
  if (isCall(node)) {
    const { name, arguments: json, input } = payloadOf(node);
    return [
      `[the assistant called the tool ${asText(name)} with ${typeof json === "string" ? json : JSON.stringify(input)}]`,
    ];
  }
  const role = node.role === undefined ? undefined : roleOf(node);
  const heading = isResult(node) ? "[the tool's result]" : role && role !== "tool" ? `[${role}]` : "";
  const line = [heading, asText(node[textFieldOf(node) ?? ""])].filter(Boolean).join("\n");
  return line ? [line] : [];
}
