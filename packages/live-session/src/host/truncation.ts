import { promptTokens } from "@fairlead/internals";
import type { Api, ReplyReport } from "@fairlead/llm-sse-bridge";
import { measureRequest } from "@fairlead/llm-sse-bridge/providers";

/** Text seldom has more characters to a token, so the estimate that this gives is nearly always too low. */
const CHARS_PER_TOKEN = 5;
/** The factor by which a server's count of a text may differ from that estimate. */
const SLACK = 2;
/** In tokens: the smallest that a server has, and the range of those that local servers have by default. */
const WINDOWS = { smallest: 2048, smallestDefault: 4096, largestDefault: 32_768 };

export interface Truncation {
  windowTokens: number;
  counted: number;
}

/**
 * Notices a server that drops the start of a request which is over its window, and answers as if nothing had happened.
 * Ollama does. All that shows it is a count of input tokens that no longer grows with what is sent.
 */
export class TruncationWatch {
  /** The last request of this conversation whose token count grew with its size. */
  #anchor: { opening: string; sent: number; counted: number } | undefined;
  #mostCounted = 0;
  /** Some servers count only uncached tokens. Set once this one has done so for a request too small to be truncated. */
  #countsOnlyNew = false;
  #hasReasoned = false;
  /** A repair may remove any amount from a request, so afterwards only the growth of the count is evidence. */
  #isRepaired: boolean;

  constructor({ isRepaired }: { isRepaired: boolean }) {
    this.#isRepaired = isRepaired;
  }

  onRepair(): void {
    this.#isRepaired = true;
    this.#anchor = undefined;
  }

  /** Gives the server's likely window, if the reply is to a request that it cut short. */
  check(api: Api, { request, usage, reasoning, isUsageEstimated }: ReplyReport): Truncation | undefined {
    if (isUsageEstimated) return undefined;
    const { opening, length, endsWithUser } = measureRequest(api, request.body);
    const now = { opening, sent: Math.floor(length / CHARS_PER_TOKEN), counted: promptTokens(usage) };
    const { sent, counted } = now;
    this.#mostCounted = Math.max(this.#mostCounted, counted);
    const windowTokens = Math.max(WINDOWS.smallest, 2 ** Math.ceil(Math.log2(this.#mostCounted)));
    // Most servers stop counting earlier reasoning when the user speaks again.
    const mayShrink = endsWithUser && this.#hasReasoned;
    this.#hasReasoned = reasoning !== "" || (this.#hasReasoned && !endsWithUser);
    const anchor = this.#anchor?.opening === opening && sent >= this.#anchor.sent ? this.#anchor : undefined;
    // A count far below the smallest window is made up.
    const found = counted >= WINDOWS.smallest / SLACK ** 2 ? { windowTokens, counted } : undefined;
    if (!anchor || mayShrink) {
      if (found && !this.#isRepaired && counted < sent / SLACK ** 2) return found;
      this.#anchor = now;
      return undefined;
    }

    const added = sent - anchor.sent;
    const [least, most] = [added / SLACK, added * SLACK];
    const hasKeptUp = counted >= anchor.counted + least;
    const isOnlyNew = counted >= least && counted <= most;
    this.#countsOnlyNew ||= !hasKeptUp && isOnlyNew && anchor.counted + most <= WINDOWS.smallestDefault;
    if (hasKeptUp || this.#countsOnlyNew) {
      this.#anchor = now;
      return undefined;
    }
    // A server that counts the same for every request is not counting, unless that count is its window.
    if (counted === anchor.counted && counted !== windowTokens) return undefined;
    const mayHaveMetWindow = anchor.counted + most > windowTokens;
    const isTooFew = windowTokens <= WINDOWS.largestDefault || (!this.#isRepaired && counted < sent);
    return mayHaveMetWindow && isTooFew ? found : undefined;
  }
}
