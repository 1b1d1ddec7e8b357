import type { Api, AssistantMessage, Message, Model, ToolCall } from "@earendil-works/pi-ai";
import { estimateContextTokens } from "@earendil-works/pi-ai/utils/estimate";
import { APIS } from "@fairlead/llm-sse-bridge";
import { COMMON_API, describeApi, quirksOf } from "@fairlead/llm-sse-bridge/providers";
import { PI_APIS } from "./apis.ts";
import { fitImages } from "./images.ts";
import { isSentReply } from "./transcript.ts";

const PI_RESERVE_TOKENS = 4096;
const SMALLEST_OUTPUT_TOKENS = 256;

/** A call of the Chat API. Gemini signs its calls in `extra_content`, and refuses a history that lacks it. */
interface WireCall {
  id?: string;
  extra_content?: unknown;
}
type KeptCall = ToolCall & { extraContent?: unknown };

/** Corrects what pi would send to one model. Each method belongs on one of pi's hooks. */
export class RequestRepairs {
  readonly #model: Model<Api>;
  readonly #api: (typeof APIS)[number];
  #messages: readonly Message[] = [];
  /** The `extra_content` of each call in the reply that is arriving, by call id. */
  readonly #extras = new Map<string | undefined, unknown>();

  constructor(model: Model<Api>) {
    this.#model = model;
    this.#api = APIS.find((api) => PI_APIS[api].name === model.api) ?? COMMON_API;
  }

  /** What to send in place of the whole transcript, which stays as it is. */
  context<Entry>(transcript: Entry[]): Entry[] {
    const { images } = quirksOf({ api: this.#api, id: this.#model.id });
    this.#messages = fitImages(transcript as Message[], images);
    return this.#messages as Entry[];
  }

  /** Changes the request in place. */
  payload(payload: unknown, messages: readonly Message[] = this.#messages): void {
    const body = payload as Record<string, unknown>;
    this.#extras.clear();
    this.#restoreOutputBudget(body, messages);
    if (this.#api === COMMON_API) this.#restoreExtras(body, messages);
  }

  streamEvent(event: unknown): void {
    const chunk = event as { choices?: { delta?: { tool_calls?: WireCall[] } }[] } | null;
    const calls = chunk?.choices?.[0]?.delta?.tool_calls;
    if (!Array.isArray(calls)) return;
    for (const call of calls) if (call?.extra_content) this.#extras.set(call.id, call.extra_content);
  }

  /** Adds what pi dropped to a finished reply, so that it is stored with the transcript. */
  reply(message: AssistantMessage): void {
    if (this.#extras.size === 0) return;
    for (const call of callsOf(message)) if (this.#extras.has(call.id)) call.extraContent = this.#extras.get(call.id);
  }

  /** pi keeps part of the window in reserve, which leaves a small model an output budget of 1. */
  #restoreOutputBudget(body: Record<string, unknown>, messages: readonly Message[]): void {
    const field = describeApi(this.#api).outputFields.find((name) => typeof body[name] === "number");
    const most = Math.min(this.#model.maxTokens, PI_RESERVE_TOKENS);
    if (!field || Number(body[field]) >= most) return;
    const room = Math.floor(this.#model.contextWindow * 0.95 - estimateContextTokens(messages).tokens * 1.15);
    body[field] = Math.max(Number(body[field]), Math.min(most, Math.max(room, SMALLEST_OUTPUT_TOKENS)));
  }

  #restoreExtras(body: Record<string, unknown>, messages: readonly Message[]): void {
    const replies = messages.filter(isSentReply);
    if (!replies.some(hasExtras)) return;
    const sent = replies.flatMap((reply) => {
      const isOwn = reply.model === this.#model.id;
      return callsOf(reply).map(({ id, extraContent }) => ({ id, extraContent: isOwn ? extraContent : undefined }));
    });
    if (!sent.some((call) => call.extraContent)) return;
    // Models reuse ids, so calls with the same one, signed or not, are paired in order.
    const byId = Map.groupBy(sent, (call): string | undefined => call.id);
    for (const { tool_calls: calls = [] } of body.messages as { tool_calls?: WireCall[] }[]) {
      for (const call of calls) {
        const extra = byId.get(call.id)?.shift()?.extraContent;
        // An earlier request's call is frozen, and has it already.
        if (extra) call.extra_content ??= extra;
      }
    }
  }
}

function hasExtras({ content }: AssistantMessage): boolean {
  return Array.isArray(content) && content.some((block) => "extraContent" in block);
}

function callsOf({ content }: AssistantMessage): KeptCall[] {
  return Array.isArray(content) ? content.filter((block) => block.type === "toolCall") : [];
}
