import { type Channel, FrameError } from "@fairlead/frame-codec";
import { messageOf } from "@fairlead/internals";
import { checkApi } from "../apis/http-shape.ts";
import { BridgeError, restoreError } from "../errors.ts";
import { RelayedBody } from "../relay/relayed-body.ts";
import type { Api, ModelRequest, ModelResponse, Upstream } from "../upstream.ts";
import { DeltaSender } from "./delta-sender.ts";
import { type CallFrame, type ChunkFrame, modelCall } from "./frames.ts";

/**
 * The sandbox's half: an upstream whose calls are made by `serveUpstream` at the other end of the channel. Its frames
 * are `model_call`, `model_chunk` and `model_end`, and aborts and backpressure reach the provider's socket. A request
 * is sent as its difference from an earlier one, for up to 16 conversations at once.
 */
export function channelUpstream(channel: Channel, { api }: { api: Api }): Upstream {
  checkApi(api);
  const sender = new DeltaSender(api);

  async function* exchange(
    request: ModelRequest,
    signal: AbortSignal | undefined,
    fields: Partial<CallFrame>,
  ): AsyncGenerator<ChunkFrame, void> {
    try {
      for (const whole of [false, true]) {
        signal?.throwIfAborted();
        const { body, headers, purpose } = request;
        const frame = { ...sender.encode(body, { whole }), headers, purpose, ...fields };
        const stream = channel.stream(modelCall(), frame, { signal });
        yield* stream;
        const end = await stream.reply;
        if (end.error) throw restoreError(end.error);
        if (end.unknown_base) continue;
        yield end;
        return;
      }
    } catch (cause) {
      signal?.throwIfAborted();
      throw channelFailure(cause);
    }
  }

  const callWith =
    (fields: Partial<CallFrame>): Upstream["call"] =>
    async (request, { signal } = {}): Promise<ModelResponse> => {
      const frames = exchange(request, signal, fields);
      const first = (await frames.next()).value;
      if (!first?.head) {
        await frames.return();
        throw new BridgeError("invalid_response", "The host answered a model call without a status");
      }
      return { ...first.head, body: new RelayedBody(texts(first, frames)) };
    };

  return { api, call: callWith({}), countTokens: callWith({ count_tokens: true }) };
}

async function* texts(first: ChunkFrame, frames: AsyncGenerator<ChunkFrame, void>): AsyncGenerator<string, void> {
  try {
    if (first.text) yield first.text;
    for await (const { text } of frames) if (text) yield text;
  } finally {
    await frames.return();
  }
}

function channelFailure(cause: unknown): BridgeError {
  if (cause instanceof BridgeError) return cause;
  const code = cause instanceof FrameError ? cause.code : undefined;
  const message = `The model call did not get through to the host: ${messageOf(cause)}`;
  if (code === "frame_too_large") return new BridgeError("request_too_large", message, { cause });
  const isLost = code === "closed" || code === "peer_dead";
  return new BridgeError(isLost ? "connection_lost" : "host_failed", message, { cause, retryable: isLost });
}
