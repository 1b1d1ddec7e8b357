import { promptTokens } from "@fairlead/internals";
import type { Api, ReplyReport } from "@fairlead/llm-sse-bridge";
import { measureRequest } from "@fairlead/llm-sse-bridge/providers";

/** Text seldom has more characters to a token, so the count that this gives is nearly always too low. */
const CHARS_PER_TOKEN = 5;
/** No server has a smaller window, and a smaller count is likely to be made up. */
const SMALLEST_WINDOW = 2048;
const SMALLEST_COUNT = 512;
/** The windows that local servers have by default. */
const SMALLEST_DEFAULT_WINDOW = 4096;
const LARGEST_DEFAULT_WINDOW = 32_768;
/** A request that grew by fewer tokens than this is no evidence. */
const LEAST_GROWTH = 32;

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
    const windowTokens = Math.max(SMALLEST_WINDOW, 2 ** Math.ceil(Math.log2(this.#mostCounted)));
    // Most servers stop counting earlier reasoning when the user speaks again.
    const mayShrink = endsWithUser && this.#hasReasoned;
    this.#hasReasoned = reasoning !== "" || (this.#hasReasoned && !endsWithUser);
    const anchor = this.#anchor?.opening === opening && sent >= this.#anchor.sent ? this.#anchor : undefined;
    const found = counted >= SMALLEST_COUNT ? { windowTokens, counted } : undefined;
    if (!anchor || mayShrink) {
      if (found && !this.#isRepaired && counted < sent / 4) return found;
      this.#anchor = now;
      return undefined;
    }

    const added = sent - anchor.sent;
    const isOnlyNew = Math.abs(counted - added * 1.25) < added * 0.4;
    const hasKeptUp = counted - anchor.counted >= added / 2;
    const likelyCount = anchor.counted + added * 1.5;
    this.#countsOnlyNew ||= !hasKeptUp && isOnlyNew && likelyCount <= SMALLEST_DEFAULT_WINDOW;
    if (hasKeptUp || this.#countsOnlyNew) {
      this.#anchor = now;
      return undefined;
    }
    // A server that counts the same for every request is not counting.
    if (added < LEAST_GROWTH || (counted === anchor.counted && counted % 1024 !== 0)) return undefined;
    const hasMetCeiling = likelyCount > windowTokens;
    const isTooFew = windowTokens <= LARGEST_DEFAULT_WINDOW || (!this.#isRepaired && counted < sent);
    return hasMetCeiling && isTooFew ? found : undefined;
  }
}
