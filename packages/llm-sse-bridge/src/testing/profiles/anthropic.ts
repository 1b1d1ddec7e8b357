import { asObject, asText, isObject, type JsonObject } from "../../json.ts";
import { blocksOf, checkThinking, signThinking } from "./anthropic-thinking.ts";
import { callsOf, imagesOf, toolsOf } from "./parts.ts";
import { readPicture } from "./picture.ts";
import type { Finding, Profile, Rule } from "./profile.ts";
import {
  eachMessage,
  eachTool,
  firstFinding,
  firstRepeat,
  onlyFields,
  paired,
  unknownKey,
  wellFormed,
} from "./rules.ts";

const FIELDS = `model messages max_tokens billing_policy cache_control compaction container context_management
  diagnostics fallback_credit_token fallbacks inference_geo mcp_servers metadata output_config output_format resumption
  server_timeout_minutes service_tier speed stop_sequences stream system temperature thinking thread tool_choice tools
  top_k top_p`;
const IMAGE_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp"];
/** Claude 4.6 and later. */
const NO_PREFILL_MODEL = /claude-[a-z]+-(?:4-[6-9]|[5-9])\b/;
const MIB = 1024 * 1024;

function match(path: string, text: unknown, pattern: RegExp): Finding {
  return !pattern.test(asText(text)) && `${path}: String should match pattern '${pattern.source}'`;
}

function checkBlock(block: JsonObject, path: string): Finding {
  if (block.type === "text") {
    if (!block.text) return "messages: text content blocks must be non-empty";
    return !asText(block.text).trim() && "messages: text content blocks must contain non-whitespace text";
  }
  if (block.type === "tool_result") {
    const isEmptyError = block.is_error === true && blocksOf(block.content).length === 0;
    return isEmptyError && `${path}.tool_result: content cannot be empty if \`is_error\` is true`;
  }
  if (block.type !== "tool_use") return undefined;
  const { length } = asText(block.name);
  if (length === 0) return `${path}.tool_use.name: String should have at least 1 character`;
  if (length > 200) return `${path}.tool_use.name: String should have at most 200 characters`;
  if (!isObject(block.input)) return `${path}.tool_use.input: Input should be a valid dictionary`;
  return match(`${path}.tool_use.id`, block.id, /^[a-zA-Z0-9_-]+$/);
}

const messages = eachMessage((message, at, all) => {
  // A system message in mid-conversation may hold settings alone.
  if (message.role === "system") return undefined;
  if (message.role !== "user" && message.role !== "assistant") {
    return `messages: Unexpected role "${asText(message.role)}". Allowed roles are "user" or "assistant"`;
  }
  const extra = unknownKey(message, "role content");
  if (extra) return `messages.${at}.${extra}: Extra inputs are not permitted`;
  const blocks = blocksOf(message.content);
  const isPrefill = message.role === "assistant" && at === all.length - 1;
  if (blocks.length === 0 && !isPrefill) {
    return `messages.${at}: all messages must have non-empty content except for the optional final assistant message`;
  }
  if (message.role === "assistant" && blocks.at(-1)?.type === "thinking") {
    return `messages.${at}: The final block in an assistant message cannot be \`thinking\`.`;
  }
  if (isPrefill && /\s$/.test(asText(blocks.at(-1)?.text))) {
    return "messages: final assistant content cannot end with trailing whitespace";
  }
  return firstFinding(blocks, (block, position) => checkBlock(block, `messages.${at}.content.${position}`));
});

const tools = eachTool(({ name, schema = {}, at }) => {
  const path = `tools.${at}.custom`;
  if (schema.type !== "object")
    return `${path}.input_schema.type: ${schema.type ? "Input should be 'object'" : "Field required"}`;
  if (schema.oneOf ?? schema.allOf ?? schema.anyOf) {
    return `${path}.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`;
  }
  const key = /^[a-zA-Z0-9_.-]{1,64}$/;
  if (!Object.keys(asObject(schema.properties)).every((property) => key.test(property))) {
    return `${path}.input_schema.properties: Property keys should match pattern '${key.source}'`;
  }
  return match(`${path}.name`, name, /^[a-zA-Z0-9_-]{1,128}$/);
});

const images: Rule = ({ body }, window) => {
  const all = imagesOf(body);
  const limit = Number.isFinite(window) && window > 200_000 ? 600 : 100;
  if (all.length > limit) return `Too much media: 0 document pages + ${all.length} images > ${limit}`;
  const [maxSide, scope] = all.length > 20 ? [2000, " for many-image requests"] : [8000, ""];
  return firstFinding(all, ({ type, data, path }) => {
    if (data === undefined) return undefined;
    const source = `${path}.image.source.base64`;
    if (!IMAGE_TYPES.includes(type))
      return `${source}.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'`;
    if (data.length > 10 * MIB)
      return `${source}: image exceeds 10 MB maximum: ${data.length} bytes > ${10 * MIB} bytes`;
    const picture = readPicture(data);
    if (!picture) return "Could not process image";
    if (picture.type !== type) return `${source}.data: Image does not match the provided media type ${type}`;
    return (
      picture.side > maxSide &&
      `${source}.data: At least one of the image dimensions exceed max allowed size${scope}: ${maxSide} pixels`
    );
  });
};

const rules: Rule[] = [
  ({ rawBody }) =>
    Buffer.byteLength(rawBody) > 32 * MIB && { status: 413, message: "Request exceeds the maximum size" },
  wellFormed(
    (half, at) =>
      `The request body is not valid JSON: no ${half === "high" ? "low" : "high"} surrogate in string: line 1 column ${at + 1} (char ${at})`,
  ),
  onlyFields(FIELDS, (field) => `${field}: Extra inputs are not permitted`),
  ({ body }) => body.max_tokens === undefined && "max_tokens: Field required",
  tools,
  ({ body }) => firstRepeat(toolsOf(body), ({ name }) => name) && "tools: Tool names must be unique.",
  messages,
  ({ body, history }) =>
    NO_PREFILL_MODEL.test(asText(body.model)) &&
    history.at(-1)?.role === "assistant" &&
    "This model does not support assistant message prefill. The conversation must end with a user message.",
  ({ body }) => {
    const call = firstRepeat(callsOf(body), ({ id }) => id);
    return call && `messages.${call.at}.content.${call.position}: \`tool_use\` ids must be unique`;
  },
  paired({
    no_call: (id) =>
      `messages: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${id}. Each \`tool_result\` block must have a corresponding \`tool_use\` block in the previous message.`,
    no_result: (id) =>
      `messages: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${id}. Each \`tool_use\` block must have a corresponding \`tool_result\` block in the next message.`,
  }),
  images,
  checkThinking,
];

export const anthropic: Profile = {
  rules: { "anthropic-messages": rules },
  errorBody: ({ status, message }) => ({
    type: "error",
    error: { type: status === 413 ? "request_too_large" : "invalid_request_error", message },
  }),
  overflow: (_sent, { tokens, window }) => ({ message: `prompt is too long: ${tokens} tokens > ${window} maximum` }),
  callId: (digits) => `toolu_${digits}`,
  finish: signThinking,
};
