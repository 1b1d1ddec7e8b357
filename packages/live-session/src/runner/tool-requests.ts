import type { Channel } from "@fairlead/frame-codec";
import { messageOf } from "@fairlead/internals";
import type { ToolResult } from "@fairlead/tool-stream";
import * as frames from "../protocol/frames.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import { CANCELLED_RESULT } from "../protocol/model.ts";
import type { AgentSetup, OwnResult } from "./adapter.ts";
import { reachOf } from "./own-call.ts";

export type Execute = Parameters<AgentSetup["runTool"]>[1];

/** The host refuses more than twice as many requests at once. */
const MAX_IN_FLIGHT = 128;

/** The agent's tool calls on their way to the host, in the order in which it made them. */
export class ToolRequests {
  readonly #channel: Channel;
  readonly #inFlight = new Set<number>();
  readonly #waiting: (() => void)[] = [];
  /** The agent's own calls that the host has yet to start, by `ref`. */
  readonly #announced = new Map<number, { execute: Execute; signal: AbortSignal }>();
  #room = MAX_IN_FLIGHT;
  #lastRef = 0;

  constructor(channel: Channel) {
    this.#channel = channel;
    channel.handle(frames.ownCall, async ({ ref, call_id: callId, idempotency_key: idempotencyKey }) => {
      const { content, isError, parts, value, outcome } = await this.#run(ref, { callId, idempotencyKey });
      return { content, is_error: isError, parts, value, outcome };
    });
  }

  /** The `ref` of each request that has no answer yet. */
  get awaiting(): number[] {
    return [...this.#inFlight];
  }

  /** Never rejects. An abort ends the requests in flight, and then the queued ones. */
  async send(
    request: frames.ToolRequest,
    { signal, hasRef, execute }: { signal: AbortSignal; hasRef: boolean; execute?: Execute | undefined },
  ): Promise<ToolResult> {
    if (this.#room-- <= 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const ref = ++this.#lastRef;
    this.#inFlight.add(ref);
    if (execute) this.#announced.set(ref, { execute, signal });
    try {
      const frame = hasRef ? { ...request, ref } : request;
      const { content, is_error, parts, value } = await this.#channel.request(frames.toolCall, frame, { signal });
      return { content, isError: is_error ?? false, parts, ...(value !== undefined && { value }) };
    } catch (error) {
      return { content: signal.aborted ? CANCELLED_RESULT : messageOf(error), isError: true };
    } finally {
      this.#inFlight.delete(ref);
      this.#announced.delete(ref);
      this.#room++;
      this.#waiting.shift()?.();
    }
  }

  async #run(ref: number, ids: { callId: string; idempotencyKey: string }): Promise<OwnResult> {
    const { execute, signal } = this.#announced.get(ref) ?? {};
    this.#announced.delete(ref);
    if (!execute || !signal || signal.aborted) return { content: CANCELLED_RESULT, isError: true, outcome: "not_run" };
    try {
      const result = await execute({ ...ids, signal, ...reachOf(this.#channel, ref, signal) });
      const fault = result.value === undefined ? undefined : jsonFault(result.value);
      return fault ? { content: `The tool ran, but returned ${fault}, which is not JSON`, isError: true } : result;
    } catch (error) {
      return { content: messageOf(error), isError: true };
    }
  }
}
