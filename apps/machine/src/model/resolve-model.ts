import { type Endpoint, type EndpointFlags, resolveEndpoint, UsageError } from "@fairlead/cli-kit";
import { openUpstream } from "@fairlead/cli-kit/model";
import { lookUpModel } from "@fairlead/live-session/pi-models";
import { guard, type Upstream } from "@fairlead/llm-sse-bridge";
import type { Machine } from "@fairlead/machine-core";
import type { MachineModel } from "@fairlead/machine-core/pi";

export interface ResolvedModel {
  /** API/ID. */
  name: string;
  endpoint: Endpoint;
  profile: MachineModel;
  /** Holds the key, and is pinned to this model. */
  upstream: Upstream;
}

const APIS = ["openai", "openai-responses", "anthropic", "tinker"];
// https://tinker-docs.thinkingmachines.ai/inference/openai/overview/
const TINKER_URL = "https://tinker.thinkingmachines.dev/services/tinker-prod/oai/api/v1";
const TINKER_PROFILE = {
  contextWindow: 65_536,
  maxOutputTokens: 8192,
  hints: {
    compat: {
      maxTokensField: "max_tokens",
      supportsStore: false,
      supportsDeveloperRole: false,
      supportsReasoningEffort: false,
      supportsStrictMode: false,
    },
  },
} as const;

export const apiOf = (model: string): string => model.split("/", 1)[0] ?? "";

export async function resolveModel(machine: Machine, flags: EndpointFlags): Promise<ResolvedModel> {
  const name = flags.model ?? machine.model;
  if (!APIS.includes(apiOf(name)) || !/\/./.test(name)) {
    throw new UsageError(`"${name}" is not a model name: use API/ID, where API is ${APIS.join(", ")}`);
  }
  const isTinker = apiOf(name) === "tinker";
  const { baseUrl = TINKER_URL, apiKeyEnv = "TINKER_API_KEY" } = flags;
  const endpoint = resolveEndpoint(
    isTinker ? { ...flags, model: name.replace("tinker", "openai"), baseUrl, apiKeyEnv } : { ...flags, model: name },
  );
  // A price or a window says nothing about another model.
  const own = name === machine.model ? machine.modelOptions : {};
  const known = isTinker ? TINKER_PROFILE : await lookUpModel(endpoint);
  const profile = { id: endpoint.id, ...known, ...own };
  const provider = await openUpstream(endpoint, {});
  return {
    name,
    endpoint,
    profile,
    upstream: guard(isTinker ? withMaxTokens(provider) : provider, { model: endpoint.id }),
  };
}

/** For the judge's client, which knows only OpenAI's newer name for the limit. */
function withMaxTokens(upstream: Upstream): Upstream {
  return {
    api: upstream.api,
    call(request, options) {
      const { max_completion_tokens: limit = TINKER_PROFILE.maxOutputTokens, ...body } = request.body;
      return upstream.call({ ...request, body: { max_tokens: limit, ...body } }, options);
    },
  };
}
