import { asList, asObject, asObjects, asText, isObject, type JsonObject, parseObject, writeExactly } from "../json.ts";
import { readAnthropicUsage, stoppedAtLimit } from "../providers/usage.ts";
import { type Reply, seemsCutOff, type StopReason, type ToolCall } from "../reply.ts";
import { namedEvent, notAReply, type ReplyParts, type Split } from "./dialect.ts";

// A tool call's `input` is an object, so it cannot hold broken arguments. Such a block has an empty `input`,
// and keeps the text in `partial_json`.

const CUT_SHORT: unknown[] = ["max_tokens", "model_context_window_exceeded", "refusal"];

export function mendMessage(native: JsonObject, outputLimit: number): boolean {
  if (!Array.isArray(native.content)) throw notAReply("Anthropic Messages");
  const given = native.stop_reason;
  const calls = readCalls(native);
  native.stop_reason ||= calls.length > 0 ? "tool_use" : "end_turn";
  const isAtLimit =
    given !== "stop_sequence" && stoppedAtLimit(readAnthropicUsage(native.usage).outputTokens, outputLimit);
  if (!CUT_SHORT.includes(given) && (isAtLimit || calls.some(seemsCutOff))) native.stop_reason = "max_tokens";
  return native.stop_reason !== given;
}

function readCalls(native: JsonObject): ToolCall[] {
  const blocks = asObjects(native.content);
  // The provider closes the JSON of a call that it cut short, so the last block may only look whole.
  const cut = CUT_SHORT.includes(native.stop_reason) ? blocks.at(-1) : undefined;
  return blocks
    .filter((block) => block.type === "tool_use")
    .map((block) => ({
      id: asText(block.id),
      name: asText(block.name),
      arguments: inputText(block),
      valid: block.partial_json === undefined && isObject(block.input) && block !== cut,
    }));
}

function inputText(block: JsonObject): string {
  return asText(block.partial_json) || writeExactly(block.input ?? {});
}

export function readMessage(native: JsonObject): Reply {
  const blocks = asObjects(native.content);
  const join = (type: string): string =>
    blocks.map((block) => (block.type === type ? asText(block[type]) : "")).join("");
  const toolCalls = readCalls(native);
  return {
    text: join("text"),
    reasoning: join("thinking"),
    toolCalls,
    stopReason: stopReason(native.stop_reason, toolCalls.length > 0),
    usage: readAnthropicUsage(native.usage),
    native,
  };
}

function stopReason(reason: unknown, hasCalls: boolean): StopReason {
  if (reason === "refusal") return "refusal";
  if (CUT_SHORT.includes(reason)) return "length";
  if (hasCalls) return "tool_calls";
  return reason === "end_turn" || reason === "stop_sequence" ? "stop" : "other";
}

export function renderMessage(native: JsonObject, split: Split): string[] {
  const { content, stop_reason, stop_sequence = null, stop_details, context_management, ...rest } = native;
  const usage = { input_tokens: 0, output_tokens: 0, ...asObject(native.usage) };
  const message = { id: "msg_0", type: "message", role: "assistant", ...rest, content: [] };
  const events: JsonObject[] = [
    {
      type: "message_start",
      message: { ...message, stop_reason: null, stop_sequence: null, usage: { ...usage, output_tokens: 0 } },
    },
  ];
  asObjects(content).forEach((block, index) => {
    const { start, deltas } = streamBlock(block, split);
    events.push({ type: "content_block_start", index, content_block: start });
    for (const delta of deltas) events.push({ type: "content_block_delta", index, delta });
    events.push({ type: "content_block_stop", index });
  });
  const delta = { stop_reason, stop_sequence, stop_details, container: native.container };
  events.push({ type: "message_delta", delta, usage, context_management }, { type: "message_stop" });
  return events.map(namedEvent);
}

function streamBlock(block: JsonObject, split: Split): { start: JsonObject; deltas: JsonObject[] } {
  const pieces = (type: string, key: string, text: unknown): JsonObject[] =>
    split(asText(text)).map((piece) => ({ type, [key]: piece }));
  switch (block.type) {
    case "text": {
      const citations = asList(block.citations).map((citation) => ({ type: "citations_delta", citation }));
      return {
        start: { ...block, text: "", ...(citations.length > 0 && { citations: [] }) },
        deltas: [...citations, ...pieces("text_delta", "text", block.text)],
      };
    }
    case "thinking": {
      const signature = block.signature ? [{ type: "signature_delta", signature: block.signature }] : [];
      return {
        start: { ...block, thinking: "", signature: "" },
        deltas: [...pieces("thinking_delta", "thinking", block.thinking), ...signature],
      };
    }
    case "tool_use":
    case "server_tool_use":
    case "mcp_tool_use":
      return {
        start: { ...block, input: {}, partial_json: undefined },
        deltas: pieces("input_json_delta", "partial_json", inputText(block)),
      };
    default:
      return { start: block, deltas: [] };
  }
}

export function writeMessage({ serial, model, text, reasoning, calls, stop, usage }: ReplyParts): JsonObject {
  const content: JsonObject[] = [];
  if (reasoning) content.push({ type: "thinking", thinking: reasoning, signature: `signature-${serial}` });
  if (text) content.push({ type: "text", text });
  for (const { id, name, json } of calls) {
    const input = parseObject(json || "{}");
    content.push({ type: "tool_use", id, name, ...(input ? { input } : { input: {}, partial_json: json }) });
  }
  return {
    id: `msg_${serial}`,
    type: "message",
    role: "assistant",
    model,
    content,
    stop_reason: { stop: "end_turn", tool_calls: "tool_use", length: "max_tokens", refusal: "refusal" }[stop],
    stop_sequence: null,
    usage: {
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      cache_read_input_tokens: usage.cacheReadTokens,
      cache_creation_input_tokens: usage.cacheWriteTokens,
    },
  };
}
