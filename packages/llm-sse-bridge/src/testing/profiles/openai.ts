import { builtInToolOf } from "../../apis/responses-reply.ts";
import { asObjects, asText, type JsonObject } from "../../json.ts";
import { imagesOf, lacksItems } from "./parts.ts";
import { digest, type Fault, type Finding, type Profile, type Rule } from "./profile.ts";
import {
  eachCall,
  eachMessage,
  eachSchema,
  eachTool,
  firstRepeat,
  maxTools,
  onlyFields,
  paired,
  wholeImages,
} from "./rules.ts";

const SHARED_FIELDS = `model metadata moderation parallel_tool_calls prompt_cache_key prompt_cache_options
  prompt_cache_retention safety_identifier service_tier store stream stream_options temperature tool_choice tools
  top_logprobs top_p user`;
const CHAT_FIELDS = `${SHARED_FIELDS} messages audio frequency_penalty function_call functions logit_bias logprobs
  max_completion_tokens max_tokens modalities n prediction presence_penalty reasoning_effort response_format seed stop
  verbosity web_search_options`;
// `client_metadata` is not documented, but Codex sends it with every request.
const RESPONSES_FIELDS = `${SHARED_FIELDS} access_programs background background_options context_management
  conversation image include input instructions max_output_tokens max_tool_calls previous_response_id prompt reasoning
  storage_routing text truncation client_metadata`;
const NAME = /^[a-zA-Z0-9_-]+$/;

function fault(code: string | null, param: string | null, message: string): Fault {
  return { message, fields: { param, code } };
}

function checkText(param: string, text: string, limit: number, pattern?: RegExp): Finding {
  const invalid = (code: string, reason: string): Fault => fault(code, param, `Invalid '${param}': ${reason}`);
  if (!text) {
    return invalid(
      "empty_string",
      "empty string. Expected a string with minimum length 1, but got an empty string instead.",
    );
  }
  if (text.length > limit) {
    const reason = `string too long. Expected a string with maximum length ${limit}, but got a string with length ${text.length} instead.`;
    return invalid("string_above_max_length", reason);
  }
  if (!pattern || pattern.test(text)) return undefined;
  return invalid(
    "invalid_value",
    `string does not match pattern. Expected a string that matches the pattern '${pattern.source}'.`,
  );
}

/** Chat Completions nests a tool's fields under `function`, and its errors name them so. */
function toolRules(nest: string): Rule[] {
  return [
    eachTool(({ name, at }) => checkText(`tools[${at}]${nest}.name`, name, 64, NAME)),
    eachSchema((node, path, { name, at }) => {
      const invalid = (reason: string): Fault =>
        fault(
          "invalid_function_parameters",
          `tools[${at}]${nest}.parameters`,
          `Invalid schema for function '${name}': ${reason}`,
        );
      const isRoot = path.length === 0 && Object.keys(node).length > 0;
      if (isRoot && node.type !== "object") {
        return invalid(
          `schema must be a JSON Schema of 'type: "object"', got 'type: "${asText(node.type) || "None"}"'.`,
        );
      }
      if (isRoot && ["oneOf", "anyOf", "allOf", "enum", "const", "not"].some((key) => key in node)) {
        return invalid(
          "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'const'/'not' at the top level.",
        );
      }
      const context = path.map((key) => `'${key}'`).join(", ");
      return lacksItems(node) && invalid(`In context=(${context}), array schema missing items.`);
    }),
  ];
}

const unknownParameter = (field: string): Fault => fault("unknown_parameter", field, `Unknown parameter: '${field}'.`);

const chat: Rule[] = [
  onlyFields(CHAT_FIELDS, unknownParameter),
  maxTools(128, (count) =>
    fault(
      "array_above_max_length",
      "tools",
      `Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length ${count} instead.`,
    ),
  ),
  ...toolRules(".function"),
  eachMessage(({ content, tool_calls: calls, function_call: call, refusal, audio }, at) => {
    if (Array.isArray(calls) && calls.length === 0) {
      const param = `messages[${at}].tool_calls`;
      return fault(
        "empty_array",
        param,
        `Invalid '${param}': empty array. Expected an array with minimum length 1, but got an empty array instead.`,
      );
    }
    const isNull = (content ?? calls ?? call ?? refusal ?? audio ?? null) === null;
    return (
      isNull && fault(null, `messages.[${at}].content`, "Invalid value for 'content': expected a string, got null.")
    );
  }),
  eachCall(({ id, name, at, position }) => {
    const call = `messages[${at}].tool_calls[${position}]`;
    return (id && checkText(`${call}.id`, id, 40)) || checkText(`${call}.function.name`, name, Infinity, NAME);
  }),
  paired({
    no_call: () =>
      "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
    no_result: (id) =>
      `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${id}`,
  }),
  ({ body }) => {
    const image = imagesOf(body).find(({ role }) => role !== "user");
    return (
      image &&
      `Invalid 'messages[${image.at}]'. Image URLs are only allowed for messages with role 'user', but this message with role '${image.role}' contains an image URL.`
    );
  },
  wholeImages(() =>
    fault(
      "invalid_image_format",
      null,
      "You uploaded an unsupported image. Please make sure your image has of one the following formats: ['png', 'jpeg', 'gif', 'webp'].",
    ),
  ),
];

