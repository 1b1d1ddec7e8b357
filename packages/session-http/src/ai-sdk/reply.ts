// A run's events as one message of the assistant's, in the chunks of the AI SDK's UI message stream.
import type { SessionEvent } from "@fairlead/live-session/host";
import { Story, type Update } from "@fairlead/live-session/story";
import type { UIMessageChunk } from "ai";

type Of<Type> = Extract<Update, { type: Type }>;

export class Reply {
  readonly story: Story = new Story({ keepsEntries: false });
  /** Live text is left out while its start may have been missed. */
  #isMuted = false;
  /** The last reply that has ended. The stream may be behind the history, and still tell of it. */
  #endedId: string | undefined;
  /** The step of the model's reply that is under way, with the text that it shows. */
  #step: { text: string; open?: "text" | "reasoning" | undefined; hasCalls?: true } | undefined;
  /** The calls that are shown and have no output yet. One in a child session never gets a result here. */
  readonly #calls = new Map<string, { name: string; input: unknown; isChilds?: boolean }>();
  /** The calls that are shown as denied, which the journal goes on to give an error. */
  readonly #denied = new Set<string>();
  /** The waits that are no approvals, as their parts show them. */
  readonly #waits = new Map<string, object>();

  /** Some live events may have been missed. */
  mute(): void {
    this.#isMuted = true;
    this.story.dropLive();
  }

  add(event: SessionEvent): UIMessageChunk[] {
    if (event.type === "model_reply" || event.type === "model_failed") this.#endedId = event.callId;
    if (event.type === "text_delta" && event.before !== undefined && event.callId !== this.#endedId) {
      this.#isMuted = false;
      this.story.drafts.delete(event.callId);
      return this.add({ ...event, text: event.before + event.text, before: undefined });
    }
    if (this.#isMuted && !("seq" in event)) return [];
    return this.story.add(event).flatMap((update) => this.#show(update));
  }

  #show(update: Update): UIMessageChunk[] {
    switch (update.type) {
      case "text":
        return [...(update.isFirst && this.#step?.text ? this.#retract() : []), ...this.#say("text", update.text)];
      case "reasoning":
        return this.#say("reasoning", update.text);
      case "broke_off":
      case "host_lost":
        return this.#retract();
      case "model_reply":
        if (update.isCompaction || update.aside) return [];
        this.#isMuted = false;
        return this.#endReply(update.text);
      case "tool_call":
        return this.#showCall(update.callId, { name: update.name, input: update.arguments });
      case "call_ended":
        return this.#endCall(update.result);
      case "wait_opened":
        return this.#ask(update);
      case "wait_settled":
        return this.#settle(update);
      case "result":
        return this.#endRun(update);
      default:
        return [];
    }
  }

  #say(kind: "text" | "reasoning", delta: string): UIMessageChunk[] {
    const chunks: UIMessageChunk[] = this.#step ? [] : [{ type: "start-step" }];
    const step = (this.#step ??= { text: "" });
    if (delta === "") return chunks;
    if (step.open !== kind) chunks.push(...this.#closePart(), { type: `${kind}-start`, id: kind });
    step.open = kind;
    if (kind === "text") step.text += delta;
    return [...chunks, { type: `${kind}-delta`, id: kind, delta }];
  }

  #closePart(): UIMessageChunk[] {
    const kind = this.#step?.open;
    if (this.#step) this.#step.open = undefined;
    return kind ? [{ type: `${kind}-end`, id: kind }] : [];
  }

  /** Takes back the text under way. A call that began early in the same step must stay, and then so does the text. */
  #retract(): UIMessageChunk[] {
    if (!this.#step) return [];
    const chunks: UIMessageChunk[] = this.#step.hasCalls
      ? [...this.#closePart(), { type: "start-step" }]
      : [{ type: "reset-step" }];
    this.#step = { text: "" };
    return chunks;
  }

  /** The stored text is the truth, whatever was streamed. */
  #endReply(text: string): UIMessageChunk[] {
    const chunks = this.#step?.text === text ? [] : [...this.#retract(), ...this.#say("text", text)];
    chunks.push(...this.#closePart(), { type: "finish-step" });
    this.#step = undefined;
    return chunks;
  }

  #showCall(toolCallId: string, call: { name: string; input: unknown; isChilds?: boolean }): UIMessageChunk[] {
    if (this.#calls.has(toolCallId) || this.#denied.has(toolCallId)) return [];
    this.#calls.set(toolCallId, call);
    if (this.#step) this.#step.hasCalls = true;
    return [{ type: "tool-input-available", toolCallId, toolName: call.name, input: call.input }];
  }

  #endCall({ callId: toolCallId, content, isError }: Of<"call_ended">["result"]): UIMessageChunk[] {
    if (!this.#calls.delete(toolCallId)) return [];
    if (isError) return [{ type: "tool-output-error", toolCallId, errorText: content }];
    return [{ type: "tool-output-available", toolCallId, output: outputOf(content) }];
  }

  #ask({ id, kind, name, arguments: input, details, deadline, session }: Of<"wait_opened">): UIMessageChunk[] {
    if (kind !== "approval") {
      this.#waits.set(id, { id, kind, name, details, deadline });
      return [{ type: "data-wait", id, data: this.#waits.get(id) }];
    }
    const call = this.#showCall(id, { name, input, isChilds: session !== undefined });
    return [...call, { type: "tool-approval-request", approvalId: id, toolCallId: id }];
  }

  #settle({ id, verdict, outcome, answer }: Of<"wait_settled">): UIMessageChunk[] {
    const call = this.#calls.get(id);
    if (!call)
      return this.#waits.has(id) ? [{ type: "data-wait", id, data: { ...this.#waits.get(id), outcome, answer } }] : [];
    const approved = verdict === "approved";
    const reason = typeof answer === "string" ? answer : outcome === "answered" ? undefined : outcome;
    const response = { type: "tool-approval-response", approvalId: id, approved, reason } as const;
    // A part that stayed `approval-responded` would be sent again.
    if (approved && !call.isChilds)
      return [response, { type: "tool-input-available", toolCallId: id, toolName: call.name, input: call.input }];
    this.#calls.delete(id);
    if (approved) return [response, { type: "tool-output-available", toolCallId: id, output: null }];
    this.#denied.add(id);
    return [response, { type: "tool-output-denied", toolCallId: id }];
  }

  #endRun({ reason, answer, isSaid }: Of<"result">): UIMessageChunk[] {
    const chunks = Array.from(
      this.#calls.keys(),
      (toolCallId): UIMessageChunk => ({ type: "tool-output-error", toolCallId, errorText: "The run ended first" }),
    );
    this.#calls.clear();
    // The text of a reply that never ended is not in the journal either.
    chunks.push(...this.#retract());
    if (reason === "completed" && answer && !isSaid) chunks.push(...this.#endReply(answer));
    this.#step = undefined;
    return chunks;
  }
}

/** The journal has a result as the text that the model saw, which for an object or a list is its JSON. */
function outputOf(content: string): unknown {
  try {
    return /^[[{]/.test(content) ? JSON.parse(content) : content;
  } catch {
    return content;
  }
}
