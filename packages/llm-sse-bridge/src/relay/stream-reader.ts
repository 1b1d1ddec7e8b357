import { createParser, type EventSourceMessage, type EventSourceParser } from "eventsource-parser";
import { type Assembler, type StreamListener } from "../apis/dialect.ts";
import { DIALECTS, renderStream } from "../apis/dialects.ts";
import { errorEvent } from "../apis/http-shape.ts";
import { reportedFailure } from "../apis/provider-errors.ts";
import { BridgeError, oneLine } from "../errors.ts";
import { asObject, type JsonObject, parseObject } from "../json.ts";
import { readCost } from "../providers/usage.ts";
import type { Usage } from "../reply.ts";
import type { Api } from "../upstream.ts";
import { MAX_REPLY_CHARS, MAX_STREAM_CHARS, replyTooLarge } from "./body-text.ts";

/** SSE text in, repaired SSE text and the whole reply out. It does no I/O. */
export class StreamReader {
  readonly #api: Api;
  readonly #assembler: Assembler;
  readonly #parser: EventSourceParser;
  #output = "";
  /** Set this to keep the events from the first tool call on until the reply is whole. */
  holdsCalls = false;
  #held = "";
  #hasCall = false;
  #chars = 0;
  #cost: number | undefined;
  /** What came before the first event, in case it is JSON under the wrong content type. */
  #opening: string | undefined = "";
  #sawDoneMarker = false;
  #isAtEnd = false;
  #reported: { error: BridgeError; text: string } | undefined;

  constructor(api: Api, listener: StreamListener, outputLimit: number) {
    this.#api = api;
    this.#assembler = DIALECTS[api].assemble(listener, outputLimit);
    this.#parser = createParser({
      maxBufferSize: MAX_REPLY_CHARS,
      onEvent: (event) => this.#receive(event),
      // A comment is relayed with no blank line after it, since some clients would take that for an empty event.
      onComment: (comment) => {
        if (!this.isDone && !this.#isAtEnd) this.#output += `: ${comment}\n`;
      },
      onError: ({ type }) => {
        if (type === "max-buffer-size-exceeded") throw replyTooLarge(MAX_REPLY_CHARS);
      },
    });
  }

  get isDone(): boolean {
    return this.#sawDoneMarker || this.#assembler.isDone;
  }

  get usage(): Usage {
    return this.#assembler.usage;
  }

  /** What the provider has said that the call cost. One that failed may have a cost too. */
  get cost(): number | undefined {
    return this.#cost;
  }

  /** Throws if the stream reports a failure or makes no sense. */
  feed(text: string): void {
    const piece = this.#chars === 0 && text.startsWith("\uFEFF") ? text.slice(1) : text;
    this.#chars += text.length;
    if (this.#chars > MAX_STREAM_CHARS) throw replyTooLarge(MAX_STREAM_CHARS);
    if (this.#opening !== undefined && this.#opening.length < MAX_REPLY_CHARS) this.#opening += piece;
    this.#parser.feed(piece);
  }

  /** The text that is ready for the client. It never ends inside an event. */
  take(): string {
    const output = this.#output;
    this.#output = "";
    return output;
  }

  /** Throws unless the reply is whole. `tail` holds the events that finish it. */
  finish(): { native: JsonObject; tail: string } {
    this.#isAtEnd = true;
    if (!this.isDone) this.#parser.feed("\n\n");
    const unframed = this.#opening && parseObject(this.#opening);
    if (unframed) {
      const failure = reportedFailure(unframed);
      if (failure) throw failure;
      this.#parser.feed(renderStream(this.#api, unframed));
    }
    const { native, tail } = this.#assembler.finish(this.#sawDoneMarker);
    return { native, tail: this.#held + tail };
  }

  /** The event that tells the client of `error`: the provider's own, where it sent one. */
  eventFor(error: BridgeError): string {
    return this.#reported?.error === error ? this.#reported.text : errorEvent(this.#api, error);
  }

  #receive(source: EventSourceMessage): void {
    if (this.isDone) return;
    this.#opening = undefined;
    const event = source.data.startsWith("[DONE]") ? undefined : parseObject(source.data);
    if (!event) return this.#receiveOther(source);
    const usage = event.usage ?? asObject(event.response).usage;
    if (usage) this.#cost = readCost(usage) ?? this.#cost;
    const error = reportedFailure(event, source.event);
    if (!error) {
      const dialect = DIALECTS[this.#api];
      const isHeld = this.holdsCalls && ((this.#hasCall ||= dialect.isOfCall(event)) || dialect.needsNext?.(event));
      this.#held += this.#assembler.push(event, source);
      if (!isHeld) [this.#output, this.#held] = [this.#output + this.#held, ""];
      return;
    }
    const text = DIALECTS[this.#api].http.relayError(event, source);
    if (text) this.#reported = { error, text };
    throw error;
  }

  #receiveOther({ data, event }: EventSourceMessage): void {
    const text = data.trim();
    if (text === "[DONE]") this.#sawDoneMarker = true;
    else if (event === "error") throw reportedFailure({ error: text || {} });
    // A last event that was cut is left out; `finish` decides whether the reply is whole without it.
    else if (text !== "" && !this.#isAtEnd && !/^(?::|ping$|keep-?alive$)/i.test(event ?? text)) {
      const message = `The provider sent an event that is not JSON (${oneLine(text, 80)}); try again`;
      throw new BridgeError("invalid_response", message, { retryable: true });
    }
  }
}