function checkReasoning({ id, encrypted_content: content }: JsonObject, next: JsonObject | undefined): Finding {
  if (content && !/^encrypted-\d+$/.test(asText(content))) {
    return fault(
      "invalid_encrypted_content",
      null,
      `The encrypted content for item ${asText(id)} could not be verified.`,
    );
  }
  const isFollowed = next && (next.role ? next.role === "assistant" : !asText(next.type).endsWith("_output"));
  if (!id || isFollowed) return undefined;
  return fault(
    null,
    "input",
    `Item '${asText(id)}' of type 'reasoning' was provided without its required following item.`,
  );
}

function checkApproval(item: JsonObject, _at: number, all: readonly JsonObject[]): Finding {
  const refuse = (message: string): Fault => fault(null, "input", message);
  if (item.type === "mcp_approval_request" && !all.some((other) => other.approval_request_id === item.id))
    return refuse(`The following MCP approval requests do not have an approval: ${asText(item.id)}.`);
  if (item.type !== "mcp_approval_response") return undefined;
  if (item.approve && item.reason) return refuse("'reason' cannot be provided when 'approve' is true.");
  const id = asText(item.approval_request_id);
  if (all.some((other) => other.id === id)) return undefined;
  return refuse(`The following MCP approval requests have approval responses but weren't passed as input: ${id}.`);
}

const responses: Rule[] = [
  onlyFields(RESPONSES_FIELDS, unknownParameter),
  ...toolRules(""),
  eachCall(
    ({ id, name, at }) =>
      checkText(`input[${at}].call_id`, id, 64) || checkText(`input[${at}].name`, name, Infinity, NAME),
  ),
  eachMessage(({ id, type }, at) => {
    if (typeof id !== "string") return undefined;
    const param = `input[${at}].id`;
    if (type !== "function_call" || id.startsWith("fc")) return checkText(param, id, 64);
    return fault("invalid_value", param, `Invalid '${param}': '${id}'. Expected an ID that begins with 'fc'.`);
  }),
  ({ body }) => {
    const id = firstRepeat(
      asObjects(body.input)
        .map((item) => asText(item.id))
        .filter(Boolean),
      String,
    );
    return (
      id &&
      fault(null, "input", `Duplicate item found with id ${id}. Remove duplicate items from your input and try again.`)
    );
  },
  eachMessage((item, at, all) => item.type === "reasoning" && checkReasoning(item, all[at + 1])),
  eachMessage((item, _at, all) => {
    const [name, id] = [builtInToolOf(item), asText(item.call_id)];
    if (!name || all.some(({ type, call_id }) => type === `${name}_call_output` && call_id === id)) return undefined;
    return fault(null, "input", `No tool output found for ${name.replace("_", " ")} call ${id}.`);
  }),
  eachMessage(checkApproval),
  paired({
    no_call: (id) => fault(null, "input", `No tool call found for function call output with call_id ${id}.`),
    no_result: (id) => fault(null, "input", `No tool output found for function call ${id}.`),
  }),
  wholeImages(() =>
    fault(
      "invalid_value",
      "input",
      "The image data you provided does not represent a valid image. Please check your input and try again.",
    ),
  ),
];

export const openai: Profile = {
  rules: { "openai-chat": chat, "openai-responses": responses },
  errorBody: ({ message, fields }) => ({
    error: { message, type: "invalid_request_error", param: null, code: null, ...fields },
  }),
  overflow: ({ api }, { tokens, window }) =>
    api === "openai-chat"
      ? fault(
          "context_length_exceeded",
          "messages",
          `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens. Please reduce the length of the messages.`,
        )
      : fault(
          "context_length_exceeded",
          "input",
          "Your input exceeds the context window of this model. Please adjust your input and try again.",
        ),
  callId: (digits) => `call_${digits}`,
  finish(reply, { body }) {
    for (const [at, item] of asObjects(reply.output).entries())
      item.id = `${asText(item.id).split("_")[0]}_${digest(body.input, at)}`;
  },
};
