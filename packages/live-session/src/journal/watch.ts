// Follows a session from any process: its stored events from the journal, and its live ones as its host publishes them.
import type { Store } from "@fairlead/durable-outbox";
import { abortable } from "@fairlead/internals";
import { z } from "zod";
import { parseOptions } from "../errors.ts";
import { type LiveEvent, type SessionEvent, toEvent } from "./events.ts";
import { afterSchema } from "./queries.ts";
import { checkFormat, logName, readRecords } from "./reader.ts";

/** A reader that is further behind loses live events. */
const MAX_QUEUED_CHARS = 4 * 2 ** 20;
const MAX_ENDED_CALLS = 1000;

/** `after` is the `seq` of the last record that was durable before the event. */
const publishedSchema = z.object({
  after: z.int(),
  event: z.looseObject({ type: z.string(), at: z.number(), callId: z.string().optional() }),
});

/**
 * Each stored event after `after`, and the live ones in their places between them, until `signal` aborts. It waits for a
 * session that does not exist yet. Live events come from a host that uses the same `Store`, or the same Postgres.
 */
export async function* watchSession(
  store: Store,
  name: string,
  options: { after?: number; signal?: AbortSignal } = {},
): AsyncGenerator<SessionEvent> {
  let { after: seq } = parseOptions(afterSchema, options);
  const start = seq;
  const ended = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, ended.signal]) : ended.signal;
  const queue: (z.infer<typeof publishedSchema> & { chars: number })[] = [];
  /** Where the latest calls ended. A word that comes after its call's whole text is left out. */
  const endings = new Map<string | undefined, number>();
  let queuedChars = 0;
  let wake = (): void => {};
  const unsubscribe = store.subscribe?.(logName(name), (message) => {
    const { data } = publishedSchema.safeParse(message);
    if (!data || data.after < start || queuedChars > MAX_QUEUED_CHARS) return;
    const chars = JSON.stringify(message).length;
    queuedChars += chars;
    queue.push({ ...data, chars });
    wake();
  });
  const records = readRecords(store, name, { after: seq, follow: true, signal });
  try {
    if (seq > 0) checkFormat(name, (await abortable(store.stat(logName(name)), signal))?.cursor);
    for (;;) {
      const next = records.next();
      let isSettled = false;
      const settle = (): void => {
        isSettled = true;
        wake();
      };
      next.then(settle, settle);
      for (;;) {
        const live = queue[0] && queue[0].after <= seq ? queue.shift() : undefined;
        if (live) {
          queuedChars -= live.chars;
          if (live.after >= (endings.get(live.event.callId) ?? 0)) yield live.event as LiveEvent;
        } else if (isSettled) break;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
      const entry = await next;
      if (entry.done) return;
      seq = entry.value.seq;
      const event = entry.value.record && toEvent(entry.value.record, seq);
      if (event?.type === "model_reply" || event?.type === "model_failed" || event?.type === "tool_result") {
        endings.set(event.callId, seq);
        if (endings.size > MAX_ENDED_CALLS) endings.delete(endings.keys().next().value);
      }
      if (event) yield event;
    }
  } finally {
    unsubscribe?.();
    ended.abort();
    await records.return(undefined).catch(() => {});
  }
}
