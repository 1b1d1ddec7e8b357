// The two ways to a provider: the bridge's own, and the user's SDK client.
import { MAX_TIMER_MS, messageOf } from "@fairlead/internals";
import { type Api, BridgeError, type HttpUpstreamOptions, httpUpstream, type Upstream } from "@fairlead/llm-sse-bridge";
import { z } from "zod";
import { DecisionError, statusError } from "../errors.ts";

export const DEFAULT_MAX_REPLY_BYTES: number = 16 * 2 ** 20;

/** A method of an SDK client that makes one call. */
export type ClientCall = (
  body: never,
  options: { signal: AbortSignal | undefined; maxRetries: number; timeout: number },
) => { asResponse(): Promise<Response> };

/** With these, no connection was made. */
const NEVER_CONNECTED =
  /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_SSL_WRONG_VERSION_NUMBER)$|^ERR_PROXY|CERT|UNABLE_TO_VERIFY/;
const withStatus = z.object({
  status: z.int(),
  headers: z.custom<Headers>().optional(),
  error: z.unknown().optional(),
});

/** The deadline is the pool's, and the user may ask for hosted tools in `params`. */
export function directUpstream(options: HttpUpstreamOptions): Upstream {
  let upstream: Upstream | undefined;
  return {
    api: options.api,
    async call(request, callOptions) {
      upstream ??= httpUpstream({ ...options, hostedTools: "all", idleTimeoutMs: MAX_TIMER_MS });
      return upstream.call(request, callOptions);
    },
  };
}

/** The deadline and the retries are the pool's, so the client's are turned off. */
export function clientUpstream(api: Api, create: ClientCall): Upstream {
  return {
    api,
    async call({ body }, { signal } = {}) {
      try {
        const response = await create(body as never, { signal, maxRetries: 0, timeout: MAX_TIMER_MS }).asResponse();
        return {
          status: response.status,
          headers: Object.fromEntries(response.headers),
          body: [await response.text()],
        };
      } catch (thrown) {
        const answered = withStatus.safeParse(thrown).data;
        if (!answered) throw thrown;
        const { status, headers = [], error = { message: messageOf(thrown) } } = answered;
        return { status, headers: Object.fromEntries(headers), body: [JSON.stringify(error)] };
      }
    },
  };
}

/** Why either upstream gave no answer. */
export function unanswered(cause: unknown): DecisionError {
  const bridged = cause instanceof BridgeError ? cause : undefined;
  if (bridged?.code === "invalid_option")
    return new DecisionError("invalid_option", bridged.message, { dispatch: "not_dispatched" });
  if (bridged?.code === "invalid_response")
    return new DecisionError("native_failed", bridged.message, { settled: false });
  if (bridged?.code === "redirected") return statusError(withStatus.parse(bridged.cause).status, bridged.message);
  let root = cause;
  for (let depth = 0; !bridged && depth < 8 && root instanceof Error && root.cause; depth++) root = root.cause;
  const code = z.object({ code: z.string() }).safeParse(root).data?.code ?? "";
  const details =
    code === "unreachable" || NEVER_CONNECTED.test(code)
      ? ({ dispatch: "not_dispatched" } as const)
      : { settled: false };
  const message = `The request to the provider failed: ${messageOf(root) || code}`;
  return new DecisionError("transport", message, { cause, retryable: true, ...details });
}
