import { isSeenByModel } from "./recorder.ts";
import type { Message, Run } from "./run.ts";

type ChatMessage = Record<string, unknown>;

/**
 * A run in OpenAI's chat format for fine-tuning. Replies that were cut off have `weight: 0`, as have those from its
 * history, which are other runs.
 */
export function toChatExample(run: Run): { messages: ChatMessage[]; tools?: object[] } {
  const messages = [
    { role: "system", content: run.instructions },
    ...toChat(run.history, { weight: 0 }),
    ...toChat(run.trajectory, {}),
  ];
  const tools = run.tools.map(({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, description, parameters: inputSchema },
  }));
  return tools.length > 0 ? { messages, tools } : { messages };
}

/** Every call gets exactly one result, even one that an abort left open. */
function toChat(messages: readonly Message[], replyFields: ChatMessage): ChatMessage[] {
  const chat: ChatMessage[] = [];
  const open = new Set<string>();
  const answer = (id: string, content: string): void => {
    if (open.delete(id)) chat.push({ role: "tool", tool_call_id: id, content });
  };
  const settle = (): void => {
    for (const id of open) answer(id, "No result provided");
  };
  for (const message of messages.filter(isSeenByModel)) {
    if (message.role === "tool") {
      answer(message.toolCallId, message.content);
      continue;
    }
    settle();
    if (message.role === "user") {
      const images = (message.images ?? []).map(({ mimeType, data }) => ({
        type: "image_url",
        image_url: { url: `data:${mimeType};base64,${data}` },
      }));
      const content = images.length > 0 ? [{ type: "text", text: message.content }, ...images] : message.content;
      chat.push({ role: "user", content });
      continue;
    }
    const calls = message.toolCalls.map(({ id, name, arguments: input }) => {
      open.add(id);
      return { id, type: "function", function: { name, arguments: JSON.stringify(input) } };
    });
    chat.push({
      role: "assistant",
      content: message.content,
      ...(calls.length > 0 && { tool_calls: calls }),
      ...replyFields,
      // Its text stops short, and a call's broken arguments have become `{}`: nothing to learn from.
      ...(message.isCutOff && { weight: 0 }),
    });
  }
  settle();
  return chat;
}
