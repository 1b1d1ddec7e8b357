import type { ImageContent, Message as PiMessage, TextContent } from "@earendil-works/pi-ai";
import type { Message } from "../runs/run.ts";

/** pi's messages as a run stores them. System messages are left out: a run holds its instructions apart. */
export function fromPiMessages(messages: readonly PiMessage[]): Message[] {
  return messages.flatMap((message): Message[] => {
    switch (message.role) {
      case "user":
        return [{ role: "user", ...fromParts(message.content) }];
      case "toolResult": {
        const { toolCallId, toolName: name, isError } = message;
        return [{ role: "tool", toolCallId, name, ...fromParts(message.content), isError }];
      }
      case "assistant": {
        const { content: blocks, stopReason, errorMessage } = message;
        const reasoning = blocks.flatMap((block) => (block.type === "thinking" ? block.thinking : [])).join("\n");
        const calls = blocks.filter((block) => block.type === "toolCall");
        return [
          {
            role: "assistant",
            content: blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n"),
            ...(reasoning && { reasoning }),
            toolCalls: calls.map(({ id, name, arguments: input }) => ({ id, name, arguments: input })),
            ...((stopReason === "error" || stopReason === "aborted") && { error: errorMessage ?? stopReason }),
            ...(stopReason === "length" && { isCutOff: true }),
          },
        ];
      }
      default:
        return [];
    }
  });
}

function fromParts(parts: string | (TextContent | ImageContent)[]): {
  content: string;
  images?: Omit<ImageContent, "type">[];
} {
  if (typeof parts === "string") return { content: parts };
  const content = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  const images = parts.flatMap((part) => (part.type === "image" ? { mimeType: part.mimeType, data: part.data } : []));
  return images.length > 0 ? { content, images } : { content };
}
