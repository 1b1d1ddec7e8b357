import type { EventSourceMessage } from "eventsource-parser";
import { BridgeError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import type { Reply, Usage } from "../reply.ts";

/** All that the relay knows about the replies of one API. */
export interface Dialect {
  assemble(listener: StreamListener, outputLimit: number): Assembler;
  /**
   * Repairs a whole reply in place and says whether it had to. Throws if it is no reply of this API.
   * `outputLimit` is the request's, or 0 if it has none.
   */
  mend(native: JsonObject, outputLimit: number): boolean;
  read(native: JsonObject): Reply;
  /** The events that stream a mended reply, with each text cut up by `split`. */
  render(native: JsonObject, split: Split): string[];
}

export type Split = (text: string) => string[];

export interface StreamListener {
  generated(type: "text" | "reasoning" | "arguments", text: string): void;
  /** The host asked for usage and the client did not, so the client would not expect a chunk without choices. */
  readonly hidesUsage: boolean;
}

/** Follows one stream: repairs its events, builds the whole reply, and holds back the events that finish it. */
export interface Assembler {
  /** Returns the SSE text to relay now. */
  push(event: JsonObject, source: EventSourceMessage): string;
  /** Whether the API's last event has come. */
  readonly isDone: boolean;
  /** What the provider has reported so far. */
  readonly usage: Usage;
  /** The reply and the text that was held back. Throws `truncated` if the stream is not whole. */
  finish(sawDoneMarker: boolean): { native: JsonObject; tail: string };
}

/** An event as it came. */
export function relayed({ event, id, data }: EventSourceMessage, name: string | undefined = event): string {
  const lines = data.includes("\n") ? data.replaceAll("\n", "\ndata: ") : data;
  return `${id === undefined ? "" : `id: ${id}\n`}${name ? `event: ${name}\n` : ""}data: ${lines}\n\n`;
}

export function dataEvent(event: JsonObject): string {
  return `data: ${JSON.stringify(event)}\n\n`;
}

export function namedEvent(event: JsonObject): string {
  return `event: ${String(event.type)}\n${dataEvent(event)}`;
}

export function truncated(): BridgeError {
  return new BridgeError("truncated", "The provider's stream ended before the reply was complete; try again", {
    retryable: true,
  });
}

export function spliced(): BridgeError {
  return new BridgeError(
    "invalid_response",
    "The provider began a second reply in the middle of the first; try again",
    {
      retryable: true,
    },
  );
}

export function notAReply(apiName: string): BridgeError {
  return new BridgeError(
    "invalid_response",
    `The provider's answer is not a reply of the ${apiName} API; check that the base URL serves that API`,
  );
}
