import { isLoopback } from "@fairlead/internals";
import type { SessionModel } from "@fairlead/live-session/host";
import type { Upstream } from "@fairlead/llm-sse-bridge";
import { labelOf, modelSchema, parseSettings, type SettingLabels } from "../settings/schemas.ts";
import type { ModelSettings } from "../settings/table.ts";
import { type Endpoint, type EndpointOptions, resolveEndpoint } from "./endpoint.ts";
import { PROVIDERS } from "./providers.ts";
import { openUpstream } from "./upstream.ts";

export interface ModelOptions extends ModelSettings, EndpointOptions {}

/** `model` and `upstream` are as `openSession` takes them. */
export interface ResolvedModel {
  endpoint: Endpoint;
  model: SessionModel;
  /** Holds the key. */
  upstream: Upstream;
}

/**
 * A model by its name: what is known of it, and the way to it. It makes no request. Without `@earendil-works/pi-ai` it
 * fails with `missing_peer`, whereas `resolveEndpoint` needs none.
 */
export async function resolveModel(options: ModelOptions): Promise<ResolvedModel> {
  const { endpoint, model } = await describeModel(options);
  return { endpoint, model, upstream: await openUpstream(endpoint, options) };
}

/** The part of `resolveModel` that touches no file. */
export async function describeModel(options: ModelOptions): Promise<Omit<ResolvedModel, "upstream">> {
  const settings = parseSettings(modelSchema, options);
  const endpoint = resolveEndpoint({ ...options, needsKey: options.needsKey ?? settings.replay === undefined });
  const known = await lookUp(endpoint);
  const {
    contextWindow = known.contextWindow,
    maxOutputTokens = known.maxOutputTokens,
    images = known.images,
    price = known.price,
    thinking,
  } = settings;
  const reasoning = thinking !== undefined && thinking !== "off" ? true : known.reasoning;
  return { endpoint, model: { ...known, contextWindow, maxOutputTokens, images, price, reasoning, thinking } };
}

/** A warning if the model's limits are only guesses. One plain word on this machine is the user's own name for a model. */
export function describeUnknown(
  { endpoint, model }: Omit<ResolvedModel, "upstream">,
  labels?: SettingLabels,
): string | undefined {
  const isOwnName = /^[a-z]+$/i.test(model.id) && isLoopback(new URL(endpoint.baseUrl));
  if (model.contextWindow !== undefined || isOwnName) return undefined;
  const [window, output, price] = (["contextWindow", "maxOutputTokens", "price"] as const).map((name) =>
    labelOf(name, labels),
  );
  const limits = `a window of 128000 tokens and replies of ${model.maxOutputTokens ?? 8192}${model.price ? "" : ", with no price"}`;
  return `The model "${model.id}" is unknown to the catalogue, so it is taken to have ${limits}. To correct that, give ${window}, ${output} and ${price}`;
}

async function lookUp({ provider, api, id, baseUrl }: Endpoint): Promise<SessionModel> {
  const { profile } = PROVIDERS[provider];
  if (profile) return { id, ...structuredClone(profile) };
  // The catalogue is an optional peer, which a caller of `resolveEndpoint` alone does not need.
  const { lookUpModel } = await import("@fairlead/live-session/pi-models");
  return lookUpModel({ api, id, baseUrl });
}
