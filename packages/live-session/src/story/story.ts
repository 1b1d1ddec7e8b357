// The one fold from a session's events to what happened. It runs in browsers, so it imports nothing of Node's.
import { addUsage, noUsage } from "@fairlead/internals/usage";
import type { LiveEvent, SessionEvent, StoredEvent } from "../journal/events.ts";
import type { RunReason, SessionUsage } from "../journal/results.ts";
import type { Wait } from "../journal/waits.ts";
import type { Entry, EntryOf, EventOf, Update } from "./entries.ts";

const KEPT_OUTPUT_CHARS = 16_000;

export interface StoryOptions {
  /** With false, `entries` stays empty, so that a view which prints each update once holds only the present run. Default true. */
  keepsEntries?: boolean;
}

/**
 * What happened in a session, from its events. They may start anywhere in it. Live events only add what is under way:
 * once that has ended, the story is the same as that of the stored events alone. It does no I/O, and runs in a browser.
 */
export class Story {
  readonly entries: Entry[] = [];
  /** How the last run ended, if nothing has happened since. `running` does not say that a host is alive. */
  status: "empty" | "running" | "waiting" | "rewound" | "forked" | RunReason = "empty";
  /** Of its own model calls, the undone ones too. It leaves out children, and what a fork was copied from. */
  usage: SessionUsage = noUsage();
  /** The entries before this `seq` were copied from another session. */
  forkedAt = 0;
  /** The messages that have no result yet. */
  readonly pending: EntryOf<"user_message">[] = [];
  /** The calls that have no result yet, by `callId`. */
  readonly calls: Map<string, EntryOf<"tool_call">> = new Map();
  /** The waits that someone can answer now, by `id`. */
  readonly waits: Map<string, Wait> = new Map();
  /** The replies that are being streamed, by `callId`. */
  readonly drafts: Map<string, { text: string; reasoning: string }> = new Map();
  /** The live output of running calls, by `callId`. At least its last 16,000 characters are kept. */
  readonly outputs: Map<string, string> = new Map();
  /** The child sessions that are at work, and theirs, by name. These stories keep no entries. */
  readonly children: Map<string, Story> = new Map();
  readonly #keepsEntries: boolean;
  /** An approval ends before its call's event, and has that call's id. */
  readonly #approvals = new Map<string, EntryOf<"wait_settled">>();
  /** The replies of this run to the agent's own sub-agents. */
  readonly #subagentReplies = new Set<string | undefined>();
  #lastText = "";
  #lastAt = 0;

  constructor({ keepsEntries = true }: StoryOptions = {}) {
    this.#keepsEntries = keepsEntries;
  }

  /** Gives what the event adds, in the order in which to show it. The event is not changed. */
  add(event: SessionEvent): Update[] {
    if (!("seq" in event)) return this.#addLive(event);
    const updates = this.#addStored(event);
    this.#lastAt = event.at;
    return updates;
  }

  /** Forgets what live events have told. Call it when some were missed, since text with gaps would mislead. */
  dropLive(): void {
    for (const live of [this.drafts, this.outputs, this.children]) live.clear();
  }

