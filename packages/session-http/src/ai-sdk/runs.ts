// A session's latest events, in the stretches that a chat shows as one exchange.
import type { StoredEvent } from "@fairlead/live-session/host";
import { Story } from "@fairlead/live-session/story";
import type { SessionClient } from "../client.ts";
import { unlessMissing } from "../errors.ts";

export interface Runs {
  /** Each goes from a message to an idle session until every message has its result. Undone events are left out. */
  ended: StoredEvent[][];
  underWay: StoredEvent[] | undefined;
  /** Follow the session after this. */
  through: number;
}

/** Reads back until it has `count` events and the start of a run, or the session's start. One that does not exist has no runs. */
export async function readRuns(
  client: SessionClient,
  name: string,
  { count, signal }: { count: number; signal: AbortSignal | undefined },
): Promise<Runs> {
  const latest = await client.history(name, { signal }).catch(unlessMissing);
  let [events, after] = [latest?.events ?? [], latest?.after ?? 0];
  const firstEnd = (): number => events.findIndex(({ type }) => type === "result");
  const hasStart = (): boolean =>
    firstEnd() >= 0 && events.findLastIndex(({ type }) => type === "user_message") > firstEnd();
  while (after > 0 && (events.length < count || !hasStart())) {
    const earlier = await client.history(name, { through: after, signal });
    [events, after] = [[...earlier.events, ...events], earlier.after];
  }

  const story = new Story();
  const runs: StoredEvent[][] = [];
  for (const event of after > 0 ? events.slice(firstEnd() + 1) : events) {
    if (story.pending.length === 0 && event.type === "user_message") runs.push([event]);
    else if (story.pending.length > 0) runs.at(-1)?.push(event);
    story.add(event);
  }
  const underWay = story.pending.length > 0 ? runs.pop() : undefined;
  const undone = new Set(story.entries.flatMap(({ seq, isUndone }) => (isUndone ? seq : [])));
  const ended = runs.map((run) => run.filter(({ seq }) => !undone.has(seq)));
  return { ended: ended.filter(([first]) => first?.type === "user_message"), underWay, through: latest?.through ?? 0 };
}

/** The id of the assistant's message in the run that starts with this event. */
export function replyIdOf({ seq }: { seq: number }): string {
  return `run-${seq}`;
}
