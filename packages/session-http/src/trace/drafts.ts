// From a session's events to a tree of spans for each run, as plain data.
import { promptTokens } from "@fairlead/internals";
import type { SessionUsage, StoredEvent } from "@fairlead/live-session/host";

const MAX_CONTENT_CHARS = 16_384;

type Attributes = Record<string, string | number | boolean | string[] | undefined>;
type EventOf<Type extends StoredEvent["type"]> = Extract<StoredEvent, { type: Type }>;

export interface Draft {
  name: string;
  start: number;
  end: number;
  attributes: Attributes;
  events: { name: string; at: number; attributes?: Attributes }[];
  children: Draft[];
  isModelCall?: true;
  childSession?: string;
  error?: { type: string; text: string | undefined };
}

export interface DraftOptions {
  includesContent: boolean;
  provider: string | undefined;
}

/** `seq` is that of the run's result. */
export async function* draftRuns(
  name: string,
  events: AsyncIterable<StoredEvent>,
  options: DraftOptions,
): AsyncGenerator<{ run: Draft; seq: number }> {
  let opened: EventOf<"session_opened"> | undefined;
  let run: RunDraft | undefined;
  for await (const event of events) {
    if (event.type === "session_opened") opened = event;
    // A fork's journal starts with a copy of another session's runs.
    if (opened?.name !== name) continue;
    if (event.type === "user_message") run ??= new RunDraft(opened, event.at, options);
    if (event.type !== "result") run?.add(event);
    else if (run) {
      const late = run.messagesAfter(event.messageId);
      yield { run: run.finish(event), seq: event.seq };
      // A steer that missed its run starts the next one.
      run = late.length > 0 ? new RunDraft(opened, event.at, options) : undefined;
      for (const message of late) run?.add(message);
    }
  }
}

class RunDraft {
  readonly #root: Draft;
  readonly #options: DraftOptions;
  readonly #messages: EventOf<"user_message">[] = [];
  readonly #calls = new Map<string, Draft>();
  #opened: EventOf<"session_opened">;

  constructor(opened: EventOf<"session_opened">, at: number, options: DraftOptions) {
    this.#opened = opened;
    this.#options = options;
    this.#root = draft("invoke_agent", at, this.#about("invoke_agent"));
  }

  add(event: StoredEvent): void {
    const { at } = event;
    const note = (name: string, attributes?: Attributes): void =>
      void this.#root.events.push({ name: `fairlead.${name}`, at, attributes });
    switch (event.type) {
      case "session_opened":
        this.#opened = event;
        return note("host_resumed");
      case "runner_lost":
        return note("runner_lost");
      case "user_message":
        return void this.#messages.push(event);
      case "wait_opened":
        if (event.kind !== "child") return note("wait_opened", { id: event.id, kind: event.kind });
        return void Object.assign(this.#calls.get(event.callId) ?? {}, { childSession: event.session });
      case "wait_settled":
        return note("wait_settled", { id: event.id, outcome: event.outcome });
      case "model_reply": {
        const reason = event.isCutOff ? "length" : event.isRefused ? "content_filter" : "stop";
        return void Object.assign(this.#modelCall(at - event.durationMs, at, event.usage).attributes, {
          "gen_ai.output.messages": this.#messagesOf("assistant", [event.text], reason),
        });
      }
      case "model_failed":
        this.#modelCall(at, at, event.usage).error = this.#error(String(event.status ?? "_OTHER"), event.message);
        return;
      case "tool_call":
        return this.#startCall(event);
      case "tool_result": {
        const call = this.#calls.get(event.callId);
        if (!call) return;
        call.end = at;
        call.attributes["gen_ai.tool.call.result"] = this.#content(event.content);
        if (event.isError) call.error = this.#error(event.outcome ?? "tool_error", event.content);
        return;
      }
      default:
    }
  }

  messagesAfter(messageId: string): EventOf<"user_message">[] {
    const index = this.#messages.findIndex((message) => message.messageId === messageId);
    return index < 0 ? [] : this.#messages.splice(index + 1);
  }

  finish({ at, reason, error, answer, usage }: EventOf<"result">): Draft {
    const root = this.#root;
    root.end = at;
    const asked = this.#messages.map(({ text }) => text);
    Object.assign(root.attributes, usageAttributes(usage), {
      "gen_ai.response.finish_reasons": [reason],
      "gen_ai.input.messages": this.#messagesOf("user", asked),
      "gen_ai.output.messages": this.#messagesOf("assistant", [answer], reason),
    });
    if (reason !== "completed" && reason !== "aborted") root.error = this.#error(reason, error ?? reason);
    return root;
  }

  #modelCall(start: number, end: number, usage: SessionUsage | undefined): Draft {
    const attributes = { ...this.#about("chat"), ...(usage && usageAttributes(usage)) };
    const call: Draft = { ...draft(`chat ${this.#opened.model}`, start, attributes), end, isModelCall: true };
    this.#root.children.push(call);
    return call;
  }

  #startCall({ at, callId, parentCallId, name, arguments: input }: EventOf<"tool_call">): void {
    // A call that is run again after a crash keeps its span.
    if (this.#calls.has(callId)) return;
    const call = draft(`execute_tool ${name}`, at, {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": callId,
      "gen_ai.tool.call.arguments": this.#options.includesContent ? this.#content(JSON.stringify(input)) : undefined,
    });
    (this.#calls.get(parentCallId ?? "") ?? this.#root).children.push(call);
    this.#calls.set(callId, call);
  }

  #about(operation: string): Attributes {
    const { name, api, model } = this.#opened;
    return {
      "gen_ai.operation.name": operation,
      "gen_ai.provider.name": this.#options.provider ?? api.split("-")[0],
      "gen_ai.request.model": model,
      "gen_ai.conversation.id": name,
    };
  }

  #messagesOf(role: string, texts: string[], reason?: string): string | undefined {
    if (!this.#options.includesContent) return undefined;
    return JSON.stringify(
      texts.map((text) => ({ role, parts: [{ type: "text", content: this.#content(text) }], finish_reason: reason })),
    );
  }

  #error(type: string, text: string): Draft["error"] {
    return { type, text: this.#content(text) };
  }

  #content(text: string): string | undefined {
    return this.#options.includesContent ? text.slice(0, MAX_CONTENT_CHARS).toWellFormed() : undefined;
  }
}

function draft(name: string, at: number, attributes: Attributes): Draft {
  return { name, start: at, end: at, attributes, events: [], children: [] };
}

function usageAttributes(usage: SessionUsage): Attributes {
  return {
    "gen_ai.usage.input_tokens": promptTokens(usage),
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage.cacheWriteTokens,
    "fairlead.usage.cost": usage.cost,
  };
}
