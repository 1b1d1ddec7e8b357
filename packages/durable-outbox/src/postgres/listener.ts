import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { Database } from "./database.ts";

const RECONNECT_MS = 250;

export interface ListenerOptions {
  channel: string;
  /** Statements that each new connection begins with. */
  setUp: string;
  /** A connection that is only listened to gives no sign when the network drops it, so it is asked this often. */
  checkEveryMs: number;
  /** What was sent while there was no connection is lost, so each new one begins with a call that names no log. */
  onChange(this: void, name?: string): void;
}

/** A connection that passes on a channel's notifications. Once it has been asked for, it is made again until `close`. */
export class Listener {
  readonly #db: Database;
  readonly #options: ListenerOptions;
  readonly #closed = new AbortController();
  #connecting: Promise<void> | undefined;
  #reconnect: NodeJS.Timeout | undefined;

  constructor(db: Database, options: ListenerOptions) {
    this.#db = db;
    this.#options = options;
  }

  /** Resolves once there is a connection, and rejects if this try at one fails. */
  connect(): Promise<void> {
    return (this.#connecting ??= new Promise((resolve, reject) => {
      clearTimeout(this.#reconnect);
      this.#listen(resolve).catch((error: unknown) => {
        reject(error);
        this.#connecting = undefined;
        if (this.#closed.signal.aborted) return;
        this.#db.brokenAt = performance.now();
        const delayMs = RECONNECT_MS * (0.5 + Math.random());
        this.#reconnect = setTimeout(() => void this.connect().catch(() => {}), delayMs).unref();
      });
    }));
  }

  close(): void {
    clearTimeout(this.#reconnect);
    this.#closed.abort();
  }

  async #listen(onConnected: () => void): Promise<never> {
    const { channel, setUp, checkEveryMs, onChange } = this.#options;
    const { signal } = this.#closed;
    const client = this.#db.newClient() as pg.Client & { unref(): void };
    const broken = new AbortController();
    const hangUp = (): void => {
      broken.abort();
      client.connection.stream.destroy();
    };
    client.on("error", hangUp).on("notification", ({ payload }) => onChange(payload));
    signal.addEventListener("abort", hangUp);
    try {
      await client.connect();
      await client.query(setUp);
      await client.query(`LISTEN "${channel}"`);
      client.unref();
      onConnected();
      onChange();
      for (;;) {
        await sleep(checkEveryMs, undefined, { signal: broken.signal, ref: false });
        await client.query("SELECT");
      }
    } finally {
      signal.removeEventListener("abort", hangUp);
      hangUp();
    }
  }
}
