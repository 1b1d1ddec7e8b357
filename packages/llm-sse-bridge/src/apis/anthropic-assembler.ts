import type { EventSourceMessage } from "eventsource-parser";
import { BridgeError } from "../errors.ts";
import { asList, asObject, asText, type JsonObject, parseObject } from "../json.ts";
import { readAnthropicUsage } from "../providers/usage.ts";
import type { Usage } from "../reply.ts";
import { mendMessage } from "./anthropic-reply.ts";
import { type Assembler, namedEvent, notAReply, relayed, type StreamListener, spliced, truncated } from "./dialect.ts";

export class AnthropicAssembler implements Assembler {
  isDone = false;
  readonly #listener: StreamListener;
  readonly #outputLimit: number;
  readonly #blocks = new Map<unknown, JsonObject>();
  readonly #held: { event: JsonObject; text: string }[] = [];
  #message: JsonObject | undefined;

  constructor(listener: StreamListener, outputLimit: number) {
    this.#listener = listener;
    this.#outputLimit = outputLimit;
  }

  get usage(): Usage {
    return readAnthropicUsage(this.#message?.usage);
  }

  push(event: JsonObject, source: EventSourceMessage): string {
    // The official client reads only named events.
    const text = relayed(source, asText(event.type) || source.event);
    if (event.type === "message_start") {
      const message = asObject(event.message);
      if (this.#message && (this.#message.id !== message.id || this.#blocks.size > 0)) throw spliced();
      if (this.#message) return "";
      this.#message = message;
      return text;
    }
    if (!this.#message) {
      if (event.type === "ping" || source.event === "ping") return text;
      throw notAReply("Anthropic Messages");
    }
    if (event.type === "content_block_start") this.#startBlock(event.index, asObject(event.content_block));
    else if (event.type === "content_block_delta") this.#addDelta(event.index, asObject(event.delta));
    else if (event.type === "message_delta") addMessageDelta(this.#message, event);
    else if (event.type === "message_stop") this.isDone = true;

    if (this.#held.length === 0 && event.type !== "message_delta" && !this.isDone) return text;
    this.#held.push({ event, text });
    return "";
  }

  finish(): { native: JsonObject; tail: string } {
    if (!this.#message || !this.isDone) throw truncated();
    const content = [...asList(this.#message.content), ...Array.from(this.#blocks.values(), closeBlock)];
    const native: JsonObject = { ...this.#message, content };
    if (mendMessage(native, this.#outputLimit)) {
      let last = this.#held.findLast(({ event }) => event.type === "message_delta");
      if (!last) {
        last = { event: { type: "message_delta", usage: { output_tokens: this.usage.outputTokens } }, text: "" };
        this.#held.unshift(last);
      }
      const delta = { ...asObject(last.event.delta), stop_reason: native.stop_reason };
      last.text = namedEvent({ ...last.event, delta });
    }
    return { native, tail: this.#held.map(({ text }) => text).join("") };
  }

  #startBlock(index: unknown, block: JsonObject): void {
    if (this.#blocks.has(index)) throw spliced();
    this.#blocks.set(index, block);
    this.#listener.generated("text", asText(block.text));
    this.#listener.generated("reasoning", asText(block.thinking));
    this.#listener.generated("arguments", asText(block.name));
  }

  #addDelta(index: unknown, delta: JsonObject): void {
    const block = this.#blocks.get(index);
    if (!block) {
      throw new BridgeError("invalid_response", "The provider continued a block that it never began; try again", {
        retryable: true,
      });
    }
    if (delta.type === "citations_delta") {
      block.citations = [...asList(block.citations), delta.citation];
      return;
    }
    // Every other delta, of kinds yet to come too, names the field that it extends.
    for (const key in delta) {
      const value = delta[key];
      if (key === "type") continue;
      block[key] = typeof value === "string" && key !== "signature" ? asText(block[key]) + value : value;
      if (key === "text") this.#listener.generated("text", asText(value));
      else if (key === "thinking") this.#listener.generated("reasoning", asText(value));
      else if (key === "partial_json") this.#listener.generated("arguments", asText(value));
    }
  }
}

function addMessageDelta(message: JsonObject, { type: _type, delta, usage, ...rest }: JsonObject): void {
  const counts = Object.entries(asObject(usage)).filter(([, value]) => value !== null);
  Object.assign(message, delta, rest, { usage: { ...asObject(message.usage), ...Object.fromEntries(counts) } });
}

function closeBlock({ partial_json: json, ...block }: JsonObject): JsonObject {
  if (asText(json).trim() === "") return block;
  const input = parseObject(asText(json));
  return input ? { ...block, input } : { ...block, input: {}, partial_json: json };
}
