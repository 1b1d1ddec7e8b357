import type { Model, Api as PiApi } from "@earendil-works/pi-ai";
import type { Api, Price } from "@fairlead/llm-sse-bridge";
import type { ModelProfile } from "../protocol/model.ts";

interface PiApiEntry {
  name: PiApi;
  /** Only the client that is in use is loaded. */
  load(): Promise<{ streamSimple: unknown }>;
  /** For a model that pi's catalogue lacks, where pi's defaults would get a request refused or changed. */
  defaultCompat(id: string): Model<PiApi>["compat"];
  /** For a server that does not know the API's newer fields. */
  plainCompat?: Model<PiApi>["compat"];
}

/** Each API as pi knows it. */
export const PI_APIS: Record<Api, PiApiEntry> = {
  "openai-chat": {
    name: "openai-completions",
    load: () => import("@earendil-works/pi-ai/api/openai-completions"),
    defaultCompat: () => ({}),
    plainCompat: Object.freeze({ supportsStore: false, maxTokensField: "max_tokens" }),
  },
  "openai-responses": {
    name: "openai-responses",
    load: () => import("@earendil-works/pi-ai/api/openai-responses"),
    // This makes pi send `strict: false`. Without that, Responses makes every optional argument of a tool required.
    defaultCompat: () => ({ supportsStrictMode: true }),
  },
  "anthropic-messages": {
    name: "anthropic-messages",
    load: () => import("@earendil-works/pi-ai/api/anthropic-messages"),
    // Claude takes adaptive thinking from 4.6, and no thinking budget from 4.7.
    defaultCompat(id) {
      const [, major = 0, minor = 0] = /claude-[a-z]+-(\d\d?)(?:[-.](\d\d?))?(?!\d)/.exec(id) ?? [];
      return Number(major) > 4 || (Number(major) === 4 && Number(minor) >= 6) ? { forceAdaptiveThinking: true } : {};
    },
  },
};

type ModelDescription = ModelProfile & { contextWindow?: number; maxOutputTokens?: number; price?: Price };

/** A model as pi describes it. `provider` is the name for one whose hints give none. */
export function toPiModel(model: ModelDescription, place: { baseUrl: string; provider: string }): Model<PiApi> {
  const { compat, thinkingLevelMap, provider = place.provider } = (model.hints ?? {}) as Partial<Model<PiApi>>;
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
    compat: { ...PI_APIS[model.api].defaultCompat(model.id), ...compat },
    ...(thinkingLevelMap && { thinkingLevelMap }),
  };
}

function allRates({
  input = 0,
  output = 0,
  cacheRead = input,
  cacheWrite = input,
}: Partial<Price> = {}): Required<Omit<Price, "tiers">> {
  return { input, output, cacheRead, cacheWrite };
}
