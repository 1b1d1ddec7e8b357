import type { EventSourceMessage } from "eventsource-parser";
import { asObject, asObjects, asText, type JsonObject } from "../json.ts";
import { readChatUsage } from "../providers/usage.ts";
import type { Usage } from "../reply.ts";
import { ChatChoice } from "./chat-choice.ts";
import { DONE, mendCompletion } from "./chat-reply.ts";
import { type Assembler, dataEvent, notAReply, relayed, type StreamListener, truncated } from "./dialect.ts";

export class ChatAssembler implements Assembler {
  /** Usage follows the finish reason, so only the `[DONE]` marker or the end of the body ends this stream. */
  readonly isDone = false;
  readonly #listener: StreamListener;
  readonly #outputLimit: number;
  readonly #envelope: JsonObject = {};
  readonly #choices = new Map<number, ChatChoice>();
  readonly #held: { chunk: JsonObject; text: string }[] = [];
  #isFinishing = false;

  constructor(listener: StreamListener, outputLimit: number) {
    this.#listener = listener;
    this.#outputLimit = outputLimit;
  }

  get usage(): Usage {
    return readChatUsage(this.#envelope.usage);
  }

  push(chunk: JsonObject, source: EventSourceMessage): string {
    for (const key in chunk) if (chunk[key] && key !== "choices") this.#envelope[key] = chunk[key];
    const choices = asObjects(chunk.choices);
    let isChanged = !Array.isArray(chunk.choices);
    if (isChanged && /^(?:message_start|response\.created)$/.test(asText(chunk.type)))
      throw notAReply("Chat Completions");
    if (isChanged && !chunk.usage) return "";
    if (isChanged) chunk.choices = choices;
    if (choices.length === 0 && chunk.usage && this.#listener.hidesUsage) return "";

    for (const choice of choices) {
      if (typeof choice.index !== "number") {
        choice.index = 0;
        isChanged = true;
      }
      if (this.#choice(choice.index as number).add(choice)) isChanged = true;
      if (choice.finish_reason) this.#isFinishing = true;
    }
    const text = isChanged ? dataEvent(chunk) : relayed(source);
    if (!this.#isFinishing) return text;
    this.#held.push({ chunk, text });
    return "";
  }

  finish(sawDoneMarker: boolean): { native: JsonObject; tail: string } {
    const open = [...this.#choices].sort(([a], [b]) => a - b).map(([, choice]) => choice);
    if (open.length === 0 || !(sawDoneMarker || open.every((choice) => choice.isFinished))) throw truncated();
    for (const [index, choice] of this.#choices) {
      const delta = choice.flush();
      if (delta) this.#held.unshift(this.#chunk({ index, delta, finish_reason: null }));
    }
    const streamed = open.map((choice) => choice.build());
    const choices = open.map((choice) => choice.build());
    const { obfuscation: _padding, ...envelope } = this.#envelope;
    const native = { ...envelope, object: "chat.completion", choices };
    if (mendCompletion(native, this.#outputLimit))
      choices.forEach((choice, at) => this.#amend(asObject(streamed[at]), choice));
    return { native, tail: this.#held.map(({ text }) => text).join("") + DONE };
  }

  /** Rewrites the chunks that were held back, so that they agree with the repaired choice. */
  #amend(streamed: JsonObject, mended: JsonObject): void {
    const argumentsOf = (choice: JsonObject): string[] =>
      asObjects(asObject(choice.message).tool_calls).map((call) => asText(asObject(call.function).arguments));
    const before = argumentsOf(streamed);
    const filled = argumentsOf(mended).flatMap((text, index) =>
      text === before[index] ? [] : [{ index, function: { arguments: text } }],
    );
    if (filled.length === 0 && streamed.finish_reason === mended.finish_reason) return;

    // The finish reason moves to a chunk of its own, after the last that the choice had.
    let position = 0;
    this.#held.forEach((held, at) => {
      const choice = asObjects(held.chunk.choices).find(({ index }) => index === mended.index);
      if (!choice) return;
      choice.finish_reason = null;
      held.text = dataEvent(held.chunk);
      position = at + 1;
    });
    const chunkOf = (delta: JsonObject, reason: unknown): { chunk: JsonObject; text: string } =>
      this.#chunk({ index: mended.index, delta, finish_reason: reason });
    const added = filled.length > 0 ? [chunkOf({ tool_calls: filled }, null)] : [];
    this.#held.splice(position, 0, ...added, chunkOf({}, mended.finish_reason));
  }

  #chunk(choice: JsonObject): { chunk: JsonObject; text: string } {
    const { id, created, model } = this.#envelope;
    const chunk = { id, object: "chat.completion.chunk", created, model, choices: [choice] };
    return { chunk, text: dataEvent(chunk) };
  }

  #choice(index: number): ChatChoice {
    let choice = this.#choices.get(index);
    if (!choice) {
      // Further choices count as output, but only the first is shown as it streams.
      choice = new ChatChoice(index, (type, text) => this.#listener.generated(index === 0 ? type : "arguments", text));
      this.#choices.set(index, choice);
    }
    return choice;
  }
}
