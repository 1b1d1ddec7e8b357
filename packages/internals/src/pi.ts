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

interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

interface ModelDescription {
  api: keyof typeof PI_APIS;
  id: string;
  contextWindow?: number;
  maxOutputTokens?: number;
  reasoning?: boolean;
  thinking?: string;
  images?: boolean;
  price?: Rates & { tiers?: readonly (Rates & { inputTokensAbove: number })[] };
  hints?: Record<string, unknown>;
}

/** A model as pi describes it. `provider` is the name for one whose hints give none. */
export function toPiModel(model: ModelDescription, place: { baseUrl: string; provider: string }): Model<Api> {
  const { compat, thinkingLevelMap, provider = place.provider } = (model.hints ?? {}) as Partial<Model<Api>>;
  const tiers = model.price?.tiers?.map((tier) => ({ ...tier, ...allRates(tier) }));
  return {
    id: model.id,
    name: model.id,
    api: PI_APIS[model.api].name,
    provider,
    baseUrl: place.baseUrl,
    reasoning: model.reasoning ?? (model.thinking !== undefined && model.thinking !== "off"),
    input: model.images ? ["text", "image"] : ["text"],
    cost: { ...allRates(model.price), ...(tiers && { tiers }) },
    contextWindow: model.contextWindow ?? 128_000,
    maxTokens: model.maxOutputTokens ?? 8192,
    compat: { ...defaultCompat(model), ...compat },
    ...(thinkingLevelMap && { thinkingLevelMap }),
  };
}

function allRates({
  input = 0,
  output = 0,
  cacheRead = input,
  cacheWrite = input,
}: Partial<Rates> = {}): Required<Rates> {
  return { input, output, cacheRead, cacheWrite };
}

/** Settings for a model that pi's catalogue lacks, where pi's defaults would get a request refused or changed. */
function defaultCompat({ api, id }: ModelDescription): Model<Api>["compat"] {
  // This makes pi send `strict: false`. Without that, Responses makes every optional argument of a tool required.
  if (api === "openai-responses") return { supportsStrictMode: true };
  // Claude takes adaptive thinking from 4.6, and no thinking budget from 4.7.
  const [, major = 0, minor = 0] = /claude-[a-z]+-(\d\d?)(?:[-.](\d\d?))?(?!\d)/.exec(id) ?? [];
  const isAdaptive = Number(major) > 4 || (Number(major) === 4 && Number(minor) >= 6);
  return api === "anthropic-messages" && isAdaptive ? { forceAdaptiveThinking: true } : {};
}
