import type { Message } from "@earendil-works/pi-ai";
import { estimateContextTokens, estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate";
import { jsonBytes } from "@fairlead/internals";

// Shares of the context window.
const COMPACT_AT = 0.75;
const KEEP_RECENT = 0.2;
const WORTH_SUMMARISING = 0.05;
/** A window in bytes. Three quarters of it, and the images, fit in the 32 MiB that a request may have. */
const WINDOW_BYTES = 16 * 2 ** 20;
/** Of base64. Beyond this the oldest images go until half is free, so that the cached prefix changes rarely. */
const IMAGE_BYTES = 18 * 2 ** 20;

export interface CompactionPlan {
  old: Message[];
  recent: Message[];
  windowTokens: number;
}

/**
 * Splits a conversation that nears the window, or whose new message asks for it; otherwise undefined, as also if
 * a summary would free nothing. It depends on the messages alone, so a restored runner comes to the same decision.
 */
export function planCompaction(messages: readonly Message[], windowTokens: number): CompactionPlan | undefined {
  const asked = planAsAsked(messages, windowTokens);
  if (asked) return asked;
  const bytes = messages.reduce((sum, message) => sum + textBytes(message), 0);
  if (Math.max(estimateContextTokens(messages).tokens / windowTokens, bytes / WINDOW_BYTES) < COMPACT_AT)
    return undefined;
  /** How much of the window a message takes, in tokens or in bytes. */
  const share = (message: Message): number =>
    Math.max(estimateMessageTokens(message) / windowTokens, textBytes(message) / WINDOW_BYTES);
  const shareOf = (part: readonly Message[]): number => part.reduce((sum, message) => sum + share(message), 0);

  const conversation = messages.filter((message) => message.role !== "system");
  // What the user has just said is kept, and a tool result never loses its call.
  const said = conversation.findLastIndex((message) => message.role !== "user") + 1;
  let cut = said;
  // But an earlier message that can never fit would fail every run from now on.
  let saidShare = shareOf(conversation.slice(said));
  for (const message of conversation.slice(said, -1)) {
    if (saidShare <= COMPACT_AT) break;
    saidShare -= share(message);
    cut++;
  }
  let recentShare = 0;
  for (const [index, message] of [...conversation.entries()].reverse()) {
    recentShare += share(message);
    if (recentShare > KEEP_RECENT) break;
    if (message.role !== "toolResult") cut = Math.min(cut, index);
  }
  const old = conversation.slice(0, cut);
  const hasNews = cut > said || old.some((message) => message.role === "assistant");
  if (!hasNews || shareOf(old) < WORTH_SUMMARISING) return undefined;
  return { old, recent: conversation.slice(cut), windowTokens };
}

/** Only an unanswered message can ask for a summary, so that each message causes one at most. */
function planAsAsked(messages: readonly Message[], windowTokens: number): CompactionPlan | undefined {
  const said = messages.findLastIndex((message) => message.role !== "user") + 1;
  const recent = messages.slice(said);
  if (!recent.some((message) => "compacts" in message)) return undefined;
  const old = messages.slice(0, said).filter((message) => message.role !== "system");
  return old.length > 0 ? { old, recent, windowTokens } : undefined;
}

/** The transcript with a note in place of its oldest images; undefined if it holds few enough. */
export function withoutOldImages(messages: readonly Message[]): Message[] | undefined {
  let bytes = messages.reduce((sum, message) => sum + imageBytes(message), 0);
  if (bytes <= IMAGE_BYTES) return undefined;
  return messages.map((message) => {
    if (imageBytes(message) === 0 || (message.role !== "user" && message.role !== "toolResult")) return message;
    const content = (message.content as Exclude<typeof message.content, string>).map((part) => {
      if (part.type !== "image" || bytes <= IMAGE_BYTES / 2 || bytes === part.data.length) return part;
      bytes -= part.data.length;
      return { type: "text" as const, text: "[An image is left out here: the conversation has too many images]" };
    });
    return { ...message, content };
  });
}

/** pi does not change a message once it has ended. */
const sizes = new WeakMap<Message, number>();

/** With all that the message carries but its images, such as signatures and escapes, which cost no tokens. */
function textBytes(message: Message): number {
  let bytes = sizes.get(message);
  if (bytes === undefined) {
    bytes = jsonBytes(message.content) - imageBytes(message);
    sizes.set(message, bytes);
  }
  return bytes;
}

function imageBytes({ content }: Message): number {
  let bytes = 0;
  if (Array.isArray(content)) for (const part of content) if (part.type === "image") bytes += part.data.length;
  return bytes;
}
