import type { SessionModel } from "@fairlead/live-session/host";
import type { Api, Upstream } from "@fairlead/llm-sse-bridge";
import { describeApi, withMaxTokens } from "@fairlead/llm-sse-bridge/providers";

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

const TINKER_OUTPUT_TOKENS = 8192;

/** The provider that stands for each API's maker. */
export const MAKERS: Record<Api, ProviderName> = {
  "openai-chat": "openai",
  "openai-responses": "openai-responses",
  "anthropic-messages": "anthropic",
};

const maker = (api: Api, keyVariable: string): Provider => ({ api, baseUrl: describeApi(api).baseUrl, keyVariable });

/** By the part of a model's name before the slash. */
export const PROVIDERS: Record<ProviderName, Provider> = {
  openai: maker("openai-chat", "OPENAI_API_KEY"),
  "openai-responses": maker("openai-responses", "OPENAI_API_KEY"),
  anthropic: maker("anthropic-messages", "ANTHROPIC_API_KEY"),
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
    adapt: (upstream) => withMaxTokens(upstream, TINKER_OUTPUT_TOKENS),
  },
};

/** `openai` and `tinker` speak Chat Completions. `tinker` has a window of 65,536 tokens, and replies of 8,192. */
export type ProviderName = "openai" | "openai-responses" | "anthropic" | "tinker";
