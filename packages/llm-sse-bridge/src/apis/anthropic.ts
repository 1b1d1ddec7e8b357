import { asCount, asObject, asObjects, asText, type JsonObject } from "../json.ts";
import { readAnthropicUsage } from "../providers/usage.ts";
import { AnthropicAssembler } from "./anthropic-assembler.ts";
import { mendMessage, readMessage, renderMessage, writeMessage } from "./anthropic-reply.ts";
import { cappedFields, type Dialect, isErrorEvent, namedEvent, relayed } from "./dialect.ts";

const LEAST_THINKING_TOKENS = 1024;

export const MESSAGES: Dialect = {
  http: {
    origin: "https://api.anthropic.com",
    base: "",
    route: "/v1/messages",
    countRoute: "/v1/messages/count_tokens",
    keyHeaders: (key) => ({ "x-api-key": key }),
    defaultHeaders: { "anthropic-version": "2023-06-01" },
    modelList: (ids) => ({
      data: ids.map((id) => ({ type: "model", id, display_name: id, created_at: "1970-01-01T00:00:00Z" })),
      has_more: false,
      first_id: ids[0] ?? null,
      last_id: ids.at(-1) ?? null,
    }),
    errorBody: (error) => ({ type: "error", error }),
    errorEvent: (error) => namedEvent({ type: "error", error }),
    relayError: (event, source) => (isErrorEvent(event) ? relayed(source, "error") : undefined),
  },
  request: {
    maker: "anthropic",
    makersMaxTools: Number.POSITIVE_INFINITY,
    conversationField: "messages",
    systemField: "system",
    takesLateSystem: true,
    outputFields: ["max_tokens"],
    cacheKeyField: undefined,
    nodes: {
      call: ["tool_use"],
      result: ["tool_result"],
      image: ["image"],
      thinking: ["thinking", "redacted_thinking"],
      children: ["content"],
      pairing: ["tool_use_id"],
    },
    textTypes: { user: "text", assistant: "text" },
    validCallId: /^[\w-]{1,64}$/,
    tiesIdsToReasoning: false,
    hasReasoningFields: false,
    knownRepairs: [],
    clientTools: /^(?:custom|(?:bash|text_editor|computer|memory|tool_search_tool_[a-z0-9]+)_\d+)$/,
    capOutput,
    askForUsage: () => undefined,
  },
  readUsage: readAnthropicUsage,
  write: writeMessage,
  assemble: (listener, outputLimit) => new AnthropicAssembler(listener, outputLimit),
  mend: mendMessage,
  read: readMessage,
  isOfCall: (event) => asObject(event.content_block).type === "tool_use",
  keepCalls: (native, ids) => ({
    ...native,
    content: asObjects(native.content).filter(({ id }) => ids.includes(asText(id))),
  }),
  render: renderMessage,
};

function capOutput(body: Readonly<JsonObject>, cap: number): JsonObject {
  // Here 0 means "only write the cache".
  const limit = body.max_tokens === 0 ? {} : cappedFields(MESSAGES.request.outputFields, body, cap);
  // A thinking budget must be below `max_tokens`.
  const thinking = asObject(body.thinking);
  if (asCount(thinking.budget_tokens) < cap) return limit;
  const budget = Math.max(LEAST_THINKING_TOKENS, Math.floor(cap / 2));
  return { ...limit, thinking: budget < cap ? { ...thinking, budget_tokens: budget } : { type: "disabled" } };
}
