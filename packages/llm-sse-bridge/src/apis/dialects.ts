import { copyJson } from "@fairlead/internals";
import type { JsonObject } from "../json.ts";
import { type Reply, type Usage, usageOf } from "../reply.ts";
import type { Api } from "../upstream.ts";
import { MESSAGES } from "./anthropic.ts";
import type { Dialect } from "./dialect.ts";
import { CHAT, RESPONSES } from "./openai.ts";

export const DIALECTS: Record<Api, Dialect> = {
  "openai-chat": CHAT,
  "openai-responses": RESPONSES,
  "anthropic-messages": MESSAGES,
};

export interface ApiDescription {
  /** The maker's own server, as its SDK takes it. */
  baseUrl: string;
  /** The part of that URL after the origin. */
  basePath: string;
  /** The field of a request that holds the conversation. */
  conversationField: string;
  /** The fields of a request that may limit output. */
  outputFields: readonly string[];
}

export function describeApi(api: Api): ApiDescription {
  const { origin, base } = DIALECTS[api].http;
  const { conversationField, outputFields } = DIALECTS[api].request;
  return { baseUrl: origin + base, basePath: base, conversationField, outputFields };
}

/** Reads the `usage` of a whole reply. A count that is missing is zero. */
export function readUsage(api: Api, reported: unknown): Usage {
  return DIALECTS[api].readUsage(reported);
}

/** A finished reply with this text and these calls, which used no tokens. Its ids are made from `serial`. */
export function writeReply(
  api: Api,
  said: { serial: number; model: string; text: string; calls: readonly { id: string; name: string; json: string }[] },
): JsonObject {
  const stop = said.calls.length > 0 ? "tool_calls" : "stop";
  return DIALECTS[api].write({ ...said, reasoning: "", stop, usage: usageOf(0, 0) });
}

/** A whole reply as the SSE text of its API. Throws `invalid_response` if it is no reply of that API. */
export function renderStream(api: Api, native: JsonObject): string {
  return DIALECTS[api].render(mended(api, native), (text) => [text]).join("");
}

/** A whole reply in neutral terms. Throws `invalid_response` if it is no reply of that API. */
export function readReply(api: Api, native: JsonObject): Reply {
  return DIALECTS[api].read(mended(api, native));
}

function mended(api: Api, native: JsonObject): JsonObject {
  const copy = copyJson(native) as JsonObject;
  DIALECTS[api].mend(copy, 0);
  return copy;
}

/** A reply with only these of its tool calls. It has no reasoning, which a provider may tie to the exact history. */
export function keepCalls(api: Api, native: JsonObject, ids: readonly string[]): JsonObject {
  return DIALECTS[api].keepCalls(native, ids);
}
