import { promptTokens } from "@fairlead/internals";
import { asList, asObject, asObjects, asText, type JsonObject, writeExactly } from "../json.ts";
import { readResponsesUsage, stoppedAtLimit } from "../providers/usage.ts";
import { areWholeArguments, type Reply, seemsCutOff, type StopReason, type ToolCall } from "../reply.ts";
import { namedEvent, notAReply, type ReplyParts, type Split } from "./dialect.ts";

export function mendResponse(native: JsonObject, outputLimit: number): boolean {
  if (!Array.isArray(native.output)) throw notAReply("Responses");
  const items = asObjects(native.output);
  const given = native.status;
  const isAtLimit = stoppedAtLimit(readResponsesUsage(native.usage).outputTokens, outputLimit);
  const cut = given === "incomplete" || isAtLimit ? items.at(-1) : undefined;
  const isFilled = items.map((item) => item !== cut && fillEmptyArguments(item)).includes(true);
  native.status ||= "completed";
  if (native.status === "completed" && (isAtLimit || readCalls(native).some(seemsCutOff))) {
    native.status = "incomplete";
    native.incomplete_details = { reason: "max_output_tokens" };
  }
  return isFilled || native.status !== given;
}

export function fillEmptyArguments(item: JsonObject): boolean {
  if (item.type !== "function_call" || isUnfinished(item) || asText(item.arguments).trim() !== "") return false;
  item.arguments = writeExactly(item.arguments && typeof item.arguments === "object" ? item.arguments : {});
  return true;
}

function isUnfinished(item: JsonObject): boolean {
  return item.status === "incomplete" || item.status === "in_progress";
}

/** The name of the provider's own tool that this item calls, if it is one that a client may run. */
export function builtInToolOf({ type }: JsonObject): string | undefined {
  return /^(shell|local_shell|apply_patch|computer)_call$/.exec(asText(type))?.[1];
}

function readCalls(native: JsonObject): ToolCall[] {
  const items = asObjects(native.output);
  return items.flatMap((item) => {
    const name = builtInToolOf(item);
    // A shell that the provider runs has its output in the same reply.
    if (name && !items.some((other) => other !== item && other.call_id === item.call_id)) {
      const input = item.action ?? item.operation ?? { actions: item.actions };
      return [{ id: asText(item.call_id), name, arguments: writeExactly(input), valid: !isUnfinished(item) }];
    }
    // The provider makes this call, but only once the client has answered it.
    if (item.type === "mcp_approval_request")
      return [{ id: asText(item.id), name: asText(item.name), arguments: asText(item.arguments), valid: true }];
    if (item.type !== "function_call" && item.type !== "custom_tool_call") return [];
    const text = asText(item.arguments ?? item.input);
    const valid = item.type === "function_call" ? areWholeArguments(text) : !isUnfinished(item);
    return [{ id: asText(item.call_id), name: asText(item.name), arguments: text, valid }];
  });
}

export function readResponse(native: JsonObject): Reply {
  const items = asObjects(native.output);
  const messages = items.filter((item) => item.type === "message");
  // Commentary is what the model says on its way to the answer.
  const answers = messages.filter((item) => item.phase !== "commentary");
  const parts = (answers.length > 0 ? answers : messages).flatMap((item) => asObjects(item.content));
  const thoughts = items.flatMap((item) =>
    item.type === "reasoning" ? [...asObjects(item.summary), ...asObjects(item.content)] : [],
  );
  const toolCalls = readCalls(native);
  return {
    text: parts.map((part) => asText(part.text ?? part.refusal)).join(""),
    reasoning: thoughts.map((part) => asText(part.text)).join("\n\n"),
    toolCalls,
    stopReason: parts.some((part) => part.type === "refusal") ? "refusal" : stopReason(native, toolCalls.length > 0),
    usage: readResponsesUsage(native.usage),
    native,
  };
}

function stopReason(native: JsonObject, hasCalls: boolean): StopReason {
  if (native.status === "completed") return hasCalls ? "tool_calls" : "stop";
  if (native.status !== "incomplete") return "other";
  return asObject(native.incomplete_details).reason === "content_filter" ? "refusal" : "length";
}

export function lastEventType(native: JsonObject): string {
  return native.status === "incomplete" ? "response.incomplete" : "response.completed";
}

