import { MAX_TIMER_MS } from "@fairlead/internals";
import type { z } from "zod";
import { FrameError } from "../errors.ts";
import {
  cancelFrame,
  creditFrame,
  DEFAULT_WINDOW,
  type errorFrame,
  type Frame,
  parseFrame,
  type RequestDefinition,
} from "./definitions.ts";
import type { Wire } from "./wire.ts";

export interface RequestOptions {
  /** Aborting rejects with the signal's reason, and aborts the peer's handler. */
  signal?: AbortSignal;
  /** For the whole request, chunks included. Default: none. */
  timeoutMs?: number;
}

/** Iterate once for the chunks; a failure is thrown after those that came before it. Leaving early cancels the request. */
export interface ReplyStream<Chunk, Reply> extends AsyncIterable<Chunk> {
  readonly reply: Promise<Reply>;
}

/** The requests that this end has made and that are not settled yet. */
export class OutgoingRequests {
  readonly #wire: Wire;
  readonly #calls = new Map<number, Call>();
  readonly #answerTypes = new Set<string>();
  #nextId: number;

  constructor(wire: Wire, firstId: number) {
    this.#wire = wire;
    this.#nextId = firstId;
  }

  open(
    definition: RequestDefinition,
    params: object,
    options: RequestOptions,
    keepsChunks: boolean,
  ): ReplyStream<unknown, unknown> {
    const { signal, timeoutMs } = options;
    const { type } = definition.request;
    const id = signal?.aborted ? 0 : this.#nextId++;
    const onAbort = (): void => call.cancel(signal?.reason);
    const onTimeout = (): void =>
      call.cancel(new FrameError("timeout", `No reply to "${type}" within ${timeoutMs} ms`));
    const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, Math.min(timeoutMs, MAX_TIMER_MS));
    const call = new Call({ id, definition, keepsChunks, wire: this.#wire }, () => {
      this.#calls.delete(id);
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
    });
    if (signal?.aborted) {
      call.fail(signal.reason);
      return call;
    }
    signal?.addEventListener("abort", onAbort);
    this.#answerTypes.add(definition.reply.type);
    if (definition.chunk) this.#answerTypes.add(definition.chunk.type);
    this.#calls.set(id, call);
    this.#wire.send({ ...params, type, req_id: id }).catch((error: unknown) => call.fail(error));
    return call;
  }

  /** True if the frame is of a kind that answers requests. One that is late, or of the wrong kind for its id, is dropped. */
  receive(frame: Frame): boolean {
    if (typeof frame.req_id === "number") this.#calls.get(frame.req_id)?.receive(frame);
    return this.#answerTypes.has(frame.type);
  }

  receiveError({ req_id, request_type, message, code }: z.output<typeof errorFrame.schema>): void {
    const call = this.#calls.get(req_id);
    if (call?.type === request_type) call.fail(new FrameError("remote_error", message, { remoteCode: code }));
  }

  failAll(error: FrameError): void {
    for (const call of this.#calls.values()) call.fail(error);
  }
}

interface CallSetup {
  id: number;
  definition: RequestDefinition;
  keepsChunks: boolean;
  wire: Wire;
}

class Call implements ReplyStream<unknown, unknown> {
  readonly #setup: CallSetup;
  readonly #onSettled: () => void;
  readonly #outcome = Promise.withResolvers<unknown>();
  readonly #window: number;
  #chunks: unknown[] = [];
  #takenSinceCredit = 0;
  #isSettled = false;
  #wake: (() => void) | undefined;

  constructor(setup: CallSetup, onSettled: () => void) {
    this.#setup = setup;
    this.#onSettled = onSettled;
    this.#window = setup.definition.window ?? DEFAULT_WINDOW;
    // A reader of chunks learns of a failure from the iteration, and need not look at `reply`.
    if (setup.keepsChunks) this.reply.catch(() => {});
  }

  get type(): string {
    return this.#setup.definition.request.type;
  }

  get reply(): Promise<unknown> {
    return this.#outcome.promise;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<unknown, void> {
    try {
      while (this.#chunks.length > 0 || !this.#isSettled) {
        if (this.#chunks.length === 0) {
          await new Promise<void>((resolve) => (this.#wake = resolve));
          continue;
        }
        const chunk = this.#chunks.shift();
        this.#credit();
        yield chunk;
      }
      await this.reply;
    } finally {
      if (!this.#isSettled) this.cancel(new FrameError("closed", `The reader of "${this.type}" left before its end`));
    }
  }

  receive({ req_id: _id, ...frame }: Frame): void {
    const { definition, keepsChunks } = this.#setup;
    try {
      if (frame.type === definition.reply.type) {
        this.#outcome.resolve(parseFrame(definition.reply, frame));
        this.#settle();
      } else if (frame.type === definition.chunk?.type) {
        if (!keepsChunks) return this.#credit();
        if (this.#chunks.length >= this.#window) {
          throw new FrameError(
            "queue_full",
            `The peer sent more "${frame.type}" frames than its window of ${this.#window}`,
          );
        }
        this.#chunks.push(parseFrame(definition.chunk, frame));
        this.#wake?.();
      }
    } catch (error) {
      this.#abandon(error);
    }
  }

  /** Gives up the request, and drops the chunks that have not been read. */
  cancel(reason: unknown): void {
    this.#chunks = [];
    this.#abandon(reason);
  }

  fail(error: unknown): void {
    if (this.#isSettled) return;
    this.#outcome.reject(error);
    this.#settle();
  }

  #abandon(reason: unknown): void {
    if (!this.#isSettled) this.#setup.wire.control({ type: cancelFrame.type, req_id: this.#setup.id });
    this.fail(reason);
  }

  #credit(): void {
    if (this.#isSettled || ++this.#takenSinceCredit < this.#window / 2) return;
    this.#setup.wire.control({ type: creditFrame.type, req_id: this.#setup.id, count: this.#takenSinceCredit });
    this.#takenSinceCredit = 0;
  }

  #settle(): void {
    this.#isSettled = true;
    this.#onSettled();
    this.#wake?.();
  }
}
