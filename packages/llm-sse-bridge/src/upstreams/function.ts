import { abortable } from "@fairlead/internals";
import { checkApi, JSON_TYPE } from "../apis/http-shape.ts";
import { writeExactly } from "../json.ts";
import type { Api, ModelRequest, Upstream } from "../upstream.ts";
import { type HostedTools, refuseHostedTools } from "./hosted-tools.ts";

export interface FunctionUpstreamOptions {
  api: Api;
  /**
   * Returns the API's whole reply, even if the request says `stream`: a client that asked for a stream gets one.
   * Throw a `BridgeError` to choose the status and say whether to retry.
   */
  complete(request: ModelRequest, context: { signal: AbortSignal }): object | Promise<object>;
  /** Default: none. */
  hostedTools?: HostedTools | undefined;
}

/** An upstream for a host that makes the call itself and does not stream. */
export function functionUpstream({ api, complete, hostedTools }: FunctionUpstreamOptions): Upstream {
  checkApi(api);
  return {
    api,
    async call(request, { signal = new AbortController().signal } = {}) {
      signal.throwIfAborted();
      refuseHostedTools(api, request.body, hostedTools);
      const reply = await abortable((async () => complete(request, { signal }))(), signal);
      return { status: 200, headers: { "content-type": JSON_TYPE }, body: [writeExactly(reply ?? {})] };
    },
  };
}
