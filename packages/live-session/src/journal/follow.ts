import { abortable } from "@fairlead/internals";
import type { SessionError } from "../errors.ts";
import { type SessionEvent, toEvent } from "./events.ts";
import type { Journal } from "./journal.ts";
import { readRecords } from "./reader.ts";

/** A listener that is further behind than either of these loses its live events, and catches up from the store. */
const MAX_QUEUED_EVENTS = 10_000;
const MAX_QUEUED_CHARS = 16 * 2 ** 20;

/** The stored events after `after`, then all events as they happen. No stored event is missed or repeated. */
export async function* followJournal(
  journal: Journal,
  { after, signal }: { after: number; signal: AbortSignal | undefined },
): AsyncGenerator<SessionEvent> {
  /** The events that came after the record `queueFrom`. */
  let queue: SessionEvent[] = journal.draft ? [{ type: "text_delta", at: Date.now(), text: "", ...journal.draft }] : [];
  let queueFrom = journal.durableSeq;
  let queuedChars = 0;
  let seq = after;
  let wake = (): void => {};
  const listener = (event: SessionEvent): void => {
    queuedChars += charsOf(event);
    if (queue.push(event) > MAX_QUEUED_EVENTS || queuedChars > MAX_QUEUED_CHARS) {
      [queue, queueFrom, queuedChars] = [[], journal.durableSeq, 0];
    }
    wake();
  };
  const onEnd = (): void => wake();
  journal.listeners.add(listener);
  journal.signal.addEventListener("abort", onEnd);
  try {
    for (;;) {
      signal?.throwIfAborted();
      if (seq < queueFrom) {
        const [from, to] = [seq, queueFrom];
        for await (const entry of readRecords(journal.store, journal.name, { after: from, limit: to - from, signal })) {
          if (entry.seq > to) break;
          const event = entry.record && toEvent(entry.record, entry.seq);
          if (event) yield event;
        }
        seq = to;
        continue;
      }
      const event = queue.shift();
      if (event) {
        queuedChars -= charsOf(event);
        if ("seq" in event && event.seq <= seq) continue;
        if ("seq" in event) seq = event.seq;
        yield event;
      } else if (!journal.signal.aborted) {
        await abortable(new Promise<void>((resolve) => (wake = resolve)), signal);
      } else if ((journal.signal.reason as SessionError).code === "closed") return;
      else throw journal.signal.reason;
    }
  } finally {
    journal.listeners.delete(listener);
    journal.signal.removeEventListener("abort", onEnd);
  }
}

function charsOf(event: SessionEvent): number {
  if (event.type === "child_event") return charsOf(event.event);
  const parts = "parts" in event ? (event.parts ?? []) : [];
  const imageChars = parts.reduce((sum, part) => sum + (part.type === "image" ? part.data.length : 0), 0);
  return imageChars + ("text" in event ? (event.text?.length ?? 0) : "content" in event ? event.content.length : 0);
}
