const OPENAI_HOST = /(?:^|\.)(?:openai\.com|azure\.com|azure\.us)$/;
const OPENAI_MODEL = /(?:^|\/)(?:gpt-\d|o\d(?:-|$))/;
const OLLAMA_PORT = "11434";

export function isLoopback({ hostname }: Pick<URL, "hostname">): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

/**
 * Whether a server is taken to know the fields that OpenAI added last: `store`, `max_completion_tokens` and
 * `prompt_cache_key`. Others refuse or ignore them. An address on this machine is often a relay to OpenAI.
 */
export function takesOpenAiFields(baseUrl: string, modelId: string): boolean {
  const url = URL.parse(baseUrl);
  if (!url || OPENAI_MODEL.test(modelId)) return true;
  return OPENAI_HOST.test(url.hostname) || (isLoopback(url) && url.port !== OLLAMA_PORT);
}

const NO_QUOTA =
  /insufficient[_ ](?:quota|balance|credits)|billing_(?:error|hard_limit)|credit[_ ]balance[_ ](?:is too low|exhausted)|spend_limit_reached/i;

/** From a provider's error as text: the account is empty or capped. It often comes as a 429, but no wait lifts it. */
export function saysNoQuota(error: string): boolean {
  return NO_QUOTA.test(error);
}

/** From the message of a 429: this one request is over the allowance of a whole minute, so it can never pass. */
export function saysTooLarge(message: string): boolean {
  return /\bRequest too large\b/i.test(message);
}
