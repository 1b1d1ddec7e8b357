import type { StreamFn } from "@earendil-works/pi-agent-core";
import type { Api, Model } from "@earendil-works/pi-ai";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import { describeApi } from "@fairlead/llm-sse-bridge/providers";
import type { AgentSetup } from "../runner/adapter.ts";
import { fetchWithFields } from "../runner/short-cut.ts";
import { PI_APIS, toPiModel } from "./apis.ts";

/** The host decides how long a model may take; the clients' own ten minutes must not. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export function piModel({ model }: AgentSetup, baseUrl: string): Model<Api> {
  return toPiModel(model, { baseUrl, provider: "link" });
}

/** A stream function that reaches the host with no port. It also takes the context of pi 0.80. */
export async function loadStreamFn({ model, endpoint }: AgentSetup): Promise<StreamFn> {
  const stream = (await PI_APIS[model.api].load()).streamSimple as StreamFn;
  const overrides = {
    apiKey: endpoint.token,
    timeoutMs: NO_TIMEOUT_MS,
    maxRetries: 0,
    disableContinuation: true,
  };
  const field = describeApi(model.api).conversationField;
  return (piModel, context, options) => {
    const conversation: Record<string, unknown> = {};
    const fetch = fetchWithFields(endpoint.fetch, conversation);
    return stream(piModel, normalizeContext(context), {
      ...options,
      ...overrides,
      fetch: fetch ?? endpoint.fetch,
      async onPayload(payload, model) {
        const body = ((await options?.onPayload?.(payload, model)) ?? payload) as Record<string, unknown>;
        if (!fetch) return body;
        conversation[field] = body[field];
        return { ...body, [field]: [] };
      },
    });
  };
}
