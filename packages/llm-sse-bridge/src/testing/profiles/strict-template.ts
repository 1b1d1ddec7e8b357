import { attempt } from "@fairlead/internals";
import { asObjects, asText } from "../../json.ts";
import type { Fault, Profile, Rule } from "./profile.ts";
import { eachCall, eachMessage, wellFormed, wholeImages } from "./rules.ts";

// llama.cpp with Devstral's template. It answers 500 to whatever throws, though the request is at fault.

const thrown = (message: string): Fault => ({ status: 500, message, fields: { type: "server_error" } });
const raised = (message: string): Fault => thrown(`Error: Jinja Exception: ${message}`);

const rules: Rule[] = [
  wellFormed((half, at) => {
    const reason =
      half === "high"
        ? "U+D800..U+DBFF must be followed by U+DC00..U+DFFF"
        : "U+DC00..U+DFFF must follow U+D800..U+DBFF";
    return thrown(
      `[json.exception.parse_error.101] parse error at line 1, column ${at + 1}: syntax error while parsing value - invalid string: surrogate ${reason}`,
    );
  }),
  eachCall(
    ({ json }) =>
      attempt((): unknown => JSON.parse(json)) === undefined &&
      thrown("Failed to parse tool call arguments as JSON: [json.exception.parse_error.101] parse error"),
  ),
  // The template skips calls and results as it counts, so a user message after a result is a second one in a row.
  ({ history }) =>
    history
      .filter(({ role, toolCalls }) => role !== "tool" && toolCalls.length === 0)
      .some(({ role }, at) => (role === "user") !== (at % 2 === 0)) &&
    raised(
      "After the optional system message, conversation roles must alternate user and assistant roles except for tool calls and results.",
    ),
  eachMessage(({ role, content, tool_calls: calls }, at) => {
    if (at > 0 && (role === "system" || role === "developer"))
      return raised("Only user, assistant and tool roles are supported, got system.");
    if (role !== "assistant" || asText(content) || asObjects(content).length + asObjects(calls).length > 0)
      return undefined;
    return raised("Assistant message must have a string or a list of chunks in content or a list of tool calls.");
  }),
  wholeImages(() => "Failed to load image or audio file", ["image/bmp"]),
];

export const strictTemplate: Profile = {
  rules: { "openai-chat": rules },
  errorBody: ({ status, message, fields }) => ({
    error: { code: status, message, type: "invalid_request_error", ...fields },
  }),
  overflow: (_sent, { tokens, window }) => ({
    message: `request (${tokens} tokens) exceeds the available context size (${window} tokens), try increasing it`,
    fields: { type: "exceed_context_size_error", n_prompt_tokens: tokens, n_ctx: window },
  }),
  callId: (digits) => digits,
};
