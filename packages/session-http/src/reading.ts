// What can be told of sessions without opening them.
import type { Store } from "@fairlead/durable-outbox";
import { noUsage } from "@fairlead/internals";
import { describeSession, listSessions, readSession, type StoredEvent } from "@fairlead/live-session/host";
import type { SessionEntry } from "./api/types.ts";
import type { Pending, Work } from "./work/work.ts";

const RECORDS_PER_READ = 64;
/** A page exceeds this only if it holds a single event. */
const PAGE_CHARS = 8 * 2 ** 20;

export interface Found {
  entry: SessionEntry;
  firstSeq: number;
  lastSeq: number;
}

type Member = Pick<SessionEntry, "name" | "owner" | "parent">;

export async function findSession(store: Store, work: Work, name: string): Promise<Found | undefined> {
  const pending = await work.pending?.(name);
  const described = await describeSession(store, name);
  if (!described) return pending && { entry: withPending(undefined, pending), firstSeq: 1, lastSeq: 0 };
  const { firstSeq, lastSeq, ...entry } = described;
  return { entry: pending ? withPending(entry, pending) : entry, firstSeq, lastSeq };
}

/** The session at the top of this one's family. It need not exist. */
export async function rootOf(store: Store, session: Member): Promise<Member> {
  const { parent: name } = session;
  return name === undefined ? session : rootOf(store, (await describeSession(store, name)) ?? { name });
}

/** Without children, the most recently changed first. */
export async function allSessions(store: Store, work: Work, owner: string | undefined): Promise<SessionEntry[]> {
  const pending = (await work.allPending?.(owner)) ?? [];
  const entries = new Map<string, SessionEntry>(
    (await listSessions(store, { owner })).map((entry) => [entry.name, entry]),
  );
  for (const task of pending) entries.set(task.name, withPending(entries.get(task.name), task));
  return [...entries.values()].filter(({ parent }) => parent === undefined).sort((a, b) => b.updatedAt - a.updatedAt);
}

function withPending(entry: SessionEntry | undefined, task: Pending): SessionEntry {
  const { name, owner, status, problem, updatedAt } = task;
  // A worker that is still opening the session has it too.
  const isHosted = status === "running" || entry?.isHosted === true;
  if (!entry) return { name, owner, status, isHosted, problem, createdAt: updatedAt, updatedAt, usage: noUsage() };
  const isAhead = status === "idle" || (status === "running" && entry.status !== "idle");
  return { ...entry, owner: entry.owner ?? owner, ...(!isAhead && { status, isHosted, problem }) };
}

/** About `limit` events that end at `through`. The time taken does not grow with the session's length. */
export async function readBackwards(
  store: Store,
  name: string,
  { firstSeq, through, limit, signal }: { firstSeq: number; through: number; limit: number; signal: AbortSignal },
): Promise<{ events: StoredEvent[]; after: number }> {
  let [after, chars, isFull, events] = [through, 0, false, [] as StoredEvent[]];
  while (after > 0 && events.length < limit && chars < PAGE_CHARS && !isFull) {
    const end = after;
    after = end - RECORDS_PER_READ < firstSeq ? 0 : end - RECORDS_PER_READ;
    const earlier: StoredEvent[] = [];
    for await (const event of readSession(store, name, { after, signal })) {
      if (event.seq > end) break;
      earlier.push(event);
      chars += JSON.stringify(event).length;
      while (chars > PAGE_CHARS && earlier.length + events.length > 1) {
        const oldest = earlier.shift() as StoredEvent;
        [after, isFull] = [oldest.seq, true];
        chars -= JSON.stringify(oldest).length;
      }
    }
    events = [...earlier, ...events];
  }
  return { events, after };
}
