import { messageOf } from "@fairlead/internals";
import type { z } from "zod";
import { positive } from "../codec/limits.ts";
import { FrameError } from "../errors.ts";
import type { Transport } from "../transport/transport.ts";
import {
  cancelFrame,
  creditFrame,
  errorFrame,
  type Frame,
  isFrame,
  KEEPALIVE_TYPE,
  type MessageDefinition,
  parseFrame,
  type RequestDefinition,
} from "./definitions.ts";
import { type AnyHandler, type HandlerContext, IncomingRequests } from "./incoming.ts";
import { Liveness, type LivenessOptions } from "./liveness.ts";
import { OutgoingRequests, type ReplyStream, type RequestOptions } from "./outgoing.ts";
import type { Wire } from "./wire.ts";

/** What can change once a handshake has shown who the peer is. */
export interface PeerOptions extends LivenessOptions {
  /** False for a peer that is no `Channel`: it is then sent no cancel, credit or error frame. Default true. */
  controlFrames?: boolean;
}

export interface ChannelOptions extends PeerOptions {
  /** Gets the errors that leave the channel open: a frame that is undecodable or invalid, and a listener that threw. */
  onError?(error: FrameError): void;
  /** The peer's requests that may be in flight at once. Default 4096. */
  maxIncomingRequests?: number;
  /** How long `close` waits for a peer that does not read. Default 10 s. */
  drainTimeoutMs?: number;
  /** Default 1. */
  firstRequestId?: number;
}

/** Delivery starts on a later tick, so register listeners and handlers at once. Frames of other types are ignored. */
export function createChannel(transport: Transport, options: ChannelOptions = {}): Channel {
  return new Channel(transport, options);
}

export class Channel implements AsyncDisposable {
  readonly #transport: Transport;
  readonly #routes = new Map<string, (frame: Frame) => void>();
  readonly #outgoing: OutgoingRequests;
  readonly #incoming: IncomingRequests;
  readonly #liveness = new Liveness();
  readonly #life = new AbortController();
  readonly #closed = Promise.withResolvers<FrameError>();
  #options: ChannelOptions;
  #reason: FrameError | undefined;
  #drainTimer: NodeJS.Timeout | undefined;

