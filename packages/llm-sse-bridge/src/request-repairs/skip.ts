// The last resort, when a provider refuses something far back: leave out the history before the latest message.
import type { JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import { shortDigest } from "./digest.ts";
import { type Body, itemsOf, nodesOf, ownTextOf, roleOf, textPart, withItems } from "./nodes.ts";

const NOTE = "[Earlier messages are left out here, because the provider refused them.]";

/** The repair `skip:FROM:TO:DIGEST`. The digest ties it to this history, so it lapses when that is summarised. */
export function skipMark(items: JsonObject[], keepsTask: boolean): string {
  const from = items.findIndex((item) => roleOf(item) !== "system") + Number(keepsTask);
  const to = items.findLastIndex((item) => roleOf(item) === "user");
  return `skip:${from}:${to}:${digestOfEnds(items, to)}`;
}

/** `marks` are the arguments of such repairs, oldest first. */
export function skip(api: Api, body: Body, marks: string[]): Body {
  const items = itemsOf(api, body);
  const spans = marks
    .map((mark) => mark.split(":"))
    .filter(([from, to, digest]) => Number(from) < Number(to) && digest === digestOfEnds(items, Number(to)));
  if (spans.length === 0) return body;
  const from = Math.min(...spans.map((span) => Number(span[0])));
  const to = Math.max(...spans.map((span) => Number(span[1])));
  return withItems(api, body, items.toSpliced(from, to - from, { role: "user", content: [textPart(api, NOTE)] }));
}

function digestOfEnds(items: JsonObject[], to: number): string {
  const ends = [items.find((item) => roleOf(item) !== "system") ?? {}, items[to] ?? {}];
  const texts = nodesOf(ends).map(ownTextOf);
  return shortDigest(texts.join(""));
}
