export interface ProviderFailure {
  status: number;
  /** What the provider said. */
  message: string;
  /** The error's type and codes, as text. Its other fields may quote the user or the model, so leave them out. */
  codes?: string;
  /** Reads a header of the response, by its name in lower case. */
  header?(name: string): string | null | undefined;
}

export interface FailureClass {
  kind: "no_quota" | "unauthorized" | "not_found" | "too_large" | "rate_limited" | "other";
  /** The same request may succeed later. */
  retryable: boolean;
  /** The wait that the provider asked for. Never set where no wait helps. */
  retryAfterMs?: number;
}

/** The account is empty or capped. It often comes as a 429, but no wait lifts it. */
const NO_QUOTA =
  /insufficient[_ ](?:quota|balance|credits)|billing_(?:error|hard_limit)|credit[_ ]balance[_ ](?:is too low|exhausted)|spend_limit_reached/i;

/** With a 429: this one request is over the allowance of a whole minute, so it can never pass. */
const TOO_LARGE = /\bRequest too large\b/i;

/** What a provider's error means, and whether to try again. */
export function classifyFailure({ status, message, codes = "", header }: ProviderFailure): FailureClass {
  if (status === 402 || NO_QUOTA.test(`${codes} ${message}`)) return { kind: "no_quota", retryable: false };
  if (status === 401 || status === 403) return { kind: "unauthorized", retryable: false };
  if (status === 404 || status === 405) return { kind: "not_found", retryable: false };
  if (status === 429 && TOO_LARGE.test(message)) return { kind: "too_large", retryable: false };
  const advice = header?.("x-should-retry");
  return {
    kind: status === 429 ? "rate_limited" : "other",
    retryable: advice === "true" || (advice !== "false" && isTransient(status)),
    retryAfterMs: waitMs(header?.("retry-after-ms"), header?.("retry-after")),
  };
}

/**
 * The statuses that OpenAI's and Anthropic's SDKs retry, where 409 is a lock that timed out. They retry 501 too, with
 * every 5xx, but it says that the server does not implement the request, and no wait changes that.
 */
function isTransient(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || (status >= 500 && status !== 501);
}

/** `after` is in seconds, or a date. */
function waitMs(ms: string | null | undefined, after: string | null | undefined): number | undefined {
  const waits = [ms ? Number(ms) : Number.NaN];
  if (after) waits.push(Number(after) * 1000, Date.parse(after) - Date.now());
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}
