import type { Api as PiApi, Model } from "@earendil-works/pi-ai";
import { isLoopback } from "@fairlead/internals";
import type { Api, Price } from "@fairlead/llm-sse-bridge";
import { describeApi, makersIds, takesOpenAiFields } from "@fairlead/llm-sse-bridge/providers";
import { invalid } from "./errors.ts";
import type { SessionModel } from "./host/options.ts";
import { PI_APIS } from "./pi/apis.ts";

export interface LookUpModelOptions {
  api: Api;
  id: string;
  /** Where the model is served. Default: the maker of `api`. */
  baseUrl?: string;
}

/** Providers reserve a reply's whole budget against the window and the rate limit, so the largest is no good default. */
const LARGEST_DEFAULT_OUTPUT_TOKENS = 32_000;
/**
 * Models that are newer than the pinned catalogue, each with one there that has the same limits, price and switches. Check
 * `gpt-5` and `o3` before you move the pin: later catalogues leave them out.
 */
const SAME_AS: Record<string, string> = {
  "claude-sonnet-5-6": "claude-sonnet-5-5",
  "claude-opus-5-6": "claude-opus-5-5",
};

/**
 * A session's `model`, with the window, price and quirks that pi-ai's catalogue knows: first as `baseUrl` serves it,
 * then as OpenAI or Anthropic do, under a cloud's or a router's id too. An unknown model keeps the session's defaults.
 * It makes no request. It needs `@earendil-works/pi-ai`. A price of zero in the catalogue counts as unknown, unless the
 * id says `free`.
 */
export async function lookUpModel({ api, id, ...options }: LookUpModelOptions): Promise<SessionModel> {
  if (!Object.hasOwn(PI_APIS, api)) throw invalid(`api must be one of ${Object.keys(PI_APIS).join(", ")}`);
  const { baseUrl = describeApi(api).baseUrl } = options;
  if (!URL.canParse(baseUrl)) throw invalid("baseUrl must be a URL");
  const url = new URL(baseUrl);
  const host = anyRegion(url.host);
  const isServedHere = (model: Model<PiApi>): boolean => anyRegion(URL.parse(model.baseUrl)?.host) === host;
  const makers = await makersModels();
  const isThirdParty = !makers.some(isServedHere) && !isLoopback(url);
  const served = (isThirdParty ? await allModels() : makers).filter(isServedHere);
  const original = findFirst(makers, makersIds(id));
  // Gemini takes "models/" before an id, and OpenRouter a variant after it.
  const model = findFirst(served, [id, id.replace(/^models\/|:(?:nitro|floor|exacto)$/, "")]) ?? original;
  // pi adapts its requests to the provider's name, which it could otherwise tell only from an address that it never sees.
  const provider = served[0]?.provider;
  const isKnownHere = served.some((candidate) => candidate.id === id && candidate.api === PI_APIS[api].name);
  const plain = !isKnownHere && !takesOpenAiFields(baseUrl, id) ? PI_APIS[api].plainCompat : undefined;
  const costs = provider === "openrouter" || id.startsWith("openrouter/") ? { reportsCost: true } : {};
  if (!model) return { id, ...costs, hints: { provider, compat: plain } };

  // pi's switches are for one API, and it may know this host's models under another, as it does Bedrock's.
  const spoken = [model, original].find((candidate) => candidate?.api === PI_APIS[api].name);
  // A fallback would be a way around the pinned model.
  const { allowedFallbackModels: _fallbacks, ...compat } = (spoken?.compat ?? {}) as Record<string, unknown>;
  return {
    id,
    contextWindow: model.contextWindow,
    maxOutputTokens: Math.min(model.maxTokens, LARGEST_DEFAULT_OUTPUT_TOKENS),
    reasoning: model.reasoning,
    images: model.input.includes("image"),
    price: priceOf(model),
    ...costs,
    hints: { provider, thinkingLevelMap: (spoken ?? model).thinkingLevelMap, compat: plain ?? (spoken && compat) },
  };
}

function findFirst(models: Model<PiApi>[], ids: string[]): Model<PiApi> | undefined {
  return ids.flatMap((id) => models.filter((model) => model.id === id))[0];
}

/** The catalogue lists Bedrock's models at one of its addresses. */
function anyRegion(host = ""): string {
  return /^bedrock-[\w-]+\.[\w-]+\.(?:amazonaws\.com|api\.aws)$/.test(host) ? "bedrock" : host;
}

/** The catalogue also writes zero where it knows no price, as for a router that picks the model. */
function priceOf({ id, cost: { input, output, cacheRead, cacheWrite, tiers } }: Model<PiApi>): Price | undefined {
  if (input <= 0 && output <= 0 && !/[:-]free$/.test(id)) return undefined;
  // A rate of zero for the cache means that none is listed, so those tokens cost what other input does.
  return {
    input,
    output,
    cacheRead: cacheRead || undefined,
    cacheWrite: cacheWrite || undefined,
    ...(tiers && { tiers }),
  };
}

async function makersModels(): Promise<Model<PiApi>[]> {
  const [{ OPENAI_MODELS }, { ANTHROPIC_MODELS }] = await Promise.all([
    import("@earendil-works/pi-ai/providers/openai.models"),
    import("@earendil-works/pi-ai/providers/anthropic.models"),
  ]);
  const listed: Model<PiApi>[] = [...Object.values(OPENAI_MODELS), ...Object.values(ANTHROPIC_MODELS)];
  const newer = Object.entries(SAME_AS).flatMap(([id, earlier]) =>
    listed.flatMap((model) => (model.id === earlier ? { ...model, id } : [])),
  );
  return [...listed, ...newer];
}

/** Megabytes of data, so loaded only for a host that needs it. */
async function allModels(): Promise<Model<PiApi>[]> {
  const { getBuiltinModels, getBuiltinProviders } = await import("@earendil-works/pi-ai/providers/all");
  return getBuiltinProviders().flatMap((provider): Model<PiApi>[] => getBuiltinModels(provider));
}
