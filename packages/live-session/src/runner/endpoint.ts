import type { Channel } from "@fairlead/frame-codec";
import { messageOf } from "@fairlead/internals";
import {
  type Api,
  type Bridge,
  BridgeError,
  bridgeFetch,
  channelUpstream,
  functionUpstream,
  type ModelRequest,
  observe,
  type Reply,
  startBridge,
  type Upstream,
} from "@fairlead/llm-sse-bridge";
import { COMMON_API, describeApi } from "@fairlead/llm-sse-bridge/providers";
import * as frames from "../protocol/frames.ts";
import type { ModelEndpoint } from "./adapter.ts";
import { offerShortCut } from "./short-cut.ts";

export interface EndpointOptions {
  channel: Channel;
  api: Api;
  /** Whether the host accepted the `stream` feature. */
  isStreamed: boolean;
  /** Throws to refuse a call; otherwise gives the signal that ends it. */
  admit(purpose: ModelRequest["purpose"]): AbortSignal;
  /** Without `stream` the host is not told which call is which, so the runner must hold broken ones back itself. */
  onReply(reply: Reply): void;
}

/** The agent's way to the model: through the runner's gate, then over the channel. */
export function createEndpoint(options: EndpointOptions): ModelEndpoint & { close(): Promise<void> } {
  const { channel, api } = options;
  const host = options.isStreamed
    ? channelUpstream(channel, { api })
    : observe(wholeCalls(channel), { onReply: (reply) => options.onReply(reply) });
  const upstream: Upstream = {
    api,
    async call(request, { signal } = {}) {
      signal?.throwIfAborted();
      const runSignal = options.admit(request.purpose);
      return host.call(request, { signal: signal ? AbortSignal.any([signal, runSignal]) : runSignal });
    },
    countTokens: host.countTokens?.bind(host),
  };
  const fetch = bridgeFetch({ upstream });
  offerShortCut(fetch, upstream);
  let bridge: Promise<Bridge> | undefined;
  return {
    upstream,
    baseUrl: `http://fairlead.invalid${describeApi(api).basePath}`,
    token: "no-key-needed",
    fetch,
    listen: () => (bridge ??= startBridge({ upstream })),
    close: async () => (await bridge)?.close(),
  };
}

/** For hosts that answer each call with one whole completion. */
function wholeCalls(channel: Channel): Upstream {
  return functionUpstream({
    api: COMMON_API,
    async complete({ body }, { signal }) {
      const { completion, error } = await channel
        .request(frames.wholeModelCall, { openai_body: body }, { signal })
        .catch((cause: unknown) => {
          throw new BridgeError("invalid_response", messageOf(cause), { cause });
        });
      if (typeof error === "string")
        throw new BridgeError("provider_error", error || "The host's model call failed, with no message");
      if (!completion)
        throw new BridgeError("invalid_response", "The host answered with neither a completion nor an error");
      return completion;
    },
  });
}
