import { waitInError, waitInHeaders } from "./waits.ts";

export interface ProviderFailure {
  status: number;
  /** What the provider said. */
  message: string;
  /** The error's type and codes, as text. Its other fields may quote the user or the model, so leave them out. */
  codes?: string;
  /** The whole error, which is searched only for a wait. */
  error?: unknown;
  /** Reads a header of the response, by its name in lower case. */
  header?(name: string): string | null | undefined;
}

export interface FailureClass {
  kind: "no_quota" | "unauthorized" | "not_found" | "too_large" | "rate_limited" | "other";
  /** The same request may succeed later. */
  retryable: boolean;
  /** The wait that the provider asked for. Never set for a failure that waiting cannot cure. */
  retryAfterMs?: number;
}

/** The account is empty or capped. It often comes as a 429, but waiting does not help. */
const NO_QUOTA =
  /insufficient[_ ](?:quota|balance|credits)|billing_(?:error|hard_limit)|credit[_ ]balance[_ ](?:is too low|exhausted)|spend_limit_reached/i;

/** A quotation, which may be cut off. The first group matches if it is a field of an error that a router passes on. */
const QUOTATION =
  /(["'](?:error|message|detail|type|code|raw)["']\s*:\s*)?(?<!\w)(["'`])((?:\\.|[^\\])*?)(?:\2(?!\w)|\\?$)/gs;
const MAX_MESSAGE_CHARS = 16_384;

/** With a 429: this one request is over the allowance of a whole minute, so it can never pass. */
const TOO_LARGE = /\bRequest too large\b/i;

/** How Groq, Gemini, Bedrock, Ollama and Cohere report a malformed tool call in the new reply, not in the history. */
const FAILED_CALL =
  /tool_use_failed|output_parse_failed|Failed to call a function|tool call validation failed|malformed[_ ](?:function[_ ]call|tool_(?:call|use)|model_output)|unexpected_tool_call|invalid sequence as part of ToolUse|error parsing tool call|invalid[_ ]tool[_ ]generation/i;

const STATUS_BY_KIND: [RegExp, number][] = [
  [/overloaded/i, 529],
  [/rate_limit|too_many_requests|resource_exhausted|throttl/i, 429],
  [/authentication|invalid_api_key/i, 401],
  [/permission/i, 403],
  [/not_found/i, 404],
  [/invalid|context_length|too_large|content_filter|policy|bad_?request/i, 400],
];

/** What a provider's error means, and whether to try again. */
export function classifyFailure({ status, message, codes = "", error, header }: ProviderFailure): FailureClass {
  const askedWait = waitInHeaders(header?.("retry-after-ms"), header?.("retry-after"));
  // OpenRouter holds credit for the requests that are under way, and says when it will be free again.
  if (status === 402 && askedWait !== undefined && header?.("x-should-retry") !== "false")
    return { kind: "rate_limited", retryable: true, retryAfterMs: Math.max(0, Math.ceil(askedWait)) };
  if (isOutOfQuota(status, codes, message)) return { kind: "no_quota", retryable: false };
  if (status === 401 || status === 403) return { kind: "unauthorized", retryable: false };
  if (status === 404 || status === 405) return { kind: "not_found", retryable: false };
  if (status === 429 && TOO_LARGE.test(message)) return { kind: "too_large", retryable: false };
  const advice = header?.("x-should-retry");
  const retryable =
    advice === "true" || saysCallFailed(`${codes} ${message}`) || (advice !== "false" && isTransient(status));
  const wait = askedWait ?? (retryable ? waitInError([error, message]) : undefined);
  return {
    kind: status === 429 ? "rate_limited" : "other",
    retryable,
    retryAfterMs: wait === undefined ? undefined : Math.max(0, Math.ceil(wait)),
  };
}

function isOutOfQuota(status: number, codes: string, message: string): boolean {
  if (status === 402 || NO_QUOTA.test(codes)) return true;
  if (status === 429) return NO_QUOTA.test(message);
  // Any other error may repeat what the user or the model wrote, which can be about a balance too.
  return !saysCallFailed(`${codes} ${message}`) && NO_QUOTA.test(ownWords(message.slice(0, MAX_MESSAGE_CHARS)));
}

/** A provider's message without the text that it quotes. */
function ownWords(message: string): string {
  return message.replace(QUOTATION, (_all, field: string | undefined, _mark, text: string) =>
    field ? ownWords(text.replace(/\\(.)/gs, "$1")) : " ",
  );
}

/**
 * The statuses that OpenAI's and Anthropic's SDKs retry, where 409 is a lock that timed out. They retry 501 too, with
 * every 5xx, but it says that the server does not implement the request, and no wait changes that.
 * With 498, Groq says that it has no capacity at the moment.
 */
function isTransient(status: number): boolean {
  return [408, 409, 429, 498].includes(status) || (status >= 500 && status !== 501);
}

/** What an error inside a 200 response would have had as its status. */
export function statusOfReported(error: Record<string, unknown>): number | undefined {
  const given = [error.code, error.status, error.status_code].map(Number);
  const kind = [error.type, error.code, error.status].filter((name) => typeof name === "string").join(" ");
  return (
    given.find((status) => Number.isInteger(status) && status >= 400 && status <= 599) ??
    STATUS_BY_KIND.find(([pattern]) => pattern.test(kind))?.[1]
  );
}

/** Whether a code, message or finish reason says that the model's tool call came out wrong. A retry may succeed. */
export function saysCallFailed(text: string): boolean {
  return FAILED_CALL.test(text);
}
