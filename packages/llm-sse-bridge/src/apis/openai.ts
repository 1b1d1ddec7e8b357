// OpenAI's two APIs.
import { asObject, asObjects, asText, type JsonObject } from "../json.ts";
import { readChatUsage, readResponsesUsage } from "../providers/usage.ts";
import { ChatAssembler } from "./chat-assembler.ts";
import { mendCompletion, readCompletion, renderCompletion, writeCompletion } from "./chat-reply.ts";
import {
  cappedFields,
  type Dialect,
  dataEvent,
  type ErrorFields,
  isErrorEvent,
  namedEvent,
  relayed,
} from "./dialect.ts";
import { ResponsesAssembler } from "./responses-assembler.ts";
import { mendResponse, readResponse, renderResponse, writeResponse } from "./responses-reply.ts";

const errorBody = (error: ErrorFields): JsonObject => ({ error: { ...error, param: null } });

const HTTP = {
  origin: "https://api.openai.com",
  base: "/v1",
  keyHeaders: (key: string) => ({ authorization: `Bearer ${key}` }),
  defaultHeaders: {},
  modelList: (ids: readonly string[]) => ({
    object: "list",
    data: ids.map((id) => ({ object: "model", id, created: 0, owned_by: "host" })),
  }),
  errorBody,
};

export const CHAT: Dialect = {
  http: {
    ...HTTP,
    route: "/chat/completions",
    countRoute: undefined,
    errorEvent: (error) => dataEvent(errorBody(error)),
    relayError: (event, source) => (event.error ? relayed(source) : undefined),
  },
  request: {
    maker: "openai",
    makersMaxTools: 128,
    conversationField: "messages",
    systemField: undefined,
    takesLateSystem: false,
    outputFields: ["max_completion_tokens", "max_tokens"],
    cacheKeyField: "prompt_cache_key",
    // A call is known by its `function` or `custom`, and a result by its role.
    nodes: {
      call: [],
      result: [],
      image: ["image_url"],
      thinking: [],
      children: ["content", "tool_calls"],
      pairing: ["tool_call_id"],
    },
    textTypes: { user: "text", assistant: "text" },
    validCallId: /^.{1,40}$/,
    tiesIdsToReasoning: false,
    hasReasoningFields: true,
    knownRepairs: [
      [/(?:mis|mix|devs|codes|minis|magis|pix)tral/i, ["roles", "short_ids", "no_thinking"]],
      [/^(?:models\/)?gemini-[3-9]/, ["signatures"]],
    ],
    clientTools: /^(?:function|custom)$/,
    capOutput: (body, cap) => cappedFields(CHAT.request.outputFields, body, cap),
    askForUsage(body) {
      const options = asObject(body.stream_options);
      if (body.stream !== true || options.include_usage === true) return undefined;
      return { stream_options: { ...options, include_usage: true } };
    },
  },
  readUsage: readChatUsage,
  write: writeCompletion,
  assemble: (listener, outputLimit) => new ChatAssembler(listener, outputLimit),
  mend: mendCompletion,
  read: readCompletion,
  isOfCall: (event) =>
    asObjects(event.choices).some(({ delta, message }) => asObjects(asObject(delta ?? message).tool_calls).length > 0),
  keepCalls(native, ids) {
    const [choice = {}] = asObjects(native.choices);
    const calls = asObjects(asObject(choice.message).tool_calls).filter(({ id }) => ids.includes(asText(id)));
    return { ...native, choices: [{ ...choice, message: { role: "assistant", content: null, tool_calls: calls } }] };
  },
  render: renderCompletion,
};

export const RESPONSES: Dialect = {
  http: {
    ...HTTP,
    route: "/responses",
    countRoute: "/responses/input_tokens",
    // OpenAI documents the fields at the top level and sends them nested; clients read one or the other.
    errorEvent: (error) =>
      namedEvent({
        type: "error",
        sequence_number: 0,
        code: error.code,
        message: error.message,
        param: null,
        ...errorBody(error),
      }),
    relayError: (event, source) => (isErrorEvent(event) ? relayed(source) : undefined),
  },
  request: {
    maker: "openai",
    makersMaxTools: Number.POSITIVE_INFINITY,
    conversationField: "input",
    systemField: "instructions",
    takesLateSystem: false,
    outputFields: ["max_output_tokens"],
    cacheKeyField: "prompt_cache_key",
    nodes: {
      call: ["function_call", "custom_tool_call"],
      result: ["function_call_output", "custom_tool_call_output"],
      image: ["input_image"],
      thinking: ["reasoning"],
      children: ["content", "output"],
      pairing: ["call_id"],
    },
    textTypes: { user: "input_text", assistant: "output_text" },
    validCallId: /^.{1,64}$/,
    tiesIdsToReasoning: true,
    hasReasoningFields: false,
    knownRepairs: [],
    clientTools: /^(?:function|custom|namespace|tool_search|local_shell|apply_patch|computer|computer_use_preview)$/,
    capOutput: (body, cap) => cappedFields(RESPONSES.request.outputFields, body, cap),
    askForUsage: () => undefined,
  },
  readUsage: readResponsesUsage,
  write: writeResponse,
  assemble: (listener, outputLimit) => new ResponsesAssembler(listener, outputLimit),
  mend: mendResponse,
  read: readResponse,
  isOfCall: (event) => "call_id" in asObject(event.item),
  needsNext: ({ type, item }) => type === "response.output_item.done" && asObject(item).type === "reasoning",
  keepCalls: (native, ids) => ({
    ...native,
    // An item's own id ties it to the reasoning that it came with.
    output: asObjects(native.output).flatMap(({ id: _id, ...item }) =>
      ids.includes(asText(item.call_id)) ? item : [],
    ),
  }),
  render: renderResponse,
};
