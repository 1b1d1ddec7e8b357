import { promptTokens } from "@fairlead/internals";
import type { ReplyReport } from "@fairlead/llm-sse-bridge";
import { objectsOf, textLengthOf } from "./model-ask.ts";

/** Text seldom has more characters to a token, so the count that this gives is nearly always too low. */
const CHARS_PER_TOKEN = 5;
/** No server has a smaller window, and a smaller count is likely to be made up. */
const SMALLEST_WINDOW = 2048;
const SMALLEST_COUNT = 512;
/** Local servers have windows up to this size by default. */
const LARGEST_DEFAULT_WINDOW = 32_768;

/**
 * Notices a server that drops the start of a request which is over its window, and answers as if nothing had happened.
 * Ollama does. All that shows it is a count of input tokens that is too small for what was sent.
 */
export class TruncationWatch {
  #last = { sent: 0, counted: 0 };
  #mostCounted = 0;

  /** Gives the server's likely window, if the reply is to a request that it cut short. */
  check({
    request,
    usage,
    isUsageEstimated,
  }: ReplyReport): { windowTokens: number; sent: number; counted: number } | undefined {
    if (isUsageEstimated) return undefined;
    const now = { sent: Math.floor(textLengthOf(request.body) / CHARS_PER_TOKEN), counted: promptTokens(usage) };
    const { sent, counted } = now;
    const added = sent - this.#last.sent;
    const hasStalled = this.#last.sent > 0 && added > 0 && counted - this.#last.counted < added / 8;
    this.#mostCounted = Math.max(this.#mostCounted, counted);
    const windowTokens = Math.max(SMALLEST_WINDOW, 2 ** Math.ceil(Math.log2(this.#mostCounted)));
    // A count may also stall because earlier reasoning is no longer counted, but not in the middle of a tool loop.
    const hasMetCeiling =
      objectsOf(request.body.messages).at(-1)?.role === "tool" &&
      windowTokens <= LARGEST_DEFAULT_WINDOW &&
      added >= 128 &&
      this.#last.counted + added > windowTokens;
    const isTooFew = (hasStalled && (counted < sent || hasMetCeiling)) || counted < sent / 4;
    // A server that counts the same for every request is not counting.
    const isCounting = counted >= SMALLEST_COUNT && (counted !== this.#last.counted || counted % 1024 === 0);
    if (isTooFew && isCounting && sent > windowTokens * 0.6) return { windowTokens, ...now };
    this.#last = now;
    return undefined;
  }
}
