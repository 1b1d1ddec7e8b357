import { jsonAround } from "@fairlead/internals";
import { DIALECTS } from "../apis/dialects.ts";
import type { JsonObject } from "../json.ts";
import { isFrozen } from "../per-frozen.ts";
import type { Api } from "../upstream.ts";

/** Few enough that the last, unfinished block costs little, and enough that a long request is few writes. */
const BLOCK_ITEMS = 16;

/** By their first item, so that they go when the conversation does. */
const blocks = new WeakMap<object, { items: unknown[]; bytes: Buffer }>();

/** A request's JSON, in pieces. Each whole block of a conversation's frozen items is encoded only once. */
export function encodeRequest(api: Api, body: Readonly<JsonObject>): Buffer[] {
  const field = DIALECTS[api].request.conversationField;
  const items = body[field];
  if (!Array.isArray(items) || items.length <= BLOCK_ITEMS) return [Buffer.from(JSON.stringify(body))];
  const { opening, closing } = jsonAround(body, field);
  const pieces: Buffer[] = [Buffer.from(opening)];
  let at = 0;
  for (; at + BLOCK_ITEMS < items.length; at += BLOCK_ITEMS) pieces.push(blockOf(items.slice(at, at + BLOCK_ITEMS)));
  return [...pieces, Buffer.from(JSON.stringify(items.slice(at)).slice(1, -1) + closing)];
}

export function lengthOfPieces(pieces: readonly Buffer[]): number {
  return pieces.reduce((sum, piece) => sum + piece.length, 0);
}

/** With a comma after each item. */
function blockOf(items: unknown[]): Buffer {
  const first = items[0] as object;
  const known = blocks.get(first);
  if (known?.items.every((item, at) => item === items[at])) return known.bytes;
  const bytes = Buffer.from(`${JSON.stringify(items).slice(1, -1)},`);
  if (items.every(isFrozen)) blocks.set(first, { items, bytes });
  return bytes;
}
