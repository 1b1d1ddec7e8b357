import { promptTokens } from "@fairlead/internals";
import { asObject, asObjects, asText, isObject, type JsonObject, writeExactly } from "../json.ts";
import { readChatUsage, stoppedAtLimit } from "../providers/usage.ts";
import { areWholeArguments, type Reply, seemsCutOff, type StopReason, type ToolCall } from "../reply.ts";
import { dataEvent, notAReply, type ReplyParts, type Split } from "./dialect.ts";
import { ThinkTags } from "./think-tags.ts";

export const DONE = "data: [DONE]\n\n";
const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"];
/** Other servers' words for a finish reason, which clients take for a failure. `model_length` is a full window. */
const FINISH_REASONS: [RegExp, string][] = [
  [/^(eos(_token)?|end(_turn)?|stop(_sequence)?|complete)$/i, "stop"],
  [/^((model_)?length|max_(output_)?tokens)$/i, "length"],
  [/^tool_(use|calls?)$/i, "tool_calls"],
];

/** Servers name the field differently, and some fill two with the same text. */
export function reasoningField(message: JsonObject): string | undefined {
  for (const field of REASONING_FIELDS) if (asText(message[field])) return field;
  return undefined;
}

/** Mistral gives content as a list of text and thinking parts, where clients expect a string. */
export function flattenContent(message: JsonObject): boolean {
  if (!Array.isArray(message.content)) return false;
  const parts = asObjects(message.content);
  if (parts.some((part) => part.type !== "text" && part.type !== "thinking")) return false;
  const textOf = (list: JsonObject[]): string => list.map((part) => asText(part.text)).join("");
  const thinking = parts.map((part) => asText(part.thinking) || textOf(asObjects(part.thinking))).join("");
  message.content = textOf(parts);
  if (thinking) message.reasoning_content = thinking;
  return true;
}

export function newCallId(): string {
  return `call_${crypto.randomUUID().replaceAll("-", "").slice(0, 24)}`;
}

export function mendCompletion(native: JsonObject, outputLimit: number): boolean {
  const choices = asObjects(native.choices);
  if (choices.length === 0 || !choices.every((choice) => isObject(choice.message))) {
    throw notAReply("Chat Completions");
  }
  // The count is that of all the choices together.
  const isAtLimit = choices.length === 1 && stoppedAtLimit(readChatUsage(native.usage).outputTokens, outputLimit);
  return choices.map((choice) => mendChoice(choice, isAtLimit)).includes(true);
}

function mendChoice(choice: JsonObject, isAtLimit: boolean): boolean {
  const message = asObject(choice.message);
  let isChanged = flattenContent(message);
  const set = (target: JsonObject, key: string, value: unknown): void => {
    target[key] = value;
    isChanged = true;
  };
  if (!message.role) set(message, "role", "assistant");
  if (new ThinkTags().sort(message, true)) isChanged = true;
  const [, reason] = FINISH_REASONS.find(([words]) => words.test(asText(choice.finish_reason))) ?? [];
  if (reason && reason !== choice.finish_reason) set(choice, "finish_reason", reason);
  if (isAtLimit && !isCut(choice)) set(choice, "finish_reason", "length");
  const calls = asObjects(message.tool_calls);
  const ids = new Set<unknown>();
  for (const call of calls) {
    if (!call.id || ids.has(call.id)) set(call, "id", newCallId());
    ids.add(call.id);
    if (!call.type) set(call, "type", call.custom ? "custom" : "function");
    if (!isObject(call.function)) continue;
    const given = call.function.arguments ?? "";
    const isCutBeforeArguments = isCut(choice) && call === calls.at(-1);
    if (typeof given !== "string") set(call.function, "arguments", writeExactly(given));
    else if (given.trim() === "" && !isCutBeforeArguments) set(call.function, "arguments", "{}");
  }
  if (!choice.finish_reason) set(choice, "finish_reason", calls.length > 0 ? "tool_calls" : "stop");
  if (!isCut(choice) && readCalls(choice).some(seemsCutOff)) set(choice, "finish_reason", "length");
  return isChanged;
}

