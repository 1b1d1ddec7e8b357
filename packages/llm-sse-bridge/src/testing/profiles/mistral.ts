import { asObject, asObjects, asText, type JsonObject } from "../../json.ts";
import { imagesOf } from "./parts.ts";
import type { Fault, Finding, Profile, Rule } from "./profile.ts";
import { eachCall, eachMessage, eachTool, onlyFields, paired, unknownKey, wholeImages } from "./rules.ts";

const FIELDS = `model messages frequency_penalty guardrails max_tokens metadata n parallel_tool_calls prediction
  presence_penalty prompt_cache_key prompt_mode random_seed reasoning_effort response_format safe_prompt service_tier
  stop stream temperature tool_choice tools top_p`;
const MESSAGE_FIELDS = new Map([
  ["system", "role content"],
  ["user", "role content"],
  ["assistant", "role content tool_calls prefix"],
  ["tool", "role content tool_call_id name"],
]);
const MAY_FOLLOW: Record<string, string[]> = {
  system: ["system", "user", "assistant"],
  user: ["system", "user", "assistant"],
  assistant: ["user", "assistant", "tool"],
  tool: ["assistant", "tool"],
};
const MAX_IMAGES = 8;

const fault = (type: string, code: string, message: string): Fault => ({ message, fields: { type, code } });
const order = (message: string): Fault => fault("invalid_request_message_order", "3230", message);

/** Here the body's `message` is an object. */
function invalid(type: string, place: unknown[], msg: string, input: unknown): Fault {
  const loc = ["body", ...place];
  return {
    status: 422,
    message: `${loc.join(".")}: ${msg}`,
    fields: { message: { detail: [{ type, loc, msg, input }] } },
  };
}

const forbidden = (place: unknown[], input: unknown): Fault =>
  invalid("extra_forbidden", place, "Extra inputs are not permitted", input);

function checkFields(message: JsonObject, at: number): Finding {
  const role = asText(message.role);
  const known = MESSAGE_FIELDS.get(role);
  if (!known) {
    const msg = `Input tag '${role}' found using 'role' does not match any of the expected tags: 'assistant', 'system', 'tool', 'user'`;
    return invalid("union_tag_invalid", ["messages", at], msg, message);
  }
  const extra = unknownKey(message, known);
  return extra && forbidden(["messages", at, role, extra], message[extra]);
}

function checkName({ name }: { name: string }): Finding {
  return (
    !/^[\w-]{1,64}$/.test(name) &&
    `Function name was ${name} but must be a-z, A-Z, 0-9, or contain underscores and dashes, with a maximum length of 64.`
  );
}

const rules: Rule[] = [
  onlyFields(FIELDS, (field, value) => forbidden([field], value)),
  eachMessage(checkFields),
  eachMessage((message, at, all) => {
    const [role, before] = [asText(message.role), asText(all[at - 1]?.role)];
    if (MAY_FOLLOW[before]?.includes(role) === false) return order(`Unexpected role '${role}' after role '${before}'`);
    if (at < all.length - 1 || role === "user" || role === "tool" || message.prefix === true) return undefined;
    return order(`Expected last role User or Tool (or Assistant with prefix True) for serving but got ${role}`);
  }),
  eachMessage(({ role, content, tool_calls: calls }) => {
    if (role !== "assistant" || asText(content) || asObjects(content).length + asObjects(calls).length > 0)
      return undefined;
    return fault(
      "invalid_request_assistant_message",
      "3240",
      "Assistant message must have either content or tool_calls, but not none.",
    );
  }),
  eachTool(checkName),
  eachCall(checkName),
  eachCall(
    ({ id }) => !/^[a-zA-Z0-9]{9}$/.test(id) && `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`,
  ),
  paired({
    same_id: () => order("Duplicate tool call id in assistant message"),
    no_call: (id) => order(`Unexpected tool call id ${id} in tool results`),
    no_result: () => order("Not the same number of function calls and responses"),
  }),
  ({ body }) =>
    imagesOf(body).length > MAX_IMAGES &&
    fault(
      "invalid_request_invalid_args",
      "3051",
      `Total number of images exceeds the maximum allowed of ${MAX_IMAGES}.`,
    ),
  wholeImages(() => ({
    message: "Image could not be loaded as a valid image",
    fields: { type: "invalid_request_file" },
  })),
];

export const mistral: Profile = {
  rules: { "openai-chat": rules },
  errorBody: ({ message, fields }) => ({
    object: "error",
    message,
    type: "invalid_request_error",
    param: null,
    code: null,
    ...fields,
  }),
  overflow: (_sent, { tokens, window }) => ({
    message: `Prompt contains ${tokens} tokens and 0 draft tokens, too large for model with ${window} maximum context length`,
  }),
  alwaysStreamsUsage: true,
  callId: (digits) => digits.slice(0, 9),
  finish(reply) {
    const message = asObject(asObjects(reply.choices)[0]?.message);
    const { reasoning_content: thought, content: text } = message;
    if (!thought) return;
    delete message.reasoning_content;
    message.content = [
      { type: "thinking", thinking: [{ type: "text", text: thought }] },
      ...(text ? [{ type: "text", text }] : []),
    ];
  },
};
