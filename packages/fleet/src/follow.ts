import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "@fairlead/durable-outbox";
import { readSession, SessionError, type StoredEvent } from "@fairlead/live-session/host";
import type { Task } from "./task.ts";

const POLL_MS = 250;

/** The session's events from its start until the task has ended. The session need not exist yet. */
export async function* followTask(
  store: Store,
  name: string,
  get: (signal: AbortSignal) => Promise<Task>,
  signal?: AbortSignal,
): AsyncGenerator<StoredEvent> {
  const ended = new AbortController();
  const until = signal ? AbortSignal.any([signal, ended.signal]) : ended.signal;
  const pause = (): Promise<void> => sleep(POLL_MS, undefined, { signal: until }).catch(() => {});
  const watching = (async () => {
    while (!until.aborted && ["queued", "running"].includes((await get(until)).status)) await pause();
  })().finally(() => ended.abort());
  watching.catch(() => {});

  let shown = 0;
  async function* read(options: { follow?: boolean; signal?: AbortSignal }): AsyncGenerator<StoredEvent> {
    let count = 0;
    try {
      for await (const event of readSession(store, name, options)) {
        if (++count <= shown) continue;
        shown++;
        yield event;
      }
    } catch (error) {
      if (!options.signal?.aborted && !(error instanceof SessionError && error.code === "not_found")) throw error;
    }
  }

  try {
    while (!until.aborted) {
      yield* read({ follow: true, signal: until });
      await pause();
    }
    signal?.throwIfAborted();
    await watching;
    // The follower may have been behind when the task ended.
    yield* read({ signal });
    signal?.throwIfAborted();
  } finally {
    ended.abort();
  }
}
