import { copyJson } from "@fairlead/internals";
import type { JsonObject } from "../json.ts";
import type { Reply } from "../reply.ts";
import type { Api } from "../upstream.ts";
import { AnthropicAssembler } from "./anthropic-assembler.ts";
import { mendMessage, readMessage, renderMessage } from "./anthropic-reply.ts";
import { ChatAssembler } from "./chat-assembler.ts";
import { mendCompletion, readCompletion, renderCompletion } from "./chat-reply.ts";
import type { Dialect } from "./dialect.ts";
import { ResponsesAssembler } from "./responses-assembler.ts";
import { mendResponse, readResponse, renderResponse } from "./responses-reply.ts";

export const DIALECTS: Record<Api, Dialect> = {
  "openai-chat": {
    assemble: (listener, outputLimit) => new ChatAssembler(listener, outputLimit),
    mend: mendCompletion,
    read: readCompletion,
    render: renderCompletion,
  },
  "openai-responses": {
    assemble: (listener, outputLimit) => new ResponsesAssembler(listener, outputLimit),
    mend: mendResponse,
    read: readResponse,
    render: renderResponse,
  },
  "anthropic-messages": {
    assemble: (listener, outputLimit) => new AnthropicAssembler(listener, outputLimit),
    mend: mendMessage,
    read: readMessage,
    render: renderMessage,
  },
};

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
