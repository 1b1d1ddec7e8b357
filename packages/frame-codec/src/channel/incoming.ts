import { messageOf } from "@fairlead/internals";
import { FrameError } from "../errors.ts";
import { DEFAULT_WINDOW, errorFrame, type Frame, parseFrame, type RequestDefinition } from "./definitions.ts";
import type { Wire } from "./wire.ts";

export interface HandlerContext<Chunk> {
  /** Aborted when the peer cancels the request or the channel closes. */
  signal: AbortSignal;
  /** Sends a chunk, once the reader has room for it. Await each one. Rejects when `signal` aborts. */
  push(chunk: Chunk): Promise<void>;
}

export type AnyHandler = (params: unknown, context: HandlerContext<object>) => object | Promise<object>;

interface Served {
  controller: AbortController;
  credit: number;
  wake?: () => void;
}

/** The peer's requests that this end is working on. */
export class IncomingRequests {
  readonly #wire: Wire;
  readonly #maxInFlight: number;
  readonly #served = new Map<number, Served>();

  constructor(wire: Wire, maxInFlight: number) {
    this.#wire = wire;
    this.#maxInFlight = maxInFlight;
  }

  /** Throws for a frame that cannot even be answered. */
  serve(definition: RequestDefinition, handler: AnyHandler, { req_id: id, ...frame }: Frame): void {
    if (typeof id !== "number" || !Number.isSafeInteger(id) || this.#served.has(id)) {
      throw new FrameError("invalid_frame", `A "${frame.type}" frame needs an integer req_id that is not in use`);
    }
    if (this.#served.size >= this.#maxInFlight) {
      return this.refuse(
        id,
        frame.type,
        "queue_full",
        `Over ${this.#maxInFlight} requests are in flight (maxIncomingRequests)`,
      );
    }
    const served: Served = { controller: new AbortController(), credit: definition.window ?? DEFAULT_WINDOW };
    this.#served.set(id, served);
    this.#answer(id, served, definition, handler, frame).catch((error: unknown) => {
      if (served.controller.signal.aborted) return;
      if (error instanceof FrameError && error.code === "invalid_frame") this.#wire.report(error);
      const code = error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
      this.refuse(id, frame.type, code, messageOf(error));
    });
  }

  refuse(id: number, requestType: string, code: string | undefined, message: string): void {
    this.#wire.control({ type: errorFrame.type, req_id: id, request_type: requestType, code, message });
  }

  grant(id: number, count: number): void {
    const served = this.#served.get(id);
    if (!served) return;
    served.credit += count;
    served.wake?.();
  }

  cancel(id: number, reason: FrameError): void {
    const served = this.#served.get(id);
    served?.controller.abort(reason);
    served?.wake?.();
  }

  cancelAll(reason: FrameError): void {
    for (const id of this.#served.keys()) this.cancel(id, reason);
  }

  async #answer(
    id: number,
    served: Served,
    definition: RequestDefinition,
    handler: AnyHandler,
    frame: Frame,
  ): Promise<void> {
    const { signal } = served.controller;
    let isPushing = false;
    const push = async (chunk: object): Promise<void> => {
      if (!definition.chunk) throw new TypeError(`"${frame.type}" defines no chunk`);
      if (isPushing) throw new TypeError("push() was called while an earlier one waits for room; await each one");
      isPushing = true;
      while (served.credit === 0 && !signal.aborted) await new Promise<void>((resolve) => (served.wake = resolve));
      isPushing = false;
      signal.throwIfAborted();
      served.credit--;
      await this.#wire.send({ ...chunk, type: definition.chunk.type, req_id: id });
    };
    try {
      const reply = await handler(parseFrame(definition.request, frame), { signal, push });
      if (isPushing) throw new TypeError(`The handler of "${frame.type}" returned before its last push() was done`);
      if (!signal.aborted) await this.#wire.send({ ...reply, type: definition.reply.type, req_id: id });
    } finally {
      this.#served.delete(id);
    }
  }
}
