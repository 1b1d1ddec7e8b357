import { asObjects, parseObject } from "../../json.ts";
import { tokensOf } from "./parts.ts";
import type { Profile, Rule } from "./profile.ts";
import { eachCall, eachMessage, wholeImages } from "./rules.ts";

const rules: Rule[] = [
  eachMessage(
    ({ content, tool_calls: calls }) => (content ?? calls ?? null) === null && "invalid message content type: <nil>",
  ),
  eachCall(({ json }) => !parseObject(json) && "invalid tool call arguments"),
  wholeImages(() => "invalid image input"),
];

export const ollama: Profile = {
  rules: { "openai-chat": rules },
  errorBody: ({ message }) => ({ error: { message, type: "invalid_request_error", param: null, code: null } }),
  defaultWindow: 4096,
  // System messages and the last message always stay. A result may lose its call.
  overflow({ body }, { window }) {
    const all = asObjects(body.messages);
    const from = (start: number) => ({
      ...body,
      messages: all.filter(({ role }, at) => at >= start || role === "system"),
    });
    let start = all.length - 1;
    while (start > 0 && tokensOf(from(start - 1)) <= window) start--;
    return { body: from(start) };
  },
  callId: (digits) => `call_${digits.slice(0, 8)}`,
};
