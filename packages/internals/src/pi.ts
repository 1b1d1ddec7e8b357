import type { Api, Model } from "@earendil-works/pi-ai";

/** pi's name for each API, and its client, which is loaded only if it is the one in use. */
export const PI_APIS = {
  "openai-chat": { name: "openai-completions", load: () => import("@earendil-works/pi-ai/api/openai-completions") },
  "openai-responses": { name: "openai-responses", load: () => import("@earendil-works/pi-ai/api/openai-responses") },
  "anthropic-messages": {
    name: "anthropic-messages",
    load: () => import("@earendil-works/pi-ai/api/anthropic-messages"),
  },
} as const;

interface ModelDescription {
  api: keyof typeof PI_APIS;
  id: string;
  contextWindow?: number;
  maxOutputTokens?: number;
  reasoning?: boolean;
  thinking?: string;
  images?: boolean;
  price?: { input: number; output: number; cacheRead?: number; cacheWrite?: number };
  hints?: Record<string, unknown>;
}

/** A model as pi describes it. `provider` is the name for one whose hints give none. */
export function toPiModel(model: ModelDescription, place: { baseUrl: string; provider: string }): Model<Api> {
  const { compat, thinkingLevelMap, provider = place.provider } = (model.hints ?? {}) as Partial<Model<Api>>;
  const { input = 0, output = 0, cacheRead = input, cacheWrite = input } = model.price ?? {};
  return {
    id: model.id,
    name: model.id,
    api: PI_APIS[model.api].name,
    provider,
    baseUrl: place.baseUrl,
    reasoning: model.reasoning ?? (model.thinking !== undefined && model.thinking !== "off"),
    input: model.images ? ["text", "image"] : ["text"],
    cost: { input, output, cacheRead, cacheWrite },
    contextWindow: model.contextWindow ?? 128_000,
    maxTokens: model.maxOutputTokens ?? 8192,
    ...(compat && { compat }),
    ...(thinkingLevelMap && { thinkingLevelMap }),
  };
}
