import { isLoopback } from "@fairlead/internals";
import { DIALECTS } from "../apis/dialects.ts";
import type { Api } from "../upstream.ts";

const OPENAI_HOST = /(?:^|\.)(?:openai\.com|azure\.com|azure\.us)$/;
const OPENAI_MODEL = /(?:^|\/)(?:gpt-\d|o\d(?:-|$))/;
const OLLAMA_PORT = "11434";

/** Sides are in pixels, and bytes are those of base64. */
export interface ImageLimits {
  side: number;
  imageBytes: number;
  /** Of all the images in a request. */
  requestBytes: number;
  /** The most images that a request may have. */
  count: number;
  /** The most images, if one of them has a side above `largeSide`. */
  countWithLarge: number;
  largeSide: number;
}

/** What a model's provider demands beyond the rules of its API. */
export interface Quirks {
  /** Known to be OpenAI's, whatever the address. */
  isOpenAis: boolean;
  /** A request that is too long is refused. Other servers may silently drop its start. */
  refusesOverflow: boolean;
  maxTools: number;
  /** What the name of a tool's argument must match, if there is a rule. */
  argumentName: RegExp | undefined;
  images: ImageLimits;
}

const NONE = Number.POSITIVE_INFINITY;
/** Leaves room for text in the 32 MiB that Anthropic and the bridge take. */
const IMAGES_BYTES = 24 * 2 ** 20;

/** `provider` is the maker or router that serves the model, in lower case, if that is known. */
export function quirksOf({ api, id, provider }: { api: Api; id: string; provider?: unknown }): Quirks {
  const { maker, makersMaxTools } = DIALECTS[api].request;
  const isOpenAis = OPENAI_MODEL.test(id) || provider === "openai";
  // Whoever serves Anthropic's API is taken to have its rules.
  const isClaude = maker === "anthropic" || id.includes("claude");
  const images = isClaude
    ? { side: 8000, imageBytes: 5 * 2 ** 20, count: 100, countWithLarge: 20 }
    : { side: NONE, imageBytes: IMAGES_BYTES, count: NONE, countWithLarge: NONE };
  return {
    isOpenAis,
    refusesOverflow: isOpenAis || /claude|gemini/i.test(id),
    maxTools: isOpenAis ? makersMaxTools : NONE,
    argumentName: isClaude ? /^[\w.-]{1,64}$/ : undefined,
    images: { ...images, requestBytes: IMAGES_BYTES, largeSide: 2000 },
  };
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