function isCut(choice: JsonObject): boolean {
  return choice.finish_reason === "length" || choice.finish_reason === "content_filter";
}

function readCalls(choice: JsonObject): ToolCall[] {
  return asObjects(asObject(choice.message).tool_calls).map((call, index, calls) => {
    const isCustom = isObject(call.custom);
    const { name, arguments: json, input } = asObject(isCustom ? call.custom : call.function);
    const text = asText(isCustom ? input : json);
    const valid = isCustom ? !(isCut(choice) && index === calls.length - 1) : areWholeArguments(text);
    return { id: asText(call.id), name: asText(name), arguments: text, valid };
  });
}

export function readCompletion(native: JsonObject): Reply {
  const choice = asObjects(native.choices)[0] ?? {};
  const message = asObject(choice.message);
  const toolCalls = readCalls(choice);
  return {
    text: asText(message.content) || asText(message.refusal),
    reasoning: asText(message[reasoningField(message) ?? ""]),
    toolCalls,
    stopReason: stopReason(choice, toolCalls.length > 0),
    usage: readChatUsage(native.usage ?? choice.usage ?? asObject(native.x_groq).usage),
    native,
  };
}

function stopReason(choice: JsonObject, hasCalls: boolean): StopReason {
  if (choice.finish_reason === "length") return "length";
  if (choice.finish_reason === "content_filter" || asObject(choice.message).refusal) return "refusal";
  if (hasCalls) return "tool_calls";
  return choice.finish_reason === "stop" ? "stop" : "other";
}

export function renderCompletion(native: JsonObject, split: Split): string[] {
  const { choices, usage, ...envelope } = native;
  const head = { id: "chatcmpl-0", created: 0, model: "", ...envelope, object: "chat.completion.chunk" };
  const events: string[] = [];
  asObjects(choices).forEach(({ message, ...choice }, index) => {
    const emit = (delta: JsonObject, rest: JsonObject = { finish_reason: null }): void => {
      events.push(dataEvent({ ...head, choices: [{ index, delta, ...rest }] }));
    };
    const { role, content, tool_calls: calls, ...extras } = asObject(message);
    const field = reasoningField(extras);
    emit({ role });
    if (field) {
      for (const piece of split(asText(extras[field]))) emit({ [field]: piece });
      for (const name of REASONING_FIELDS) delete extras[name];
    }
    if (Object.values(extras).some((value) => value !== null)) emit(extras);
    if (typeof content === "string") for (const piece of split(content)) emit({ content: piece });
    else if (content) emit({ content });
    asObjects(calls).forEach((call, position) => {
      if (!isObject(call.function)) return emit({ tool_calls: [{ ...call, index: position }] });
      emit({ tool_calls: [{ ...call, index: position, function: { ...call.function, arguments: "" } }] });
      for (const piece of split(asText(call.function.arguments))) {
        emit({ tool_calls: [{ index: position, function: { arguments: piece } }] });
      }
    });
    emit({}, choice);
  });
  if (usage) events.push(dataEvent({ ...head, choices: [], usage }));
  return [...events, DONE];
}

export function writeCompletion({ serial, model, text, reasoning, calls, stop, usage }: ReplyParts): JsonObject {
  const prompt = promptTokens(usage);
  const toolCalls = calls.map(({ id, name, json }) => ({ id, type: "function", function: { name, arguments: json } }));
  const reply = {
    role: "assistant",
    content: text || (calls.length > 0 ? null : ""),
    ...(reasoning && { reasoning_content: reasoning }),
    ...(calls.length > 0 && { tool_calls: toolCalls }),
  };
  return {
    id: `chatcmpl-${serial}`,
    object: "chat.completion",
    created: 1,
    model,
    choices: [{ index: 0, message: reply, finish_reason: stop === "refusal" ? "content_filter" : stop }],
    usage: {
      prompt_tokens: prompt,
      completion_tokens: usage.outputTokens,
      total_tokens: prompt + usage.outputTokens,
      prompt_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
    },
  };
}
