import type { SessionUpdate, ToolCall } from "@agentclientprotocol/sdk";
import type { ApprovalRequest } from "../host/options.ts";
import type { SessionEvent } from "../journal/events.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import { describeCall, fenced, resultContent, textContent } from "./content.ts";

/** Each update replaces a call's whole content, so live output is sent seldom, and only its tail. */
const OUTPUT_EVERY_MS = 100;
const OUTPUT_TAIL_CHARS = 16_000;

interface OpenCall {
  shown: ToolCall;
  output: string;
  timer?: NodeJS.Timeout;
}

/** Turns a session's events, live or from its journal, into what an editor shows. */
export class Updates {
  readonly #cwd: string;
  readonly #send: (update: SessionUpdate) => Promise<void>;
  readonly #calls = new Map<string, OpenCall>();
  #unsent = 0;
  #written: Promise<void> = Promise.resolve();
  #streamed = "";
  #lastReply = "";
  #isInMessage = false;

  constructor(cwd: string, send: (update: SessionUpdate) => Promise<void>) {
    this.#cwd = cwd;
    this.#send = send;
  }

  /** Resolves once all so far has been written, or the editor has left. */
  written(): Promise<void> {
    return this.#written;
  }

  /** The next text begins a message of its own. */
  beginTurn(): void {
    this.#isInMessage = false;
  }

  replay(event: SessionEvent): void {
    if (event.type !== "user_message") return this.show(event, { isPast: true });
    const { parts = [{ type: "text", text: event.text }] } = event;
    for (const content of parts) this.#post({ sessionUpdate: "user_message_chunk", content });
  }

  show(event: SessionEvent, { isPast = false } = {}): void {
    switch (event.type) {
      case "reasoning_delta":
        return this.#post({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: event.text } });
      case "text_delta":
        this.#say(event.text, { isNew: this.#streamed === "" });
        this.#streamed += event.text;
        return;
      case "model_reply":
        if (event.isCompaction) return;
        if (this.#streamed === "") this.#say(event.text);
        [this.#streamed, this.#lastReply] = ["", event.text];
        return;
      case "model_failed":
      case "runner_lost":
        // The protocol cannot take text back.
        if (this.#streamed !== "") this.note(`That reply broke off: ${event.message}`);
        this.#streamed = "";
        return;
      case "tool_call":
        return event.name === SUBMIT_TOOL.name ? undefined : this.#start(event, isPast);
      case "tool_output":
        return this.#addOutput(event.callId, event.text);
      case "tool_result":
        return this.#finish(event.callId, event);
      case "result":
        this.endCalls("The call was not run");
        if (event.reason === "completed" && event.answer !== this.#lastReply) this.#say(event.answer);
        if (event.reason === "budget" && event.error) this.note(event.error);
        [this.#streamed, this.#lastReply] = ["", ""];
        return;
      case "warning":
        return this.note(event.message);
      case "child_event":
        // The editor approves a child session's tool calls, so it is shown them. The child's text is only for its
        // parent.
        if (!["tool_call", "tool_output", "tool_result", "warning"].includes(event.event.type)) return;
        return this.show(event.event);
      case "rewound":
        return this.note(
          `The conversation was taken back to event ${event.to}. The model does not see what came after it.`,
        );
      case "forked":
        return this.endCalls("The session was forked before this call ended");
      default:
    }
  }

  /** Words of the host's own, set apart from the model's. */
  note(text: string): void {
    this.#say(fenced(text));
  }

  /** Shows a call that waits for permission. */
  propose(call: ApprovalRequest): ToolCall {
    return this.#open(call, "pending");
  }

  /** Fails every call that has no result, so that none spins for ever. */
  endCalls(reason: string): void {
    for (const id of this.#calls.keys()) this.#finish(id, { content: reason, isError: true });
  }

  #open(call: ApprovalRequest, status: "pending" | "in_progress", isPast = false): ToolCall {
    const toolCallId = call.callId;
    const shown = { toolCallId, status, ...describeCall(call, this.#cwd, { isPast }) };
    this.#calls.set(toolCallId, { shown, output: "" });
    this.#post({ sessionUpdate: "tool_call", ...shown });
    return shown;
  }

  #start(call: ApprovalRequest, isPast: boolean): void {
    if (!this.#calls.has(call.callId)) return void this.#open(call, "in_progress", isPast);
    this.#post({ sessionUpdate: "tool_call_update", toolCallId: call.callId, status: "in_progress" });
  }

  #addOutput(callId: string, text: string): void {
    const call = this.#calls.get(callId);
    if (!call) return;
    call.output = (call.output + text).slice(-OUTPUT_TAIL_CHARS);
    call.timer ??= setTimeout(() => {
      call.timer = undefined;
      if (this.#unsent > 0) return this.#addOutput(callId, "");
      const { toolCallId } = call.shown;
      this.#post({ sessionUpdate: "tool_call_update", toolCallId, content: [textContent(call.output)] });
    }, OUTPUT_EVERY_MS);
  }

  #finish(callId: string, result: Parameters<typeof resultContent>[0] & { isError: boolean }): void {
    const call = this.#calls.get(callId);
    if (!call) return;
    this.#calls.delete(callId);
    clearTimeout(call.timer);
    const { toolCallId, kind, content } = call.shown;
    this.#post({
      sessionUpdate: "tool_call_update",
      toolCallId,
      status: result.isError ? "failed" : "completed",
      content: kind === "edit" && !result.isError ? content : resultContent(result),
    });
  }

  #say(text: string, { isNew = true } = {}): void {
    if (text === "") return;
    const gap = isNew && this.#isInMessage ? "\n\n" : "";
    this.#post({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: gap + text } });
  }

  #post(update: SessionUpdate): void {
    this.#isInMessage = update.sessionUpdate === "agent_message_chunk";
    this.#unsent++;
    const done = (): void => {
      this.#unsent--;
    };
    this.#written = this.#send(update).then(done, done);
  }
}
