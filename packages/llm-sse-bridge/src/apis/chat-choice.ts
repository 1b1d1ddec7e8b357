import { asList, asObject, asObjects, asText, isObject, type JsonObject } from "../json.ts";
import { flattenContent, reasoningField } from "./chat-reply.ts";
import { ChatToolCalls } from "./chat-tool-calls.ts";
import type { StreamListener } from "./dialect.ts";
import { ThinkTags } from "./think-tags.ts";

/** Builds one choice of a Chat completion from its deltas. */
export class ChatChoice {
  readonly #fields: JsonObject;
  readonly #message: JsonObject = { role: "assistant", content: null };
  readonly #calls: ChatToolCalls;
  readonly #generated: StreamListener["generated"];
  readonly #tags = new ThinkTags();
  #reasoningField: string | undefined;
  #isNew = true;

  constructor(index: number, generated: StreamListener["generated"]) {
    this.#fields = { index };
    this.#generated = generated;
    this.#calls = new ChatToolCalls((text) => generated("arguments", text));
  }

  get isFinished(): boolean {
    return this.#fields.finish_reason !== undefined;
  }

  /** Repairs the choice in place, and says whether it had to. */
  add(choice: JsonObject): boolean {
    for (const key in choice) {
      const value = choice[key];
      if (!value || key === "delta" || key === "message") continue;
      this.#fields[key] = key === "logprobs" ? merge(this.#fields[key], value) : value;
    }
    if (isObject(choice.delta)) return this.#addDelta(choice.delta);
    // Azure's content-filter notes have no delta, but clients assume that there is one.
    this.#addDelta((choice.delta = {}));
    return true;
  }

  /** For a stream that ends with no finish reason: a delta with the text that was held back, if there is any. */
  flush(): JsonObject | undefined {
    const delta = {};
    if (!this.#tags.sort(delta, true)) return undefined;
    this.#addDelta(delta);
    return delta;
  }

  build(): JsonObject {
    const calls = this.#calls.list();
    return { ...this.#fields, message: calls.length > 0 ? { ...this.#message, tool_calls: calls } : this.#message };
  }

  #addDelta(delta: JsonObject): boolean {
    let isChanged = flattenContent(delta);
    // Text comes before the calls that follow it.
    const isLast = this.isFinished || asList(delta.tool_calls).length > 0;
    if (this.#tags.sort(delta, isLast)) isChanged = true;
    if (this.#isNew && !delta.role) {
      delta.role = "assistant";
      isChanged = true;
    }
    this.#isNew = false;

    const field = reasoningField(delta);
    if (field) {
      // If the stream renames the field, the text is also sent under the first name, which the client is reading.
      const name = (this.#reasoningField ??= field);
      if (delta[name] !== delta[field]) isChanged = true;
      delta[name] = delta[field];
      this.#append(name, "reasoning", asText(delta[name]));
    }
    for (const key in delta) {
      const value = delta[key];
      if (value == null) continue;
      switch (key) {
        case "content":
        case "refusal":
          if (typeof value === "string") this.#append(key, "text", value);
          break;
        case "tool_calls":
          for (const fragment of asObjects(value)) if (this.#calls.add(fragment)) isChanged = true;
          break;
        case "reasoning_details":
          this.#message[key] = addReasoningDetails(asObjects(this.#message[key]), asObjects(value));
          break;
        case "role":
        case "index":
        case "reasoning":
        case "reasoning_content":
        case "reasoning_text":
          break;
        default:
          this.#message[key] = merge(this.#message[key], value);
      }
    }
    return isChanged;
  }

  #append(key: string, type: "text" | "reasoning", text: string): void {
    this.#message[key] = asText(this.#message[key]) + text;
    this.#generated(type, text);
  }
}

/** The fields of `audio` and `function_call` whose text arrives in pieces. */
const STREAMED_STRINGS = ["arguments", "data", "transcript"];

/** Lists grow, objects merge, and any other value replaces the one before. */
function merge(before: unknown, value: unknown): unknown {
  if (Array.isArray(value)) {
    const list = asList(before);
    for (const item of value) list.push(item);
    return list;
  }
  if (!isObject(value)) return value ?? before ?? null;
  const merged = { ...asObject(before) };
  for (const [key, item] of Object.entries(value)) {
    const isStreamed = typeof item === "string" && STREAMED_STRINGS.includes(key);
    merged[key] = isStreamed ? asText(merged[key]) + item : merge(merged[key], item);
  }
  return merged;
}

/** OpenRouter streams one detail as many fragments, with the signature on the last. */
function addReasoningDetails(details: JsonObject[], fragments: JsonObject[]): JsonObject[] {
  for (const fragment of fragments) {
    const last = details.at(-1);
    const key = fragment.type === "reasoning.text" ? "text" : fragment.type === "reasoning.summary" ? "summary" : "";
    if (!key || !last || last.type !== fragment.type || last.index !== fragment.index || last.signature) {
      details.push({ ...fragment });
      continue;
    }
    const text = asText(last[key]) + asText(fragment[key]);
    for (const name in fragment) last[name] ||= fragment[name];
    last[key] = text;
  }
  return details;
}
