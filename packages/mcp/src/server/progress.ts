const BATCH_MS = 50;
const MAX_HELD_CHARS = 64 * 1024;

export interface ProgressSender {
  add(text: string): void;
  /** Sends what is held, and nothing after it. */
  end(): Promise<void>;
}

/**
 * Batches output, and keeps only its tail for a slow reader. While a tool is silent it sends "", so the client keeps
 * waiting.
 */
export function progressSender(send: (text: string) => Promise<void>, tickMs: number): ProgressSender {
  let held = "";
  let batch: NodeJS.Timeout | undefined;
  let sending: Promise<void> | undefined;

  function flush(): void {
    batch = undefined;
    if (sending) return schedule();
    const text = held.toWellFormed();
    held = "";
    tick.refresh();
    sending = send(text)
      .catch(() => {}) // The client has left, which the call learns from its signal.
      .then(() => (sending = undefined));
  }
  function schedule(): void {
    batch ??= setTimeout(flush, BATCH_MS);
  }
  const tick = setInterval(schedule, tickMs);

  return {
    add(text) {
      held += text;
      if (held.length > 2 * MAX_HELD_CHARS) held = `[…]${held.slice(-MAX_HELD_CHARS)}`;
      schedule();
    },
    async end() {
      clearInterval(tick);
      clearTimeout(batch);
      await sending;
      if (held) await send(held.toWellFormed()).catch(() => {});
    },
  };
}
