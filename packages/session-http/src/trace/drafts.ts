// From a session's events to the spans of each run, as plain data.
import { promptTokens } from "@fairlead/internals";
import type { SessionUsage, StoredEvent } from "@fairlead/live-session/host";
import { type EntryOf, Story, type Update } from "@fairlead/live-session/story";

const MAX_CONTENT_CHARS = 16_384;

type Attributes = Record<string, string | number | boolean | string[] | undefined>;

export interface Draft {
  name: string;
  start: number;
  end: number;
  attributes: Attributes;
  events: { name: string; at: number; attributes?: Attributes }[];
  parent?: Draft;
  isModelCall?: true;
  childSession?: string;
  error?: { type: string; text: string | undefined };
}

export interface DraftOptions {
  includesContent: boolean;
  provider: string | undefined;
}

/** One session's spans, as its events are added. */
export class Drafts {
  readonly name: string;
  /** Of the last event that was added. */
  seq = 0;
  readonly #options: DraftOptions;
  readonly #story = new Story({ keepsEntries: false });
  #opened: EntryOf<"session_opened"> | undefined;
  #run: RunDraft | undefined;

  constructor(name: string, options: DraftOptions) {
    this.name = name;
    this.#options = options;
  }

  get openCalls(): Draft[] {
    return [...(this.#run?.calls.values() ?? [])];
  }

  /** Gives the spans that the event ends. A run's own comes after those of its calls. */
  add(event: StoredEvent): Draft[] {
    this.seq = event.seq;
    return this.#story.add(event).flatMap((update) => {
      if (update.type === "session_opened") this.#opened = update;
      // A fork's journal starts with a copy of another session's runs.
      if (this.#opened?.name !== this.name) return [];
      const ended = update.type === "result" ? this.#run?.finish(update) : this.#run?.add(update);
      if (update.type === "result") this.#run = undefined;
      if (this.#story.pending.length > 0 && "seq" in update)
        this.#run ??= new RunDraft(this.#opened, update, this.#options);
      return ended ?? [];
    });
  }
}

class RunDraft {
  readonly #root: Draft;
  readonly #options: DraftOptions;
  readonly calls = new Map<string, Draft>();
  #opened: EntryOf<"session_opened">;

  constructor(opened: EntryOf<"session_opened">, { at, seq }: { at: number; seq: number }, options: DraftOptions) {
    this.#opened = opened;
    this.#options = options;
    this.#root = draft("invoke_agent", at, { ...this.#about("invoke_agent"), "fairlead.run.seq": seq });
  }

  /** Gives the span that this ends, if any. */
  add(update: Update): Draft | undefined {
    const note = (name: string, at: number, attributes?: Attributes): undefined =>
      void this.#root.events.push({ name: `fairlead.${name}`, at, attributes });
    switch (update.type) {
      case "session_opened":
        this.#opened = update;
        return note("host_resumed", update.at);
      case "runner_lost":
        return note(update.type, update.at);
      case "wait_opened":
        return note(update.type, update.at, { id: update.id, kind: update.kind });
      case "wait_settled":
        return note(update.type, update.at, { id: update.id, outcome: update.outcome });
      case "model_reply": {
        const reason = update.isCutOff ? "length" : update.isRefused ? "content_filter" : "stop";
        const call = this.#modelCall(update);
        call.attributes["gen_ai.output.messages"] = this.#messagesOf("assistant", [update.text], reason);
        return call;
      }
      case "model_failed":
        return { ...this.#modelCall(update), error: this.#error(String(update.status ?? "_OTHER"), update.message) };
      case "tool_call":
        this.#startCall(update);
        return undefined;
      case "child_started":
        for (const [callId, call] of this.calls)
          if (update.session.endsWith(`.${callId}`)) call.childSession = update.session;
        return undefined;
      case "call_ended": {
        const { callId, at, content, isError, outcome } = update.result;
        const call = this.calls.get(callId);
        if (!call) return undefined;
        this.calls.delete(callId);
        call.end = at;
        call.attributes["gen_ai.tool.call.result"] = this.#content(content);
        if (isError) call.error = this.#error(outcome ?? "tool_error", content);
        return call;
      }
      default:
        return undefined;
    }
  }

  finish({ at, reason, error, answer, usage, messages }: EntryOf<"result">): Draft[] {
    const root = this.#root;
    root.end = at;
    const asked = messages.map(({ text }) => text);
    Object.assign(root.attributes, usageAttributes(usage), {
      "gen_ai.response.finish_reasons": [reason],
      "gen_ai.input.messages": this.#messagesOf("user", asked),
      "gen_ai.output.messages": this.#messagesOf("assistant", [answer], reason),
    });
    if (reason !== "completed" && reason !== "aborted") root.error = this.#error(reason, error ?? reason);
    return [...[...this.calls.values()].reverse(), root];
  }

  #modelCall({ start, end, usage }: EntryOf<"model_reply" | "model_failed">): Draft {
    const attributes = { ...this.#about("chat"), ...(usage && usageAttributes(usage)) };
    return { ...draft(`chat ${this.#opened.model}`, start, attributes), end, isModelCall: true, parent: this.#root };
  }

  #startCall({ at, callId, parentCallId, name, arguments: input }: EntryOf<"tool_call">): void {
    const call = draft(`execute_tool ${name}`, at, {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": callId,
      "gen_ai.tool.call.arguments": this.#options.includesContent ? this.#content(JSON.stringify(input)) : undefined,
    });
    call.parent = this.calls.get(parentCallId ?? "") ?? this.#root;
    this.calls.set(callId, call);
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
  return { name, start: at, end: at, attributes, events: [] };
}

function usageAttributes(usage: SessionUsage): Attributes {
  return {
    "gen_ai.usage.input_tokens": promptTokens(usage),
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
    "gen_ai.usage.cache_write.input_tokens": usage.cacheWriteTokens,
    "fairlead.usage.cost": usage.cost,
  };
}
