import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { Database } from "./database.ts";

const RECONNECT_MS = 250;
/** A connection that is only listened to gives no sign when the network drops it. */
const HEALTH_CHECK_MS = 5000;

/**
 * Passes on a channel's notifications until `signal` aborts. Those sent while it was not connected are lost, so each
 * new connection begins with a call that names no log. Never rejects.
 */
export async function listen(
  db: Database,
  channel: string,
  onChange: (name?: string) => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    await listenOnce(db, channel, onChange, signal).catch(() => {});
    await sleep(RECONNECT_MS * (0.5 + Math.random()), undefined, { signal, ref: false }).catch(() => {});
  }
}

async function listenOnce(
  db: Database,
  channel: string,
  onChange: (name?: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const client = db.newClient() as pg.Client & { unref(): void };
  const broken = new AbortController();
  const hangUp = (): void => {
    broken.abort();
    client.connection.stream.destroy();
  };
  client.on("error", hangUp).on("notification", ({ payload }) => onChange(payload));
  signal.addEventListener("abort", hangUp);
  try {
    await client.connect();
    client.unref();
    await client.query(`LISTEN "${channel}"`);
    onChange();
    for (;;) {
      await sleep(HEALTH_CHECK_MS, undefined, { signal: broken.signal, ref: false });
      await client.query("SELECT");
    }
  } finally {
    signal.removeEventListener("abort", hangUp);
    hangUp();
  }
}
