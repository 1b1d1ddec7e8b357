const OPENAI_HOST = /(?:^|\.)(?:openai\.com|azure\.com|azure\.us)$/;
const OPENAI_MODEL = /(?:^|\/)(?:gpt-\d|o\d(?:-|$))/;
const OLLAMA_PORT = "11434";

export function isOpenAiModel(id: string): boolean {
  return OPENAI_MODEL.test(id);
}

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
