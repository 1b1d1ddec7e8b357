import type { Channel } from "@fairlead/frame-codec";
import { messageOf } from "@fairlead/internals";
import type { ToolResult } from "@fairlead/tool-stream";
import * as frames from "../protocol/frames.ts";
import { CANCELLED_RESULT } from "../protocol/model.ts";

/** The host refuses more than twice as many requests at once. */
const MAX_IN_FLIGHT = 128;

/** The agent's tool calls on their way to the host, in the order in which it made them. */
export class ToolRequests {
  readonly #channel: Channel;
  readonly #inFlight = new Set<number>();
  readonly #waiting: (() => void)[] = [];
  #room = MAX_IN_FLIGHT;
  #lastRef = 0;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** The `ref` of each request that has no answer yet. */
  get awaiting(): number[] {
    return [...this.#inFlight];
  }

  /** Never rejects. An abort ends the requests in flight, and then the queued ones. */
  async send(
    request: frames.ToolRequest,
    { signal, hasRef }: { signal: AbortSignal; hasRef: boolean },
  ): Promise<ToolResult> {
    if (this.#room-- <= 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const ref = ++this.#lastRef;
    this.#inFlight.add(ref);
    try {
      const frame = hasRef ? { ...request, ref } : request;
      const { content, is_error, parts } = await this.#channel.request(frames.toolCall, frame, { signal });
      return { content, isError: is_error ?? false, parts };
    } catch (error) {
      return { content: signal.aborted ? CANCELLED_RESULT : messageOf(error), isError: true };
    } finally {
      this.#inFlight.delete(ref);
      this.#room++;
      this.#waiting.shift()?.();
    }
  }
}
