import {
  ProtocolErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { copyingBody } from "../exact-copy.ts";
import type { McpServerConfig } from "./config.ts";
import { outboundFetch } from "./outbound-fetch.ts";

const [LF, CR] = [10, 13];

interface Watch {
  maxMessageBytes: number;
  /** The connection is of no more use. */
  onBroken(error: unknown): void;
}

export function httpTransport(config: Extract<McpServerConfig, { url: string }>, watch: Watch): Transport {
  const options = { requestInit: { headers: config.headers }, fetch: watchedFetch(watch, config.type === "sse") };
  const url = new URL(config.url);
  return config.type === "sse" ? new SSEClientTransport(url, options) : new AnsweringTransport(url, options);
}

/** The SDK leaves a call waiting for its timeout when its stream ends with no result and cannot be resumed. */
class AnsweringTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!("id" in message && "method" in message) || !message.method.startsWith("tools/")) {
      return super.send(message, options);
    }
    const error = {
      code: ProtocolErrorCode.InternalError,
      message: "it ended its reply with no result, and may have run",
    };
    // The client ignores a second answer to a request.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { onRequestStreamEnd, ...options });
  }
}

/** The SDK limits no reply, and leaves a call waiting when the server dies in mid-reply, so both are noticed here. */
function watchedFetch({ maxMessageBytes, onBroken }: Watch, repliesComeByGet: boolean): typeof fetch {
  const send = outboundFetch();
  return async (url, init) => {
    const report = (error: unknown): void => {
      if (!init?.signal?.aborted) onBroken(error);
    };
    const response = await send(url, init).catch((error: unknown) => {
      report(error);
      throw error;
    });
    const isPost = init?.method === "POST";
    const isReply = isPost || repliesComeByGet;
    const hasSession = new Headers(init?.headers).has("mcp-session-id");
    if (isReply && hasSession && [400, 404].includes(response.status)) {
      report(new Error("it no longer knows this session"));
    }
    if (!response.body) return response;
    const isAwaited = isReply && response.ok;
    const isEvents = response.ok && /^\s*text\/event-stream/i.test(response.headers.get("content-type") ?? "");
    const fits = messageLimit(maxMessageBytes, isEvents);
    const reader = response.body.getReader() as ReadableStreamDefaultReader<Uint8Array>;
    const body = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const { done, value } = await reader.read().catch((error: unknown) => {
          if (isAwaited) report(error);
          throw error;
        });
        if (done && isAwaited && !isPost) report(new Error("it ended its event stream"));
        if (done) return controller.close();
        if (fits(value)) return controller.enqueue(value);
        const error = new Error(`it sent a message of more than ${maxMessageBytes} bytes`);
        report(error);
        controller.error(error);
        await reader.cancel(error);
      },
      cancel: (reason) => reader.cancel(reason),
    });
    return new Response(body.pipeThrough(copyingBody(isEvents ? "events" : "whole", maxMessageBytes)), response);
  };
}

/** Takes a body's chunks, and says whether each message so far fits. In an event stream a blank line ends a message. */
function messageLimit(maxBytes: number, isEvents: boolean): (chunk: Uint8Array) => boolean {
  let size = 0;
  if (!isEvents) return (chunk) => (size += chunk.length) <= maxBytes;
  let previous: number | undefined;
  return (chunk) => {
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      const endsBlankLine = byte === CR ? previous === LF || previous === CR : byte === LF && previous === LF;
      previous = byte;
      if (endsBlankLine) size = 0;
      else if (++size > maxBytes) return false;
    }
    return true;
  };
}
