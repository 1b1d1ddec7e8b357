import { addUsage, noUsage } from "@fairlead/internals";
import type { SessionUsage, StoredEvent } from "@fairlead/live-session/host";

type EventOf<Type extends StoredEvent["type"]> = Extract<StoredEvent, { type: Type }>;

/** One item of the conversation, and its stretch of the timeline. Times are in milliseconds since the epoch. */
export type Entry = { start: number; end: number } & (
  | { kind: "user"; text: string }
  | { kind: "model"; reply: EventOf<"model_reply"> }
  | { kind: "tool"; call: EventOf<"tool_call">; result?: EventOf<"tool_result">; child?: string }
  | { kind: "fault" | "recovery" | "wait"; text: string }
  | { kind: "result"; result: EventOf<"result"> }
);

export interface Story {
  entries: Entry[];
  models: Set<string>;
  usage: SessionUsage;
  crashes: number;
  /** The sub-agents of the session that this one was forked from. */
  inherited: Set<string>;
  status: string;
}

/** Pairs calls with their results, and names the crashes. A dead host shows only by the next one opening in mid-run. */
export async function tellStory(events: AsyncIterable<StoredEvent>): Promise<Story> {
  const usage: SessionUsage = noUsage();
  const story: Story = { entries: [], models: new Set(), usage, crashes: 0, inherited: new Set(), status: "empty" };
  const { entries } = story;
  const running = new Map<string, Entry & { kind: "tool" }>();
  let newestMessage: string | undefined;
  let previousAt = 0;

  for await (const event of events) {
    const now = { start: event.at, end: event.at };
    if ((event.type === "model_reply" || event.type === "model_failed") && event.usage) addUsage(usage, event.usage);
    switch (event.type) {
      case "session_opened":
        story.models.add(event.model);
        if (story.status !== "unfinished") break;
        story.crashes++;
        entries.push({ start: previousAt, end: previousAt, kind: "fault", text: "The host stopped in mid-run." });
        entries.push({ ...now, kind: "recovery", text: "A new host goes on from the journal." });
        break;
      case "runner_lost":
        story.crashes++;
        entries.push({ ...now, kind: "fault", text: `The runner was lost. ${event.message}` });
        break;
      case "runner_started":
        if (event.isRestart) entries.push({ ...now, kind: "recovery", text: "A new runner goes on from the journal." });
        break;
      case "runner_reattached":
        entries.push({ ...now, kind: "recovery", text: "The connection to the runner broke, and was made again." });
        break;
      case "wait_opened":
        if (event.kind === "child") Object.assign(running.get(event.callId) ?? {}, { child: event.session });
        else
          entries.push({
            ...now,
            kind: "wait",
            text: `Waits for ${event.kind} ${event.id}: ${event.name} ${JSON.stringify(event.details ?? event.arguments)}`,
          });
        break;
      case "waiting":
        story.status = "waiting";
        break;
      case "wait_settled":
        story.status = "unfinished";
        if (event.id.endsWith("/child")) break;
        entries.push({
          ...now,
          kind: "wait",
          text: `${event.id} ${event.outcome}${event.outcome === "answered" ? `: ${JSON.stringify(event.answer)}` : ""}`,
        });
        break;
      case "rewound":
        entries.push({
          ...now,
          kind: "recovery",
          text: `Taken back to event ${event.to}. What lies between no longer counts.`,
        });
        break;
      case "forked":
        // What came before was paid for by the session that it was copied from.
        Object.assign(usage, noUsage(), { cost: undefined });
        story.status = "forked";
        for (const entry of entries) if (entry.kind === "tool" && entry.child) story.inherited.add(entry.child);
        entries.push({ ...now, kind: "recovery", text: `Forked from session ${event.from} here.` });
        break;
      case "warning":
        entries.push({ ...now, kind: "fault", text: event.message });
        break;
      case "user_message":
        [newestMessage, story.status] = [event.messageId, "unfinished"];
        entries.push({ ...now, kind: "user", text: event.text });
        break;
      case "model_reply":
        entries.push({ start: event.at - event.durationMs, end: event.at, kind: "model", reply: event });
        break;
      case "model_failed":
        entries.push({ ...now, kind: "fault", text: `Model call, attempt ${event.attempt}: ${event.message}` });
        break;
      case "tool_call": {
        const entry = { ...now, kind: "tool" as const, call: event };
        running.set(event.callId, entry);
        entries.push(entry);
        break;
      }
      case "tool_result": {
        const entry = running.get(event.callId);
        running.delete(event.callId);
        if (entry) Object.assign(entry, { result: event, end: event.outcome === "unknown" ? entry.start : event.at });
        break;
      }
      case "result":
        if (event.messageId === newestMessage) story.status = event.reason;
        entries.push({ ...now, kind: "result", result: event });
        break;
    }
    previousAt = event.at;
  }
  return story;
}
