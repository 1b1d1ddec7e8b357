import type { AgentMessage as PiMessage } from "@earendil-works/pi-agent-core";
import type { AssistantMessage, ToolResultMessage } from "@earendil-works/pi-ai";
import { jsonFault } from "../protocol/json-fault.ts";
import { CANCELLED_RESULT } from "../protocol/model.ts";

/** What pi itself records for a call that an abort kept from starting. */
const PI_ABORTED_RESULT = "Operation aborted";

export function isFailedReply(message: PiMessage | undefined): message is AssistantMessage {
  return message?.role === "assistant" && (message.stopReason === "error" || message.stopReason === "aborted");
}

/** pi leaves failed replies out of a request. */
export function isSentReply(message: PiMessage): message is AssistantMessage {
  return message.role === "assistant" && !isFailedReply(message);
}

/** Such a call is refused as broken. Its arguments must go, or the transcript could never be sent again. */
export function emptyFaultyArguments({ content }: AssistantMessage): void {
  if (!Array.isArray(content)) return;
  for (const block of content) if (block.type === "toolCall" && jsonFault(block.arguments)) block.arguments = {};
}

/**
 * Makes a transcript fit to send again after a run that ended early: failed replies go, and each tool call of the
 * last reply has exactly one result. Models reuse call ids, so only that reply's own results are considered.
 */
export function repairTranscript(messages: readonly PiMessage[]): PiMessage[] {
  const kept = messages.filter((message): boolean => !isFailedReply(message));
  const at = kept.findLastIndex((message) => message.role === "assistant");
  const reply = kept[at];
  if (reply?.role !== "assistant" || !Array.isArray(reply.content)) return kept;

  const after = kept.slice(at + 1);
  const unused = after.filter((message) => message.role === "toolResult");
  const results = reply.content
    .filter((block) => block.type === "toolCall")
    .map((call): ToolResultMessage => {
      const index = unused.findIndex((result) => result.toolCallId === call.id);
      const [result] = index === -1 ? [] : unused.splice(index, 1);
      if (result && !isPiAbortNote(result)) return result;
      const content = [{ type: "text" as const, text: CANCELLED_RESULT }];
      return {
        role: "toolResult",
        toolCallId: call.id,
        toolName: call.name,
        content,
        isError: true,
        timestamp: Date.now(),
      };
    });
  return [...kept.slice(0, at + 1), ...results, ...after.filter((message) => message.role !== "toolResult")];
}

function isPiAbortNote({ isError, content: [first] }: ToolResultMessage): boolean {
  return isError && first?.type === "text" && first.text === PI_ABORTED_RESULT;
}
