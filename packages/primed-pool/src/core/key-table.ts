import type { EvictionReason, PrimeSpec } from "../types.ts";
import { type KeyServices, PrimedKey } from "./primed-key.ts";

interface Entry {
  primed: PrimedKey;
  pins: number;
  /** Set when the entry is marked for eviction. It is evicted once its last user has left. */
  retiredFor?: EvictionReason;
  isReleasing: boolean;
  idleSince: number;
  idleTimer?: NodeJS.Timeout;
  gone: PromiseWithResolvers<void>;
}

interface Waiter {
  spec: PrimeSpec;
  grant(pin: Pin): void;
}

/** While it is held, the key is not evicted. */
export interface Pin {
  primed: PrimedKey;
  unpin(): void;
}

/** Which keys hold a session. An entry counts against `maxSessions` from before its primer until after its release. */
export class KeyTable {
  readonly #services: KeyServices;
  readonly #maxSessions: number;
  readonly #idleMs: number;
  /** Least recently used first. */
  readonly #entries = new Set<Entry>();
  readonly #versions = new Map<string, Set<Entry>>();
  readonly #waiters = new Set<Waiter>();
  #releasing = 0;

  constructor(services: KeyServices, { maxSessions, idleMs }: { maxSessions: number; idleMs: number }) {
    this.#services = services;
    this.#maxSessions = maxSessions;
    this.#idleMs = idleMs;
  }

  get size(): number {
    return this.#entries.size;
  }

  /** Callers line up behind one that waits for room. Otherwise keys in constant use would keep it out for ever. */
  async pin(spec: PrimeSpec, signal: AbortSignal): Promise<Pin> {
    signal.throwIfAborted();
    const pin = this.#waiters.size === 0 && this.#tryPin(spec);
    if (pin) return pin;
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiters.delete(waiter);
        reject(signal.reason);
        // Deferred, because the same signal may be about to abort the next waiter too.
        queueMicrotask(() => this.#serveWaiters());
      };
      const waiter: Waiter = {
        spec,
        grant: (granted) => {
          this.#waiters.delete(waiter);
          signal.removeEventListener("abort", leave);
          resolve(granted);
        },
      };
      signal.addEventListener("abort", leave, { once: true });
      this.#waiters.add(waiter);
      this.#serveWaiters();
    });
  }

  /** Resolves, with whether there was anything to evict, once the decisions in progress have ended and it is gone. */
  async evict(key: string): Promise<boolean> {
    return this.#retireAll([...(this.#versions.get(key) ?? [])], "requested");
  }

  async close(): Promise<void> {
    await this.#retireAll([...this.#entries], "close");
  }

  async #retireAll(entries: Entry[], reason: EvictionReason): Promise<boolean> {
    for (const entry of entries) this.#retire(entry, reason);
    await Promise.all(entries.map(({ gone }) => gone.promise));
    return entries.length > 0;
  }

  #serveWaiters(): void {
    for (const waiter of this.#waiters) {
      const sizeBefore = this.#entries.size;
      const pin = this.#tryPin(waiter.spec);
      if (!pin) return this.#makeRoom();
      waiter.grant(pin);
      if (this.#entries.size === sizeBefore) continue;
      // All who wait for the new entry share it, wherever they stand in line.
      for (const other of this.#waiters) {
        const shared = other.spec.key === waiter.spec.key && pin.primed.matches(other.spec) && this.#tryPin(other.spec);
        if (shared) other.grant(shared);
      }
    }
  }

  #makeRoom(): void {
    if (this.#releasing > 0) return;
    for (const entry of this.#entries) if (entry.pins === 0) return this.#retire(entry, "capacity");
  }

  #tryPin(spec: PrimeSpec): Pin | undefined {
    const entry = this.#find(spec) ?? this.#create(spec);
    if (!entry) return undefined;
    entry.pins++;
    return { primed: entry.primed, unpin: () => this.#unpin(entry) };
  }

  /** Also retires the key's other versions. One that was replaced but is still in use can be taken back. */
  #find(spec: PrimeSpec): Entry | undefined {
    let found: Entry | undefined;
    for (const entry of this.#versions.get(spec.key) ?? []) {
      if (entry.isReleasing || (entry.retiredFor && entry.retiredFor !== "reprime")) continue;
      const reason = entry.primed.staleness ?? (entry.primed.matches(spec) ? undefined : "reprime");
      if (reason) this.#retire(entry, reason);
      else found = entry;
    }
    if (found) found.retiredFor = undefined;
    return found;
  }

  #create(spec: PrimeSpec): Entry | undefined {
    if (this.#entries.size >= this.#maxSessions) return undefined;
    const primed = new PrimedKey(spec, this.#services);
    const entry: Entry = { primed, pins: 0, idleSince: 0, isReleasing: false, gone: Promise.withResolvers() };
    this.#entries.add(entry);
    this.#versions.set(spec.key, (this.#versions.get(spec.key) ?? new Set<Entry>()).add(entry));
    return entry;
  }

  #unpin(entry: Entry): void {
    if (--entry.pins > 0) return;
    const reason = entry.retiredFor ?? (entry.primed.session ? entry.primed.staleness : "failing");
    if (reason) return this.#retire(entry, reason);
    this.#entries.delete(entry);
    this.#entries.add(entry);
    entry.idleSince = performance.now();
    if (!entry.idleTimer) this.#watchIdle(entry, this.#idleMs);
    this.#serveWaiters();
  }

  /** The timer is not set again for each decision: when it fires early, it waits out the rest. */
  #watchIdle(entry: Entry, ms: number): void {
    const check = (): void => {
      entry.idleTimer = undefined;
      if (entry.pins > 0) return;
      const leftMs = entry.idleSince + this.#idleMs - performance.now();
      if (leftMs > 0) this.#watchIdle(entry, Math.ceil(leftMs));
      else this.#retire(entry, "idle");
    };
    entry.idleTimer = setTimeout(check, ms).unref();
  }

  #retire(entry: Entry, reason: EvictionReason): void {
    if (entry.isReleasing) return;
    entry.retiredFor = reason;
    if (entry.pins > 0) return;
    entry.isReleasing = true;
    this.#releasing++;
    clearTimeout(entry.idleTimer);
    void entry.primed.release().then((hadSession) => {
      const { key } = entry.primed.spec;
      this.#releasing--;
      this.#entries.delete(entry);
      const versions = this.#versions.get(key);
      versions?.delete(entry);
      if (versions?.size === 0) this.#versions.delete(key);
      if (hadSession) this.#services.emit({ type: "evicted", key, reason });
      entry.gone.resolve();
      this.#serveWaiters();
    });
  }
}
