import type { Channel } from "@fairlead/frame-codec";
import { requestHeaders } from "../apis/http-shape.ts";
import { BridgeError, checkLimit, storeError, toBridgeError } from "../errors.ts";
import { checkedCall, WholeBody } from "../relay/check.ts";
import { tokenCount } from "../relay/token-count.ts";
import { DEFAULT_MAX_BODY_BYTES } from "../request-checks.ts";
import type { Upstream } from "../upstream.ts";
import { DeltaReceiver } from "./delta-receiver.ts";
import { type EndFrame, modelCall } from "./frames.ts";

export interface ServeUpstreamOptions {
  /**
   * Of one rebuilt request. Default 32 MiB. The calls in flight may hold eight times this together, and the earlier
   * requests that are kept twice this.
   */
  maxBodyBytes?: number | undefined;
}

const BODIES_IN_FLIGHT = 8;

/** The host's half: answers the calls of `channelUpstream`. Returns the function that stops taking new ones. */
export function serveUpstream(channel: Channel, upstream: Upstream, options: ServeUpstreamOptions = {}): () => void {
  const { maxBodyBytes = DEFAULT_MAX_BODY_BYTES } = options;
  checkLimit("maxBodyBytes", maxBodyBytes);
  const receiver = new DeltaReceiver(maxBodyBytes);
  let bytesInFlight = 0;

  return channel.handle(modelCall(), async (frame, { signal, push }): Promise<EndFrame> => {
    let bytes = 0;
    try {
      // Before any await: the next frame may build on this one.
      const rebuilt = receiver.decode(frame);
      if (!rebuilt) return { unknown_base: true };
      bytes = rebuilt.bytes;
      bytesInFlight += bytes;
      // A few bytes of delta can stand for a large request, so frame limits alone do not bound memory.
      if (bytesInFlight > BODIES_IN_FLIGHT * maxBodyBytes) {
        const message = "Too many large model calls are in flight; wait for one to end";
        throw new BridgeError("rate_limited", message, { retryable: true });
      }
      const { purpose } = frame;
      const request = { body: rebuilt.body, headers: requestHeaders(frame.headers), ...(purpose && { purpose }) };
      if (frame.count_tokens) {
        const { body: text, ...head } = await tokenCount(upstream, request, signal);
        return { head, text };
      }
      const { status, headers, body } = await checkedCall(upstream, request, signal);
      const head = { status, headers };
      if (body instanceof WholeBody) return { head, text: body.text };
      await push({ head });
      for await (const text of body) await push({ text });
      return {};
    } catch (thrown) {
      return { error: storeError(toBridgeError(thrown)) };
    } finally {
      bytesInFlight -= bytes;
    }
  });
}