type Emit = (type: string, fields: JsonObject) => void;

export function renderResponse(native: JsonObject, split: Split): string[] {
  const events: string[] = [];
  const emit: Emit = (type, fields) => events.push(namedEvent({ type, sequence_number: events.length, ...fields }));
  const begun = { ...native, status: "in_progress", output: [], usage: null, incomplete_details: null };
  emit("response.created", { response: begun });
  emit("response.in_progress", { response: begun });
  asObjects(native.output).forEach((item, output_index) => {
    emit("response.output_item.added", { output_index, item: emptied(item) });
    renderItem(item, split, (type, fields) => emit(`response.${type}`, { item_id: item.id, output_index, ...fields }));
    emit("response.output_item.done", { output_index, item });
  });
  emit(lastEventType(native), { response: native });
  return events;
}

function emptied(item: JsonObject): JsonObject {
  switch (item.type) {
    case "message":
      return { ...item, status: "in_progress", content: [] };
    case "reasoning":
      return { ...item, summary: [], ...(Array.isArray(item.content) && { content: [] }) };
    case "function_call":
      return { ...item, status: "in_progress", arguments: "" };
    case "custom_tool_call":
      return { ...item, input: "" };
    default:
      return item;
  }
}

function renderItem(item: JsonObject, split: Split, emit: Emit): void {
  const stream = (type: string, key: string, text: unknown, place: JsonObject = {}): void => {
    for (const delta of split(asText(text))) emit(`${type}.delta`, { ...place, delta });
    emit(`${type}.done`, { ...place, [key]: text });
  };
  if (item.type === "function_call") stream("function_call_arguments", "arguments", item.arguments);
  if (item.type === "custom_tool_call") stream("custom_tool_call_input", "input", item.input);
  if (item.type !== "message" && item.type !== "reasoning") return;

  asObjects(item.summary).forEach((part, summary_index) => {
    emit("reasoning_summary_part.added", { summary_index, part: { ...part, text: "" } });
    stream("reasoning_summary_text", "text", part.text, { summary_index });
    emit("reasoning_summary_part.done", { summary_index, part });
  });
  asObjects(item.content).forEach((part, content_index) => {
    const key = part.type === "refusal" ? "refusal" : "text";
    const annotations = asList(part.annotations);
    const empty = { ...part, [key]: "", ...(annotations.length > 0 && { annotations: [] }) };
    emit("content_part.added", { content_index, part: empty });
    stream(asText(part.type), key, part[key], { content_index });
    annotations.forEach((annotation, annotation_index) => {
      emit("output_text.annotation.added", { content_index, annotation_index, annotation });
    });
    emit("content_part.done", { content_index, part });
  });
}

export function writeResponse({ serial, model, text, reasoning, calls, stop, usage }: ReplyParts): JsonObject {
  const input = promptTokens(usage);
  const output: JsonObject[] = [];
  const reason = stop === "length" ? "max_output_tokens" : stop === "refusal" ? "content_filter" : undefined;
  if (reasoning) {
    const summary = [{ type: "summary_text", text: reasoning }];
    output.push({ id: `rs_${serial}`, type: "reasoning", summary, encrypted_content: `encrypted-${serial}` });
  }
  if (text) {
    const content = [{ type: "output_text", text, annotations: [] }];
    output.push({ id: `msg_${serial}`, type: "message", role: "assistant", status: "completed", content });
  }
  for (const { id, name, json, isCustom, isBuiltIn, namespace } of calls) {
    if (isBuiltIn) {
      const fields = asObject(JSON.parse(json));
      output.push({ id: `item_${id}`, type: `${name}_call`, status: "completed", call_id: id, ...fields });
      continue;
    }
    const kind = isCustom ? { id: `ctc_${id}`, type: "custom_tool_call" } : { id: `fc_${id}`, type: "function_call" };
    const input = { [isCustom ? "input" : "arguments"]: json, ...(namespace && { namespace }) };
    output.push({ ...kind, status: "completed", call_id: id, name, ...input });
  }
  return {
    id: `resp_${serial}`,
    object: "response",
    created_at: 1,
    model,
    status: reason ? "incomplete" : "completed",
    error: null,
    incomplete_details: reason ? { reason } : null,
    output,
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + usage.outputTokens,
    },
  };
}
