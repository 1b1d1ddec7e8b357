import type { EventSourceMessage } from "eventsource-parser";
import { asList, asObject, asText, type JsonObject } from "../json.ts";
import { readResponsesUsage } from "../providers/usage.ts";
import type { Usage } from "../reply.ts";
import { type Assembler, namedEvent, notAReply, relayed, type StreamListener, spliced, truncated } from "./dialect.ts";
import { fillEmptyArguments, lastEventType, mendResponse } from "./responses-reply.ts";

export class ResponsesAssembler implements Assembler {
  readonly #listener: StreamListener;
  readonly #outputLimit: number;
  /** By `output_index`, since some servers change an item's id from event to event. */
  readonly #items = new Map<unknown, JsonObject>();
  #last: { event: JsonObject; text: string } | undefined;
  #reasoningPlace = "";

  constructor(listener: StreamListener, outputLimit: number) {
    this.#listener = listener;
    this.#outputLimit = outputLimit;
  }

  get isDone(): boolean {
    return this.#last !== undefined;
  }

  get usage(): Usage {
    return readResponsesUsage(asObject(this.#last?.event.response).usage);
  }

  push(event: JsonObject, source: EventSourceMessage): string {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta":
        this.#listener.generated("text", asText(event.delta));
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        this.#addReasoning(event);
        break;
      case "response.function_call_arguments.delta":
      case "response.custom_tool_call_input.delta":
        this.#listener.generated("arguments", asText(event.delta));
        break;
      case "response.created":
        if (this.#items.size > 0) throw spliced();
        break;
      case "response.output_item.added":
        this.#items.set(event.output_index, { ...asObject(event.item), status: "incomplete" });
        this.#listener.generated("arguments", asText(asObject(event.item).name));
        break;
      case "response.output_item.done":
        this.#items.set(event.output_index, asObject(event.item));
        if (fillEmptyArguments(asObject(event.item))) return namedEvent(event);
        break;
      case "response.completed":
      case "response.incomplete":
        this.#last = { event, text: relayed(source) };
        return "";
      case undefined:
        if (event.choices) throw notAReply("Responses");
    }
    return relayed(source);
  }

  finish(): { native: JsonObject; tail: string } {
    if (!this.#last) throw truncated();
    const { event, text } = this.#last;
    const native = asObject(event.response);
    if (event.type === "response.incomplete") native.status ??= "incomplete";
    // Some servers do not repeat the items in their last event.
    const lacksItems = asList(native.output).length < this.#items.size || !Array.isArray(native.output);
    if (lacksItems) native.output = [...this.#items.values()];
    const isChanged = mendResponse(native, this.#outputLimit) || lacksItems;
    return { native, tail: isChanged ? namedEvent({ ...event, type: lastEventType(native), response: native }) : text };
  }

  /** Puts a blank line between parts, as the whole reply's `reasoning` does. */
  #addReasoning({ output_index, summary_index, content_index, delta }: JsonObject): void {
    const place = JSON.stringify([output_index, summary_index, content_index]);
    const gap = this.#reasoningPlace && place !== this.#reasoningPlace ? "\n\n" : "";
    this.#reasoningPlace = place;
    this.#listener.generated("reasoning", gap + asText(delta));
  }
}
