import { type Api, type JsonObject, readReply } from "@fairlead/llm-sse-bridge";
import type { RecordOf } from "../journal/records.ts";
import { portableId } from "../protocol/broken-calls.ts";
import { argumentsOf } from "../protocol/json-fault.ts";

/**
 * A journalled reply in the API that the session speaks now, which may not be the one that gave it.
 * Its text and tool calls carry over; its reasoning would mean nothing to another provider.
 */
export function replyFor(api: Api, { native, at }: RecordOf<"model_reply">, source: string = api): JsonObject {
  if (source === api) return native;
  const { text, toolCalls } = readReply(source as Api, native);
  // A broken call is still refused, by its id.
  const calls = toolCalls.map(({ id, name, arguments: json }) => ({
    id: portableId(id),
    name,
    input: argumentsOf(json),
  }));
  const hasCalls = calls.length > 0;
  switch (api) {
    case "openai-chat": {
      const functions = calls.map(({ id, name, input }) => ({
        id,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      }));
      const message = { role: "assistant", content: text, ...(hasCalls && { tool_calls: functions }) };
      return { choices: [{ index: 0, message, finish_reason: hasCalls ? "tool_calls" : "stop" }] };
    }
    case "openai-responses": {
      const content = [{ type: "output_text", text, annotations: [] }];
      const said = text ? [{ id: `msg_${at}`, type: "message", role: "assistant", status: "completed", content }] : [];
      const functions = calls.map(({ id, name, input }, index) => ({
        id: `fc_${at}_${index}`,
        type: "function_call",
        status: "completed",
        call_id: id,
        name,
        arguments: JSON.stringify(input),
      }));
      return { id: `resp_${at}`, object: "response", status: "completed", output: [...said, ...functions] };
    }
    case "anthropic-messages": {
      const content = [
        ...(text ? [{ type: "text", text }] : []),
        ...calls.map((call) => ({ type: "tool_use", ...call })),
      ];
      return { type: "message", role: "assistant", content, stop_reason: hasCalls ? "tool_use" : "end_turn" };
    }
  }
}
