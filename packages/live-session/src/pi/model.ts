import type { StreamFn } from "@earendil-works/pi-agent-core";
import type { Api, Message, Model } from "@earendil-works/pi-ai";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import { describeApi } from "@fairlead/llm-sse-bridge/providers";
import type { AgentSetup } from "../runner/adapter.ts";
import { fetchWithFields } from "../runner/short-cut.ts";
import { PI_APIS, toPiModel } from "./apis.ts";
import { type Body, type Convert, ConvertedHistory } from "./converted-history.ts";

/** The host decides how long a model may take; the clients' own ten minutes must not. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

export function piModel({ model }: AgentSetup, baseUrl: string): Model<Api> {
  return toPiModel(model, { baseUrl, provider: "link" });
}

/** A stream function that reaches the host with no port. It also takes the context of pi 0.80. */
export async function loadStreamFn(
  { model, endpoint }: AgentSetup,
  { mayChangeMessages }: { mayChangeMessages: boolean },
): Promise<StreamFn> {
  const stream = (await PI_APIS[model.api].load()).streamSimple as StreamFn;
  const overrides = {
    apiKey: endpoint.token,
    timeoutMs: NO_TIMEOUT_MS,
    maxRetries: 0,
    disableContinuation: true,
  };
  const field = describeApi(model.api).conversationField;
  const history = mayChangeMessages ? undefined : new ConvertedHistory(field);
  return (piModel, context, options) => {
    const conversation: Body = {};
    const shortCut = fetchWithFields(endpoint.fetch, conversation);
    const start = (messages: Message[], onPayload: (body: Body) => unknown): ReturnType<StreamFn> =>
      stream(piModel, normalizeContext({ messages }), {
        ...options,
        ...overrides,
        fetch: shortCut ?? endpoint.fetch,
        onPayload: (body) => onPayload(body as Body),
      });
    const convert: Convert = async (messages) => {
      let made: Body | undefined;
      const unsent = await start(messages, (body) => {
        made = body;
        throw new Error("This request is not to be sent");
      });
      const { errorMessage } = await unsent.result();
      if (!made) throw new Error(errorMessage);
      return made;
    };
    const { messages } = normalizeContext(context);
    const split = history?.split(messages, convert);
    return start(split?.recent ?? messages, async (made) => {
      const payload = (await split?.complete(made)) ?? made;
      const body = ((await options?.onPayload?.(payload, piModel)) ?? payload) as Body;
      if (!shortCut) return body;
      conversation[field] = body[field];
      return { ...body, [field]: [] };
    });
  };
}