  #addLive(event: LiveEvent): Update[] {
    switch (event.type) {
      case "text_delta":
      case "reasoning_delta": {
        const { callId, before = "" } = event;
        const draft = this.drafts.get(callId) ?? { text: "", reasoning: "" };
        // Whoever has joined in mid-reply is told what came before.
        const text = before.slice(draft.text.length) + event.text;
        this.drafts.set(callId, draft);
        const isFirst = draft.text === "";
        draft[event.type === "text_delta" ? "text" : "reasoning"] += text;
        if (text === "") return [];
        return [event.type === "text_delta" ? { type: "text", text, isFirst } : { type: "reasoning", text }];
      }
      case "tool_output": {
        const { callId, text } = event;
        const all = (this.outputs.get(callId) ?? "") + text;
        // Cutting it at every piece would copy it at every piece.
        const tail = all.length > 2 * KEPT_OUTPUT_CHARS ? all.slice(-KEPT_OUTPUT_CHARS) : all;
        this.outputs.set(callId, tail);
        return [{ type: "output", callId, text, tail }];
      }
      case "warning":
        return [{ type: "notice", message: event.message }];
      case "child_event": {
        const { session } = event;
        const child = this.children.get(session) ?? new Story({ keepsEntries: false });
        if (event.event.type === "result") this.children.delete(session);
        else this.children.set(session, child);
        return child.add(event.event).map((update) => ({ type: "child_update", session, update }));
      }
      default:
        return [];
    }
  }

  #addStored(event: StoredEvent): Update[] {
    switch (event.type) {
      case "session_opened": {
        const isRecovery = this.status === "running";
        this.dropLive();
        const lost = isRecovery ? [this.#enter({ type: "host_lost", seq: event.seq, at: this.#lastAt })] : [];
        return [...lost, this.#enter({ ...event, isRecovery })];
      }
      case "runner_started":
        return event.isRestart ? [this.#enter(event)] : [];
      case "runner_lost":
        return [...this.#breakOff([...this.drafts.keys()], event.message), this.#enter(event)];
      case "runner_reattached":
      case "warning":
        return [this.#enter(event)];
      case "user_message": {
        const isSteer = this.status === "running" || this.status === "waiting";
        const message = this.#enter({ ...event, isSteer, isCleared: false, isQueued: isSteer });
        this.pending.push(message);
        if (!isSteer) this.status = "running";
        return [message];
      }
      case "steer_taken":
        return dequeue(
          this.pending.slice(0, this.pending.findIndex(({ messageId }) => messageId === event.messageId) + 1),
          event.seq,
        );
      case "model_reply":
        return this.#reply(event);
      case "model_failed":
        if (event.usage) addUsage(this.usage, event.usage);
        return [...this.#breakOff([event.callId], event.message), this.#enter(event)];
      case "tool_call":
        return this.#startCall(event);
      case "tool_result":
        return this.#endCall(event);
      case "wait_opened": {
        if (event.kind !== "child") {
          this.waits.set(event.id, event);
          return [this.#enter(event)];
        }
        const { callId, session = "" } = event;
        const call = this.calls.get(callId);
        return [...(call ? [change(call, { child: session })] : []), { type: "child_started", session }];
      }
      case "waiting":
        this.status = "waiting";
        for (const wait of event.waits) if (wait.kind !== "child") this.waits.set(wait.id, wait);
        return [event];
      case "wait_settled":
        return this.#settle(event);
      case "result":
        return this.#result(event);
      case "rewound":
        return [...this.#leaveRun("rewound"), this.#enter(event), ...this.#markUndone()];
      case "forked":
        [this.usage, this.forkedAt] = [noUsage(), event.seq];
        return [...this.#leaveRun("forked"), this.#enter(event)];
      // A newer host may have events that this version does not know.
      default:
        return [];
    }
  }

  #enter<const Fields extends { at: number }>(fields: Fields, start = fields.at): Fields & Span {
    const entry = { ...fields, start, end: fields.at, isUndone: false };
    if (this.#keepsEntries) this.entries.push(entry as unknown as Entry);
    return entry;
  }

  #reply(event: EventOf<"model_reply">): Update[] {
    const { callId, text, isCompaction } = event;
    const streamed = this.drafts.get(callId)?.text ?? "";
    this.drafts.delete(callId);
    addUsage(this.usage, event.usage);
    // The story began in mid-run.
    if (this.status === "empty") this.status = "running";
    const entry = this.#enter(event, event.at - event.durationMs);
    if (event.aside === "subagent") this.#subagentReplies.add(callId);
    if (isCompaction || event.aside) return [entry];
    this.#lastText = text;
    const rest = text.startsWith(streamed) ? text.slice(streamed.length) : "";
    return rest ? [{ type: "text", text: rest, isFirst: streamed === "" }, entry] : [entry];
  }

  #breakOff(callIds: string[], message: string): Update[] {
    const hadText = callIds.some((id) => this.drafts.get(id)?.text);
    for (const id of callIds) this.drafts.delete(id);
    return hadText ? [{ type: "broke_off", message }] : [];
  }

  #startCall(event: EventOf<"tool_call">): Update[] {
    const { callId } = event;
    // A call that is run again after a crash keeps its entry.
    if (this.calls.has(callId)) return [];
    const approval = this.#approvals.get(callId);
    this.#approvals.delete(callId);
    const call = this.#enter({
      ...event,
      isAbandoned: false,
      ...(approval && { approval }),
      ...(this.#subagentReplies.has(event.replyId) && { isSubagents: true }),
    });
    this.calls.set(callId, call);
    return [call];
  }

  #endCall(result: EventOf<"tool_result">): Update[] {
    const call = this.calls.get(result.callId);
    this.calls.delete(result.callId);
    this.outputs.delete(result.callId);
    // An unknown outcome is recorded by the next host, which may come days later.
    const changed = call ? [change(call, { result, end: result.outcome === "unknown" ? call.end : result.at })] : [];
    return [...changed, { type: "call_ended", result, call }];
  }

  #settle(event: EventOf<"wait_settled">): Update[] {
    const { id, outcome, answer } = event;
    const wait = this.waits.get(id);
    this.waits.delete(id);
    if (this.status === "waiting") this.status = "running";
    if (!wait && id.endsWith("/child")) return [];
    const isYes = answer === true || (answer as { always?: unknown } | null | undefined)?.always === true;
    const isApproval = wait ? wait.kind === "approval" : isYes || answer === false;
    const verdict = outcome === "answered" && isApproval ? (isYes ? "approved" : "denied") : outcome;
    const entry = this.#enter({ ...event, verdict });
    if (isApproval) this.#approvals.set(id, entry);
    return [entry];
  }

  #result(event: EventOf<"result">): Update[] {
    const messages = this.pending.splice(
      0,
      this.pending.findIndex(({ messageId }) => messageId === event.messageId) + 1,
    );
    const clearedIds = new Set(event.clearedMessages?.map(({ messageId }) => messageId));
    const cleared = messages.filter(({ messageId }) => clearedIds.has(messageId));
    const isSaid = event.answer === this.#lastText;
    this.status = this.pending.length > 0 ? "running" : event.reason;
    return [
      ...cleared.map((message) => change(message, { isCleared: true })),
      ...dequeue(messages, event.seq - 1),
      // The first of the others starts the next run.
      ...dequeue(this.pending.slice(0, 1), event.seq),
      ...this.#endWork(),
      this.#enter({ ...event, messages, isSaid }),
    ];
  }

  #leaveRun(status: "rewound" | "forked"): Update[] {
    this.status = status;
    return [...dequeue(this.pending.splice(0)), ...this.#endWork()];
  }

  #endWork(): Update[] {
    this.dropLive();
    const abandoned = Array.from(this.calls.values(), (call) => change(call, { isAbandoned: true }));
    for (const open of [this.calls, this.waits, this.#approvals, this.#subagentReplies]) open.clear();
    this.#lastText = "";
    return abandoned;
  }

  /** A rewind may itself be taken back by a later one, so this goes from the newest entry to the oldest. */
  #markUndone(): Update[] {
    let counted = Number.POSITIVE_INFINITY;
    return this.entries.toReversed().flatMap((entry) => {
      const isUndone = entry.seq > counted;
      if (!isUndone && entry.type === "rewound") counted = entry.to;
      return isUndone === entry.isUndone ? [] : change(entry, { isUndone });
    });
  }
}

type Span = Pick<Entry, "start" | "end" | "isUndone">;

function dequeue(messages: EntryOf<"user_message">[], comesAfter?: number): Update[] {
  return messages.flatMap((message) => (message.isQueued ? change(message, { isQueued: false, comesAfter }) : []));
}

function change<Changed extends Entry>(entry: Changed, fields: Partial<Changed>): Update {
  return { type: "changed", entry: Object.assign(entry, fields) };
}
