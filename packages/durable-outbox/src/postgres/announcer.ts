import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "./database.ts";

/** The pause between announcements doubles while commits keep coming, so that busy workers leave the server's lock free. */
const PAUSE_MS = { first: 10, longest: 100 };

/**
 * Tells other processes which logs have grown. A transaction that notifies holds a lock on the whole server until its
 * commit is on disk, so appends that did so could never share a flush. An announcement writes nothing, so it waits for no disk.
 * An announcement may be lost, with its process or its connection, so followers also poll.
 */
export class Announcer {
  readonly #db: Database;
  readonly #channel: string;
  readonly #names = new Set<string>();
  readonly #closed = new AbortController();
  #sending: Promise<void> | undefined;

  constructor(db: Database, channel: string) {
    this.#db = db;
    this.#channel = channel;
  }

  add(name: string): void {
    this.#names.add(name);
    this.#sending ??= this.#send();
  }

  /** Sends what is still owed. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#sending;
  }

  async #send(): Promise<void> {
    // Lets the rest of this commit's logs be added.
    await Promise.resolve();
    for (let pauseMs = PAUSE_MS.first; this.#names.size > 0; pauseMs = Math.min(2 * pauseMs, PAUSE_MS.longest)) {
      const names = [...this.#names];
      this.#names.clear();
      await this.#db.notify(this.#channel, names);
      await sleep(pauseMs, undefined, { signal: this.#closed.signal }).catch(() => {});
    }
    this.#sending = undefined;
  }
}
