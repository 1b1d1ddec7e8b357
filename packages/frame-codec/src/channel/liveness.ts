import { MAX_TIMER_MS } from "@fairlead/internals";
import { positive } from "../codec/limits.ts";

export interface LivenessOptions {
  /** Sends a `transport_keepalive` frame this often. Default: never. */
  keepaliveMs?: number;
  /** Closes with `peer_dead` after this long with no byte from the peer, which must send keepalives. Default: never. */
  deadAfterMs?: number;
}

const CHECKS_PER_DEADLINE = 4;

/** Its timers never keep the process alive. */
export class Liveness {
  #timers: NodeJS.Timeout[] = [];
  #silentChecks = 0;

  start({ keepaliveMs, deadAfterMs }: LivenessOptions, sendKeepalive: () => void, onDead: () => void): void {
    this.stop();
    this.heard();
    if (keepaliveMs !== undefined) this.#every(positive("keepaliveMs", keepaliveMs), sendKeepalive);
    if (deadAfterMs === undefined) return;
    // Counts checks instead of elapsed time: if this process was blocked or suspended, the peer's bytes may be unread.
    this.#every(positive("deadAfterMs", deadAfterMs) / CHECKS_PER_DEADLINE, () => {
      if (++this.#silentChecks > CHECKS_PER_DEADLINE) onDead();
    });
  }

  heard(): void {
    this.#silentChecks = 0;
  }

  stop(): void {
    for (const timer of this.#timers.splice(0)) clearInterval(timer);
  }

  #every(ms: number, action: () => void): void {
    this.#timers.push(setInterval(action, Math.min(ms, MAX_TIMER_MS)).unref());
  }
}
