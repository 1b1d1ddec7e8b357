import type { SessionUpdate, ToolCall } from "@agentclientprotocol/sdk";
import type { ApprovalRequest } from "../host/options.ts";
import type { SessionEvent } from "../journal/events.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import type { Update } from "../story/entries.ts";
import { Story } from "../story/story.ts";
import { describeCall, fenced, resultContent, textContent } from "./content.ts";

/** Each update replaces a call's whole content, so live output is sent seldom, and only its tail. */
const OUTPUT_EVERY_MS = 100;
const OUTPUT_TAIL_CHARS = 16_000;
/** The editor approves a child session's tool calls, so it is shown them. The child's text is only for its parent. */
const SHOWN_OF_CHILDREN: Update["type"][] = ["tool_call", "output", "call_ended", "warning", "notice"];

interface OpenCall {
  shown: ToolCall;
  output: string;
  timer?: NodeJS.Timeout;
}

/** Turns a session's events, live or from its journal, into what an editor shows. */
export class Updates {
  readonly #cwd: string;
  readonly #send: (update: SessionUpdate) => Promise<void>;
  readonly #story = new Story({ keepsEntries: false });
  readonly #calls = new Map<string, OpenCall>();
  #unsent = 0;
  #written: Promise<void> = Promise.resolve();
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
    for (const update of this.#story.add(event)) this.#show(update, true);
  }

  show(event: SessionEvent): void {
    for (const update of this.#story.add(event)) this.#show(update);
  }

  #show(update: Update, isPast = false): void {
    switch (update.type) {
      case "user_message": {
        // The editor shows by itself what it sends.
        const { parts = [{ type: "text", text: update.text }] } = update;
        if (isPast) for (const content of parts) this.#post({ sessionUpdate: "user_message_chunk", content });
        return;
      }
      case "reasoning":
        return this.#post({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: update.text } });
      case "text":
        return this.#say(update.text, { isNew: update.isFirst });
      case "broke_off":
        // The protocol cannot take text back.
        return this.note(`That reply broke off: ${update.message}`);
      case "tool_call":
        return update.name === SUBMIT_TOOL.name ? undefined : this.#start(update, isPast);
      case "output":
        return this.#showOutputSoon(update.callId, update.tail);
      case "call_ended":
        return this.#finish(update.result.callId, update.result);
      case "result":
        this.endCalls("The call was not run");
        if (update.reason === "completed" && !update.isSaid) this.#say(update.answer);
        if (update.reason === "budget" && update.error) this.note(update.error);
        return;
      case "warning":
      case "notice":
        return this.note(update.message);
      case "child_update":
        return SHOWN_OF_CHILDREN.includes(update.update.type) ? this.#show(update.update) : undefined;
      case "rewound":
        return this.note(
          `The conversation was taken back to event ${update.to}. The model does not see what came after it.`,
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
  propose(call: ApprovalRequest, title?: string): ToolCall {
    return this.#open(call, "pending", false, title);
  }

  /** Ends a proposal that was only a question, and so gets no result from the session. */
  settle(callId: string, isAllowed: boolean): void {
    this.#finish(callId, { content: isAllowed ? "Allowed" : "Refused", isError: !isAllowed });
  }

  /** Fails every call that has no result, so that none spins for ever. */
  endCalls(reason: string): void {
    for (const id of this.#calls.keys()) this.#finish(id, { content: reason, isError: true });
  }

  #open(call: ApprovalRequest, status: "pending" | "in_progress", isPast = false, title?: string): ToolCall {
    const toolCallId = call.callId;
    const shown = { toolCallId, status, ...describeCall(call, this.#cwd, { isPast }), ...(title && { title }) };
    this.#calls.set(toolCallId, { shown, output: "" });
    this.#post({ sessionUpdate: "tool_call", ...shown });
    return shown;
  }

  #start(call: ApprovalRequest, isPast: boolean): void {
    if (!this.#calls.has(call.callId)) return void this.#open(call, "in_progress", isPast);
    this.#post({ sessionUpdate: "tool_call_update", toolCallId: call.callId, status: "in_progress" });
  }

  #showOutputSoon(toolCallId: string, output: string): void {
    const call = this.#calls.get(toolCallId);
    if (!call) return;
    call.output = output;
    call.timer ??= setTimeout(() => {
      call.timer = undefined;
      if (this.#unsent > 0) return this.#showOutputSoon(toolCallId, call.output);
      const content = [textContent(call.output.slice(-OUTPUT_TAIL_CHARS))];
      this.#post({ sessionUpdate: "tool_call_update", toolCallId, content });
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
