import { builtInToolOf } from "../apis/responses-reply.ts";
import { DIALECTS } from "../apis/dialects.ts";
import { asObject, asObjects, asText, type JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";

/** One message of a request, in the same terms for every API. */
export interface HistoryMessage {
  role: "user" | "assistant" | "tool";
  text: string;
  /** Of an assistant message; otherwise empty. */
  toolCalls: { id: string; name: string; arguments: string }[];
  /** Of a tool result. */
  toolCallId?: string;
}

export interface Conversation {
  system: string;
  /** Without the system prompt. */
  history: HistoryMessage[];
  /** The names of the tools on offer. */
  tools: string[];
}

const ADD_ITEM: Record<Api, (history: HistoryMessage[], item: JsonObject) => void> = {
  "openai-chat": (history, item) => history.push(chatMessage(item)),
  "openai-responses": addResponsesItem,
  "anthropic-messages": (history, item) => history.push(...anthropicMessages(item)),
};

export function readConversation(api: Api, body: JsonObject): Conversation {
  const { conversationField, systemField } = DIALECTS[api].request;
  const system = [textOf(systemField && body[systemField])];
  const history: HistoryMessage[] = [];
  const given = body[conversationField];
  for (const item of typeof given === "string" ? [{ role: "user", content: given }] : asObjects(given)) {
    if (item.role === "system" || item.role === "developer") system.push(textOf(item.content));
    else ADD_ITEM[api](history, item);
  }
  const tools = offeredTools(body).map((tool) => asText(asObject(tool.function ?? tool.custom ?? tool).name));
  return { system: system.filter(Boolean).join("\n\n"), history, tools };
}

/** Responses and Messages also take tools in the middle of a conversation. */
function offeredTools(place: JsonObject): JsonObject[] {
  if (place.type === "mcp_list_tools") return [];
  const inner = [place.messages, place.input, place.content, place.tool_changes].flatMap(asObjects);
  return [...asObjects(place.tools ?? [asObject(place.tool).definition]), ...inner.flatMap(offeredTools)];
}

export interface Mismatch {
  kind: "no_call" | "no_result" | "two_results" | "same_id";
  id: string;
}

/** Why a provider would refuse this history, if it would. */
export function historyFault(history: HistoryMessage[]): string | undefined {
  if (history.length === 0) return "The request has no messages";
  const mismatch = pairingMismatch(history);
  if (!mismatch) return undefined;
  return {
    no_call: `The tool result "${mismatch.id}" follows no call with that id`,
    no_result: `The tool call "${mismatch.id}" has no result`,
    two_results: `The tool call "${mismatch.id}" has two results`,
    same_id: "Two tool calls of one message have the same id",
  }[mismatch.kind];
}

/** The first place where calls and results do not pair up. */
export function pairingMismatch(history: HistoryMessage[]): Mismatch | undefined {
  let called = new Set<string>();
  let open = new Set<string>();
  for (const { role, toolCalls, toolCallId = "" } of history) {
    if (role === "tool") {
      if (open.delete(toolCallId)) continue;
      return { kind: called.has(toolCallId) ? "two_results" : "no_call", id: toolCallId };
    }
    if (open.size > 0) break;
    called = new Set(toolCalls.map(({ id }) => id));
    open = new Set(called);
    if (called.size < toolCalls.length) return { kind: "same_id", id: "" };
  }
  const [unanswered] = open;
  return unanswered === undefined ? undefined : { kind: "no_result", id: unanswered };
}

function textOf(content: unknown): string {
  return typeof content === "string"
    ? content
    : asObjects(content)
        .map((part) => asText(part.text))
        .join("");
}

function result(id: unknown, content: unknown): HistoryMessage {
  return { role: "tool", text: textOf(content), toolCalls: [], toolCallId: asText(id) };
}

function chatMessage({ role, content, tool_calls: calls, tool_call_id: id }: JsonObject): HistoryMessage {
  if (role === "tool") return result(id, content);
  const toolCalls = asObjects(calls).map((call) => {
    const payload = asObject(call.function ?? call.custom);
    return { id: asText(call.id), name: asText(payload.name), arguments: asText(payload.arguments ?? payload.input) };
  });
  return { role: role === "assistant" ? role : "user", text: textOf(content), toolCalls };
}

function anthropicMessages({ role, content }: JsonObject): HistoryMessage[] {
  if (role === "assistant") {
    const toolCalls = asObjects(content)
      .filter((block) => block.type === "tool_use")
      .map((block) => ({ id: asText(block.id), name: asText(block.name), arguments: JSON.stringify(block.input) }));
    return [{ role, text: textOf(content), toolCalls }];
  }
  const messages: HistoryMessage[] = [];
  for (const block of typeof content === "string" ? [{ text: content }] : asObjects(content)) {
    const { type, text, tool_use_id: id, content: output }: JsonObject = block;
    const last = messages.at(-1);
    if (type === "tool_result") messages.push(result(id, output));
    else if (last?.role === "user") last.text += asText(text);
    else messages.push({ role: "user", text: asText(text), toolCalls: [] });
  }
  return messages;
}

/** One reply is several items here: its reasoning, its text and each call. */
function addResponsesItem(history: HistoryMessage[], item: JsonObject): void {
  const isCall = item.type === "function_call" || item.type === "custom_tool_call" || builtInToolOf(item);
  if (asText(item.type).endsWith("_call_output")) history.push(result(item.call_id, item.output));
  else if (item.role === "user") history.push({ role: "user", text: textOf(item.content), toolCalls: [] });
  else if (isCall || item.role === "assistant") {
    let reply = history.at(-1);
    if (reply?.role !== "assistant") history.push((reply = { role: "assistant", text: "", toolCalls: [] }));
    const text = asText(item.arguments ?? item.input);
    if (isCall)
      reply.toolCalls.push({
        id: asText(item.call_id),
        name: builtInToolOf(item) ?? asText(item.name),
        arguments: text,
      });
    else reply.text += textOf(item.content);
  }
}
