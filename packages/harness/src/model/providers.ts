import type { SessionModel } from "@fairlead/live-session/host";
import type { Api, Upstream } from "@fairlead/llm-sse-bridge";

export interface Provider {
  api: Api;
  baseUrl: string;
  keyVariable: string;
  /** True if a key is needed even with another `baseUrl`. */
  alwaysNeedsKey?: true;
  /** For a provider that pi's catalogue lacks: what holds for all its models. */
  profile?: Omit<SessionModel, "id">;
  /** Mends requests that it would refuse. */
  adapt?(upstream: Upstream): Upstream;
}

const OPENAI = { baseUrl: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" };
const TINKER_OUTPUT_TOKENS = 8192;

/** By the part of a model's name before the slash. */
export const PROVIDERS: Record<ProviderName, Provider> = {
  openai: { api: "openai-chat", ...OPENAI },
  "openai-responses": { api: "openai-responses", ...OPENAI },
  anthropic: { api: "anthropic-messages", baseUrl: "https://api.anthropic.com", keyVariable: "ANTHROPIC_API_KEY" },
  // https://tinker-docs.thinkingmachines.ai/inference/openai/overview/
  tinker: {
    api: "openai-chat",
    baseUrl: "https://tinker.thinkingmachines.dev/services/tinker-prod/oai/api/v1",
    keyVariable: "TINKER_API_KEY",
    alwaysNeedsKey: true,
    profile: {
      contextWindow: 65_536,
      maxOutputTokens: TINKER_OUTPUT_TOKENS,
      hints: {
        compat: {
          maxTokensField: "max_tokens",
          supportsStore: false,
          supportsDeveloperRole: false,
          supportsReasoningEffort: false,
          supportsStrictMode: false,
        },
      },
    },
    adapt: withMaxTokens,
  },
};

export type ProviderName = "openai" | "openai-responses" | "anthropic" | "tinker";

/** For clients that know only OpenAI's newer name for the limit. */
function withMaxTokens(upstream: Upstream): Upstream {
  return {
    api: upstream.api,
    call(request, options) {
      const { max_completion_tokens: limit = TINKER_OUTPUT_TOKENS, ...body } = request.body;
      return upstream.call({ ...request, body: { max_tokens: limit, ...body } }, options);
    },
  };
}
