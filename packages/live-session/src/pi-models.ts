import type { Api, Model } from "@earendil-works/pi-ai";
import type { SessionModel } from "@fairlead/live-session/host";
import type { Endpoint } from "./endpoint.ts";

const PI_APIS = {
  "openai-chat": "openai-completions",
  "openai-responses": "openai-responses",
  "anthropic-messages": "anthropic-messages",
};
/** Providers reserve a reply's whole budget against the window and the rate limit, so the largest is no good default. */
const LARGEST_DEFAULT_OUTPUT_TOKENS = 32_000;

/** What pi-ai's catalogue knows of a model: first as this host serves it, then as OpenAI or Anthropic do. */
export async function catalogueDefaults({ api, id, baseUrl }: Endpoint): Promise<Partial<SessionModel>> {
  const { host, hostname } = new URL(baseUrl);
  const isServedHere = (model: Model<Api>): boolean => URL.parse(model.baseUrl)?.host === host;
  const makers = await makersModels();
  const isThirdParty = !makers.some(isServedHere) && !/^(localhost|127\..*|\[::1\])$/.test(hostname);
  const served = (isThirdParty ? await allModels() : makers).filter(isServedHere);
  const model = served.find((candidate) => candidate.id === id) ?? makers.find((candidate) => candidate.id === id);
  // pi adapts its requests to the provider's name, which it could otherwise tell only from an address that it never sees.
  const provider = served[0]?.provider;
  if (!model) return { hints: { provider } };

  // A fallback would be a way around the pinned model.
  const { allowedFallbackModels: _fallbacks, ...compat } = (model.compat ?? {}) as Record<string, unknown>;
  const { input, output, cacheRead, cacheWrite } = model.cost;
  return {
    contextWindow: model.contextWindow,
    maxOutputTokens: Math.min(model.maxTokens, LARGEST_DEFAULT_OUTPUT_TOKENS),
    reasoning: model.reasoning,
    images: model.input.includes("image"),
    price: { input, output, cacheRead, cacheWrite },
    hints: {
      provider,
      thinkingLevelMap: model.thinkingLevelMap,
      compat: model.api === PI_APIS[api] ? compat : undefined,
    },
  };
}

async function makersModels(): Promise<Model<Api>[]> {
  const [{ OPENAI_MODELS }, { ANTHROPIC_MODELS }] = await Promise.all([
    import("@earendil-works/pi-ai/providers/openai.models"),
    import("@earendil-works/pi-ai/providers/anthropic.models"),
  ]);
  return [...Object.values(OPENAI_MODELS), ...Object.values(ANTHROPIC_MODELS)];
}

/** Megabytes of data, so loaded only for a host that needs it. */
async function allModels(): Promise<Model<Api>[]> {
  const { getBuiltinModels, getBuiltinProviders } = await import("@earendil-works/pi-ai/providers/all");
  return getBuiltinProviders().flatMap((provider): Model<Api>[] => getBuiltinModels(provider));
}
