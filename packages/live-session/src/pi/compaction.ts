import type { StreamFn } from "@earendil-works/pi-agent-core";
import type { Api, Message, Model } from "@earendil-works/pi-ai";
import { estimateContextTokens, estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";

// Shares of the context window.
const COMPACT_AT = 0.75;
const KEEP_RECENT = 0.2;
const WORTH_SUMMARISING = 0.05;
const SUMMARY_INPUT = 0.6;
const SUMMARY_OUTPUT = 0.15;
const CHARS_PER_TOKEN = 3;
const LONGEST_SUMMARY_TOKENS = 8192;

const INSTRUCTIONS = `You write the working notes of an agent whose earlier conversation is about to be removed.
Summarise that conversation so that the agent can carry on without it. Keep the user's requests and constraints in their
own words, what was done and found, the files and commands that matter, what failed, and what is left to do.
Reply with the summary alone.`;
const SUMMARY_HEADING = "The earlier part of this conversation was replaced by this summary:\n\n";

export interface CompactionPlan {
  old: Message[];
  recent: Message[];
  windowTokens: number;
}

/**
 * Splits a conversation that nears the window; undefined if it does not, or if a summary would free nothing.
 * It depends on the messages alone, so a restored runner comes to the same decision.
 */
export function planCompaction(messages: readonly Message[], windowTokens: number): CompactionPlan | undefined {
  if (estimateContextTokens(messages).tokens < windowTokens * COMPACT_AT) return undefined;
  const conversation = messages.filter((message) => message.role !== "system");
  // What the user has just said is kept, and a tool result never loses its call.
  const said = conversation.findLastIndex((message) => message.role !== "user") + 1;
  let cut = said;
  // But an earlier message that can never fit would fail every run from now on.
  let saidTokens = tokensOf(conversation.slice(said));
  for (const message of conversation.slice(said, -1)) {
    if (saidTokens <= windowTokens) break;
    saidTokens -= estimateMessageTokens(message);
    cut++;
  }
  let recentTokens = 0;
  for (const [index, message] of [...conversation.entries()].reverse()) {
    recentTokens += estimateMessageTokens(message);
    if (recentTokens > windowTokens * KEEP_RECENT) break;
    if (message.role !== "toolResult") cut = Math.min(cut, index);
  }
  const old = conversation.slice(0, cut);
  const hasNews = cut > said || old.some((message) => message.role === "assistant");
  if (!hasNews || tokensOf(old) < windowTokens * WORTH_SUMMARISING) return undefined;
  return { old, recent: conversation.slice(cut), windowTokens };
}

function tokensOf(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + estimateMessageTokens(message), 0);
}

/** The conversation with its old part replaced by the model's summary. */
export async function summarise(
  { old, recent, windowTokens }: CompactionPlan,
  call: { model: Model<Api>; streamFn: StreamFn; signal: AbortSignal | undefined },
): Promise<Message[]> {
  const text = render(old, windowTokens * SUMMARY_INPUT * CHARS_PER_TOKEN);
  const context = normalizeContext({
    systemPrompt: INSTRUCTIONS,
    messages: [{ role: "user", content: text, timestamp: 0 }],
  });
  const maxTokens = Math.floor(Math.min(windowTokens * SUMMARY_OUTPUT, LONGEST_SUMMARY_TOKENS, call.model.maxTokens));
  // A window of 0 keeps pi from cutting the budget again.
  const stream = await call.streamFn({ ...call.model, contextWindow: 0 }, context, { maxTokens, signal: call.signal });
  const reply = await stream.result();
  const summary = reply.content
    .flatMap((block) => (block.type === "text" ? block.text : []))
    .join("")
    .trim();
  if (reply.errorMessage || !summary) {
    throw new Error(`The conversation could not be summarised: ${reply.errorMessage ?? "the model gave no text"}`);
  }
  // Being newer than the replies that are kept tells pi that their token counts no longer hold.
  const timestamp = recent.reduce((newest, message) => Math.max(newest, message.timestamp + 1), Date.now());
  return [{ role: "user", content: SUMMARY_HEADING + summary, timestamp }, ...recent];
}

/** As plain text within `maxChars`. The longest pieces are shortened first, and the user's words last. */
function render(messages: readonly Message[], maxChars: number): string {
  const pieces = messages.map((message) => ({
    isUser: message.role === "user",
    text: `[${message.role}] ${textOf(message)}`,
  }));
  for (let limit = maxChars; ; limit /= 1.5) {
    const text = pieces.map((piece) => clip(piece.text, piece.isUser ? limit * 16 : limit)).join("\n\n");
    if (text.length <= maxChars || limit < 200) return clip(text, maxChars);
  }
}

function textOf({ content }: Message): string {
  if (typeof content === "string") return content;
  return content
    .flatMap((block) => {
      if (block.type === "text") return block.text;
      if (block.type === "toolCall") return `${block.name}(${JSON.stringify(block.arguments)})`;
      return block.type === "image" ? "(an image)" : [];
    })
    .join("\n");
}

function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const half = Math.floor(maxChars / 2);
  return `${text.slice(0, half)}\n[…]\n${text.slice(-half)}`.toWellFormed();
}