  constructor(transport: Transport, options: ChannelOptions) {
    this.#transport = transport;
    this.#options = options;
    const wire: Wire = {
      send: (frame) => this.#send(frame),
      control: (frame) => {
        if (this.#options.controlFrames !== false) this.#post(frame);
      },
      report: (error) => options.onError?.(error),
    };
    this.#outgoing = new OutgoingRequests(wire, options.firstRequestId ?? 1);
    this.#incoming = new IncomingRequests(wire, positive("maxIncomingRequests", options.maxIncomingRequests ?? 4096));
    this.on(errorFrame, (frame) => this.#outgoing.receiveError(frame));
    this.on(creditFrame, ({ req_id, count }) => this.#incoming.grant(req_id, count));
    this.on(cancelFrame, ({ req_id }) =>
      this.#incoming.cancel(req_id, new FrameError("closed", "The peer cancelled the request")),
    );
    this.configure({});
    transport.start({
      onFrame: (frame) => this.#receive(frame),
      onError: wire.report,
      onActivity: () => this.#liveness.heard(),
      onClose: (cause) => {
        const message = cause ? `The connection broke: ${cause.message}` : "The peer closed the connection";
        this.#finish(new FrameError("closed", message, { cause }));
      },
    });
  }

  /** Aborted, with the reason, as soon as the channel begins to close. */
  get signal(): AbortSignal {
    return this.#life.signal;
  }

  /** Resolves, with the reason, when the connection has ended. Never rejects. */
  get closed(): Promise<FrameError> {
    return this.#closed.promise;
  }

  configure(options: PeerOptions): void {
    if (this.#reason) return;
    this.#options = { ...this.#options, ...options };
    this.#liveness.start(
      this.#options,
      () => this.#post({ type: KEEPALIVE_TYPE }),
      () => this.#destroy(new FrameError("peer_dead", `The peer was silent for ${this.#options.deadAfterMs} ms`)),
    );
  }

  /** Resolves when there is room for more; await it to be held back by a slow peer. */
  send<Schema extends z.ZodType>(message: MessageDefinition<Schema>, fields: z.input<Schema>): Promise<void> {
    return this.#send({ ...(fields as object), type: message.type });
  }

  /** `send` for callers that do not wait. If the frame cannot be sent the channel closes, so none is silently missing. */
  post<Schema extends z.ZodType>(message: MessageDefinition<Schema>, fields: z.input<Schema>): void {
    this.#post({ ...(fields as object), type: message.type });
  }

  /** One listener a type, called in the order of arrival. Returns the function that removes it. */
  on<Schema extends z.ZodType>(
    message: MessageDefinition<Schema>,
    listener: (fields: z.output<Schema>) => void,
  ): () => void {
    return this.#route(message.type, (frame) => listener(parseFrame(message, frame)));
  }

  /** Resolves with the reply whose `req_id` and type both match. */
  request<Params extends z.ZodType, Reply extends z.ZodType>(
    definition: RequestDefinition<Params, Reply>,
    params: z.input<Params>,
    options: RequestOptions = {},
  ): Promise<z.output<Reply>> {
    return this.#outgoing.open(definition, params as object, options, false).reply as Promise<z.output<Reply>>;
  }

  /** A request whose chunks are wanted. A slow reader holds back its own handler and nothing else. */
  stream<Params extends z.ZodType, Reply extends z.ZodType, Chunk extends z.ZodType>(
    definition: RequestDefinition<Params, Reply, Chunk>,
    params: z.input<Params>,
    options: RequestOptions = {},
  ): ReplyStream<z.output<Chunk>, z.output<Reply>> {
    return this.#outgoing.open(definition, params as object, options, true) as ReplyStream<
      z.output<Chunk>,
      z.output<Reply>
    >;
  }

  /** What the handler throws reaches the peer as `remote_error`, with its message and `code`. */
  handle<Params extends z.ZodType, Reply extends z.ZodType, Chunk extends z.ZodType>(
    definition: RequestDefinition<Params, Reply, Chunk>,
    handler: (
      params: z.output<Params>,
      context: HandlerContext<z.input<Chunk>>,
    ) => z.input<Reply> | Promise<z.input<Reply>>,
  ): () => void {
    return this.#route(definition.request.type, (frame) =>
      this.#incoming.serve(definition, handler as AnyHandler, frame),
    );
  }

  /** Rejects pending requests, aborts running handlers, writes out what was already sent, and ends the connection. */
  async close(): Promise<void> {
    if (!this.#reason) {
      const reason = this.#settle(new FrameError("closed", "The channel was closed"));
      this.#drainTimer = setTimeout(() => this.#destroy(reason), this.#options.drainTimeoutMs ?? 10_000);
      await this.#transport.close();
      this.#finish(reason);
    }
    await this.closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #route(type: string, route: (frame: Frame) => void): () => void {
    if (this.#routes.has(type)) throw new TypeError(`"${type}" frames already have a listener`);
    this.#routes.set(type, route);
    return () => {
      if (this.#routes.get(type) === route) this.#routes.delete(type);
    };
  }

  #receive(frame: unknown): void {
    if (this.#reason) return;
    this.#liveness.heard();
    try {
      if (!isFrame(frame)) throw new FrameError("invalid_frame", 'A frame must be an object with a string "type"');
      const route = this.#routes.get(frame.type);
      if (route) route(frame);
      else if (!this.#outgoing.receive(frame) && typeof frame.req_id === "number") {
        this.#incoming.refuse(frame.req_id, frame.type, "unhandled", `The peer does not handle "${frame.type}"`);
      }
    } catch (cause) {
      const error =
        cause instanceof FrameError
          ? cause
          : new FrameError("handler_failed", `A listener threw: ${messageOf(cause)}`, { cause });
      this.#options.onError?.(error);
    }
  }

  #send(frame: Frame): Promise<void> {
    return this.#reason ? Promise.reject(this.#reason) : this.#transport.send(frame);
  }

  #post(frame: Frame): void {
    if (this.#reason) return;
    this.#transport.send(frame).catch((cause: unknown) => {
      if (this.#reason) return;
      this.#destroy(cause instanceof FrameError ? cause : new FrameError("closed", messageOf(cause), { cause }));
    });
  }

  /** The one failure path: the first reason wins, and everything that waits gets it. */
  #settle(reason: FrameError): FrameError {
    if (this.#reason) return this.#reason;
    this.#reason = reason;
    this.#liveness.stop();
    this.#outgoing.failAll(reason);
    this.#incoming.cancelAll(reason);
    this.#life.abort(reason);
    return reason;
  }

  #finish(reason: FrameError): void {
    clearTimeout(this.#drainTimer);
    this.#closed.resolve(this.#settle(reason));
  }

  #destroy(reason: FrameError): void {
    this.#finish(reason);
    this.#transport.destroy();
  }
}
