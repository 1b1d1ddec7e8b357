// pi's clients convert each message that they are given into the API's form, for every request. So they are given only
// the recent turns, and what they made of the earlier ones is put back in. The request is the same either way.
import { isDeepStrictEqual } from "node:util";
import type { Message } from "@earendil-works/pi-ai";
import { estimateContextTokens } from "@earendil-works/pi-ai/utils/estimate";
import { freeze } from "@fairlead/llm-sse-bridge/providers";
import { isSentReply } from "./transcript.ts";

export type Body = Record<string, unknown>;
/** Gives the request that pi would send for these messages. */
export type Convert = (messages: Message[]) => Promise<Body>;

interface Earlier {
  messages: Message[];
  /** Those of `messages` that pi is still given. */
  system: Message[];
  /** How many items it makes of them. */
  systemItems: number;
  items: unknown[];
}

const NONE: Earlier = { messages: [], system: [], systemItems: 0, items: [] };
/** Setting messages aside costs one more conversion, so it is done for this many at a time. */
const BATCH = 24;

const isSystem = ({ role }: Message): boolean => role === "system";
/** pi numbers a reply that came with no id by its place among the messages that it is given. */
const isNumbered = (item: unknown): boolean => String((item as Body).id).startsWith("msg_pi_");

/** For one conversation, whose messages never change once they have been sent. */
export class ConvertedHistory {
  readonly #field: string;
  #earlier = NONE;
  /** The conversation's length when messages were last to be set aside. */
  #triedAt = 0;

  constructor(conversationField: string) {
    this.#field = conversationField;
  }

  /** Give pi `recent`. `complete` turns the request that it makes of those into the request for all the messages. */
  split(messages: Message[], convert: Convert): { recent: Message[]; complete(body: Body): Promise<Body> } {
    const earlier = (this.#earlier = fits(this.#earlier, messages) ? this.#earlier : NONE);
    // Frozen items are not compared again on their way to the host.
    freeze(earlier.items);
    const complete = async (body: Body): Promise<Body> => {
      const added = (body[this.#field] as unknown[]).slice(earlier.systemItems);
      const isWrong = earlier !== NONE && added.some(isNumbered);
      const whole = isWrong ? await convert(messages) : { ...body, [this.#field]: earlier.items.concat(added) };
      if (Math.abs(messages.length - this.#triedAt) >= BATCH) await this.#setAside(messages, whole, convert);
      return whole;
    };
    return { recent: recentOf(earlier, messages), complete };
  }

  /** All before the last reply, if what pi makes of the rest is just the end of the whole request. */
  async #setAside(messages: Message[], whole: Body, convert: Convert): Promise<void> {
    this.#triedAt = messages.length;
    const before = messages.slice(0, Math.max(0, messages.findLastIndex(isSentReply)));
    const earlier = { ...NONE, messages: before, system: before.filter(isSystem) };
    if (!fits(earlier, messages)) return;
    const short = await convert(recentOf(earlier, messages));
    const [all, few] = [whole[this.#field], short[this.#field]] as [unknown[], unknown[]];
    let shared = 0;
    while (shared < few.length && isDeepStrictEqual(all.at(-1 - shared), few.at(-1 - shared))) shared++;
    const items = all.slice(0, -shared);
    const systemItems = few.length - shared;
    const expected = { ...whole, [this.#field]: [...all.slice(0, systemItems), ...all.slice(-shared)] };
    if (isDeepStrictEqual(expected, short)) this.#earlier = { ...earlier, systemItems, items };
  }
}

function recentOf(earlier: Earlier, messages: Message[]): Message[] {
  return earlier.system.concat(messages.slice(earlier.messages.length));
}

/** A later system message may change the request's start, and the size of the whole limits the reply's. */
function fits(earlier: Earlier, messages: Message[]): boolean {
  const { length } = earlier.messages;
  return (
    earlier.messages.every((message, at) => message === messages[at] || isDeepStrictEqual(message, messages[at])) &&
    messages[length]?.role === "assistant" &&
    !messages.slice(length).some(isSystem) &&
    estimateContextTokens(recentOf(earlier, messages)).tokens === estimateContextTokens(messages).tokens
  );
}
