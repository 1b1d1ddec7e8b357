import type { StreamFn } from "@earendil-works/pi-agent-core";
import type { Api, Message, Model } from "@earendil-works/pi-ai";
import { estimateContextTokens } from "@earendil-works/pi-ai/utils/estimate";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import { PI_APIS, toPiModel } from "@fairlead/internals/pi";
import type { AgentSetup } from "../runner/adapter.ts";

/** The host decides how long a model may take; the clients' own ten minutes must not. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const OUTPUT_FIELDS = ["max_completion_tokens", "max_tokens", "max_output_tokens"];
const SMALLEST_OUTPUT_TOKENS = 256;

export function piModel({ model }: AgentSetup, baseUrl: string): Model<Api> {
  return toPiModel(model, { baseUrl, provider: "link" });
}

/** A stream function that reaches the host with no port. It also takes the context of pi 0.80. */
export async function loadStreamFn({ model, endpoint }: AgentSetup): Promise<StreamFn> {
  const stream = (await PI_APIS[model.api].load()).streamSimple as StreamFn;
  const overrides = {
    apiKey: endpoint.token,
    fetch: endpoint.fetch,
    timeoutMs: NO_TIMEOUT_MS,
    maxRetries: 0,
    disableContinuation: true,
  };
  return (piModel, context, options) => stream(piModel, normalizeContext(context), { ...options, ...overrides });
}

/**
 * pi keeps 4096 tokens of the window in reserve, which leaves a small model an output budget of 1.
 * This raises the budget in a request to what really fits.
 */
export function restoreOutputBudget(payload: unknown, model: AgentSetup["model"], messages: readonly Message[]): void {
  const body = payload as Record<string, unknown>;
  const field = OUTPUT_FIELDS.find((name) => typeof body[name] === "number");
  if (!field || Number(body[field]) >= Math.min(model.maxOutputTokens, 4096)) return;
  const room = Math.floor(model.contextWindow * 0.95 - estimateContextTokens(messages).tokens * 1.15);
  body[field] = Math.max(
    Number(body[field]),
    Math.min(model.maxOutputTokens, 4096, Math.max(room, SMALLEST_OUTPUT_TOKENS)),
  );
}
