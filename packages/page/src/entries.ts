import { addUsage, noUsage } from "@fairlead/internals/usage";
import type { SessionUsage, StoredEvent, Wait } from "@fairlead/live-session/host";

type EventOf<Type extends StoredEvent["type"]> = Extract<StoredEvent, { type: Type }>;
export type CallFiles = NonNullable<EventOf<"tool_result">["files"]>;

type Content =
  | { kind: "user"; text: string }
  | { kind: "model"; reply: EventOf<"model_reply"> }
  | { kind: "tool"; call: EventOf<"tool_call">; result?: EventOf<"tool_result">; child?: string }
  | { kind: "fault" | "recovery" | "wait"; text: string; rewoundTo?: number }
  | { kind: "result"; result: EventOf<"result">; isSaid: boolean };

/**
 * One item of the conversation, and its stretch of the timeline. Times are in milliseconds since the epoch, and `seq` is
 * that of its first event.
 */
export type Entry = { seq: number; start: number; end: number; isUndone?: boolean } & Content;

export async function tellStory(events: AsyncIterable<StoredEvent>): Promise<Story> {
  const story = new Story();
  for await (const event of events) story.add(event);
  return story;
}

/**
 * Turns events into entries: it pairs calls with their results, and marks crashes. A host's death has no event, so it
 * is inferred when the next host opens the session in mid-run. The events may start in the middle of a session.
 */
export class Story {
  readonly entries: Entry[] = [];
  readonly models: Set<string> = new Set();
  readonly usage: SessionUsage = noUsage();
  /** The sub-agents of the session that this one was forked from. */
  readonly inherited: Set<string> = new Set();
  /** Those that someone can answer now. */
  readonly waits: Map<string, Wait> = new Map();
  crashes = 0;
  status = "empty";
  readonly #running = new Map<string, Entry & { kind: "tool" }>();
  #newestMessage: string | undefined;
  #lastText = "";
  #previousAt = 0;

  /** Gives the earlier entries that the event has changed. New ones are at the end of `entries`. */
  add(event: StoredEvent): Entry[] {
    if ((event.type === "model_reply" || event.type === "model_failed") && event.usage)
      addUsage(this.usage, event.usage);
    const changed = this.#apply(event) ?? [];
    this.#previousAt = event.at;
    return changed;
  }

  #apply(event: StoredEvent): Entry[] | void {
    const { seq, at } = event;
    const push = (content: Content, start = at, end = at): void =>
      void this.entries.push({ seq, start, end, ...content });
    switch (event.type) {
      case "session_opened":
        this.models.add(event.model);
        if (this.status !== "unfinished") return;
        this.crashes++;
        push({ kind: "fault", text: "The host stopped in mid-run." }, this.#previousAt, this.#previousAt);
        return push({ kind: "recovery", text: "A new host goes on from the journal." });
      case "runner_lost":
        this.crashes++;
        return push({ kind: "fault", text: `The runner was lost. ${event.message}` });
      case "runner_started":
        if (event.isRestart) push({ kind: "recovery", text: "A new runner goes on from the journal." });
        return;
      case "runner_reattached":
        return push({ kind: "recovery", text: "The connection to the runner broke, and was made again." });
      case "wait_opened": {
        if (event.kind === "child") return this.#amend(event.callId, { child: event.session });
        this.waits.set(event.id, event);
        const subject = JSON.stringify(event.details ?? event.arguments);
        return push({ kind: "wait", text: `Waits for ${event.kind} ${event.id}: ${event.name} ${subject}` });
      }
      case "waiting":
        this.status = "waiting";
        for (const wait of event.waits) if (wait.kind !== "child") this.waits.set(wait.id, wait);
        return;
      case "wait_settled": {
        this.status = "unfinished";
        const text = `${event.id} ${describeEnd(event, this.waits.get(event.id)?.kind)}`;
        this.waits.delete(event.id);
        return event.id.endsWith("/child") ? undefined : push({ kind: "wait", text });
      }
      case "rewound":
        this.status = "taken back";
        push({
          kind: "recovery",
          text: `Taken back to event ${event.to}. What lies between no longer counts.`,
          rewoundTo: event.to,
        });
        return this.#markUndone();
      case "forked":
        // What came before was paid for by the session that it was copied from.
        Object.assign(this.usage, noUsage(), { cost: undefined });
        this.status = "forked";
        this.waits.clear();
        for (const entry of this.entries) if (entry.kind === "tool" && entry.child) this.inherited.add(entry.child);
        return push({ kind: "recovery", text: `Forked from session ${event.from} here.` });
      case "warning":
        return push({ kind: "fault", text: event.message });
      case "user_message":
        this.#newestMessage = event.messageId;
        if (this.status !== "waiting") this.status = "unfinished";
        return push({ kind: "user", text: event.text });
      case "model_reply":
        this.#lastText = event.text;
        return push({ kind: "model", reply: event }, at - event.durationMs);
      case "model_failed":
        return push({ kind: "fault", text: `Model call, attempt ${event.attempt}: ${event.message}` });
      case "tool_call": {
        const entry = { seq, start: at, end: at, kind: "tool" as const, call: event };
        this.#running.set(event.callId, entry);
        return void this.entries.push(entry);
      }
      case "tool_result": {
        const changed = this.#amend(event.callId, { result: event, ...(event.outcome !== "unknown" && { end: at }) });
        this.#running.delete(event.callId);
        return changed;
      }
      case "result":
        if (event.messageId === (this.#newestMessage ?? event.messageId)) this.status = event.reason;
        this.waits.clear();
        return push({ kind: "result", result: event, isSaid: event.answer === this.#lastText });
    }
  }

  #amend(callId: string, fields: Partial<Entry & { kind: "tool" }>): Entry[] {
    const entry = this.#running.get(callId);
    return entry ? [Object.assign(entry, fields)] : [];
  }

  /** A rewind may itself be taken back by a later one, so this goes from the newest entry to the oldest. */
  #markUndone(): Entry[] {
    let counted = Number.POSITIVE_INFINITY;
    return this.entries.toReversed().filter((entry) => {
      const [wasUndone, isUndone] = [entry.isUndone ?? false, entry.seq > counted];
      if (!isUndone && "rewoundTo" in entry) counted = entry.rewoundTo ?? counted;
      entry.isUndone = isUndone;
      return isUndone !== wasUndone;
    });
  }
}

function describeEnd({ outcome, answer }: EventOf<"wait_settled">, kind: string | undefined): string {
  if (outcome !== "answered") return outcome;
  if (kind !== "approval") return `answered: ${JSON.stringify(answer)}`;
  return answer === true ? "approved" : `denied${typeof answer === "string" ? `: ${answer}` : ""}`;
}
