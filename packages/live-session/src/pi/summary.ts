import type { StreamFn } from "@earendil-works/pi-agent-core";
import type { Api, Message, Model, ThinkingLevel, UserMessage } from "@earendil-works/pi-ai";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import type { CompactionPlan } from "./compaction.ts";

/** Shares of the window for what the model is given, and for what it may write. A model that thinks needs the second. */
const ATTEMPTS = [
  { input: 0.6, output: 0.15, mostOutputTokens: 8192 },
  { input: 0.3, output: 0.6, mostOutputTokens: Number.POSITIVE_INFINITY },
];
/** Shares of the window in the message that takes the place of the old part. */
const TASK_SHARE = 0.27;
const LATER_REQUESTS_SHARE = 0.08;
const SUMMARY_SHARE = 0.2;
const CHARS_PER_TOKEN = 3;
/** Whatever the window, so that its bytes stay within bounds too. */
const LARGEST_WINDOW_CHARS = 3_000_000;

const INSTRUCTIONS = `You write the working notes of an agent whose earlier conversation is about to be removed.
Summarise that conversation so that the agent can carry on without it. Keep the user's requests and constraints in their
own words, what was done and found, the files and commands that matter, what failed, and what is left to do.
Reply with the summary alone.`;
const SUMMARY_HEADING = "The earlier part of this conversation was replaced by this summary:";
const EXTRACT_HEADING = "The earlier part of this conversation was cut down to these extracts:";
const REQUESTS_HEADING = "The user's messages in that part, word for word but for cuts marked […]:";

/** It lists the user's messages that it quotes, for the next summary to keep. */
type Summary = UserMessage & { requests?: string[] };

export interface SummaryCall {
  model: Model<Api>;
  streamFn: StreamFn;
  reasoning: ThinkingLevel | undefined;
  signal: AbortSignal | undefined;
}

/**
 * The conversation with its old part replaced by the model's summary, or by extracts if the model gives none that is
 * whole. The user's own words are kept either way. It rejects only if it is aborted.
 */
export async function summarise({ old, recent, windowTokens }: CompactionPlan, call: SummaryCall): Promise<Message[]> {
  const windowChars = Math.min(windowTokens * CHARS_PER_TOKEN, LARGEST_WINDOW_CHARS);
  let summary: string | undefined;
  for (const { input, output, mostOutputTokens } of ATTEMPTS) {
    const maxTokens = Math.floor(Math.min(windowTokens * output, mostOutputTokens, call.model.maxTokens));
    summary ??= await ask(render(old, windowChars * input), maxTokens, call);
    call.signal?.throwIfAborted();
  }
  const notes = summary ? clip(summary, windowChars * SUMMARY_SHARE) : render(old, windowChars * SUMMARY_SHARE);
  const requests = keptRequests(old, windowChars);
  const content = [
    summary ? SUMMARY_HEADING : EXTRACT_HEADING,
    notes,
    ...(requests.length > 0 ? [REQUESTS_HEADING] : []),
    ...requests,
  ].join("\n\n");
  // A timestamp after the kept replies tells pi that their token counts are out of date.
  const timestamp = recent.reduce((newest, message) => Math.max(newest, message.timestamp + 1), Date.now());
  const message: Summary = { role: "user", content, timestamp, requests };
  return [message, ...recent];
}

/** Undefined unless the model gave a summary that is whole. */
async function ask(
  text: string,
  maxTokens: number,
  { model, streamFn, reasoning, signal }: SummaryCall,
): Promise<string | undefined> {
  const context = normalizeContext({
    systemPrompt: INSTRUCTIONS,
    messages: [{ role: "user", content: text, timestamp: 0 }],
  });
  // A window of 0 keeps pi from cutting the budget again. No later request could read this one from a cache.
  const stream = await streamFn({ ...model, contextWindow: 0 }, context, {
    maxTokens,
    reasoning,
    signal,
    cacheRetention: "none",
  });
  const { content, stopReason } = await stream.result();
  const summary = content
    .flatMap((block) => (block.type === "text" ? block.text : []))
    .join("")
    .trim();
  return (stopReason === "stop" && summary) || undefined;
}

/** The first message, which set the task, and as many of the latest as fit. */
function keptRequests(messages: readonly Message[], windowChars: number): string[] {
  const all = messages.flatMap((message) =>
    message.role === "user" ? ((message as Summary).requests ?? textOf(message)) : [],
  );
  const [first, ...later] = all;
  if (first === undefined) return [];
  const kept = [clip(first, windowChars * TASK_SHARE)];
  let room = windowChars * LATER_REQUESTS_SHARE;
  for (const text of new Set(later.reverse())) {
    if (room < Math.min(text.length, 200)) break;
    kept.splice(1, 0, clip(text, room));
    room -= text.length;
  }
  return kept;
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
