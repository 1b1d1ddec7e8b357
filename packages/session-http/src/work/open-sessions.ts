import type { Store } from "@fairlead/durable-outbox";
import { messageOf } from "@fairlead/internals";
import { describeSession, type Session } from "@fairlead/live-session/host";
import { SessionHttpError } from "../errors.ts";
import type { ServedSession, Settings } from "../options.ts";
import type { Claims } from "./claims.ts";
import { Turns } from "./turns.ts";

export interface HostParts {
  store: Store;
  settings: Settings;
  signal: AbortSignal;
  open(name: string): Promise<Session | ServedSession>;
  /** The session has been opened or closed here. */
  onChange(name: string): void;
  report(message: string, cause: unknown): void;
}

interface Held {
  session: Session;
  owner: AsyncDisposable & Pick<ServedSession, "isBusy">;
  seq: number | undefined;
  /** The value last written to the session's claim. */
  isBusy?: boolean;
  usedAt: number;
  claimedAt: number;
}

/** The sessions that are open in this process. Call `open` and `release` only inside `turns.take` for that session. */
export class OpenSessions {
  readonly turns: Turns = new Turns();
  readonly #parts: HostParts;
  readonly #claims: Claims;
  readonly #held = new Map<string, Held>();
  /** Those that are open or opening, less those that are on their way out. */
  readonly #places = new Set<string>();
  /** Those whose last tool calls are finishing. */
  readonly #closing = new Set<Session>();
  #graceMs = 0;

  constructor(parts: HostParts, claims: Claims) {
    this.#parts = parts;
    this.#claims = claims;
  }

  get(name: string): Session | undefined {
    const session = this.#held.get(name)?.session;
    return session?.status === "closed" ? undefined : session;
  }

  /** Gives the session if it is open, and counts that as a use. */
  use(name: string): Session | undefined {
    const held = this.#held.get(name);
    if (held) held.usedAt = Date.now();
    return this.get(name);
  }

  async open(name: string): Promise<Session> {
    const { store, signal, open, onChange } = this.#parts;
    await this.release(name);
    signal.throwIfAborted();
    this.#takePlace(name);
    try {
      await this.#claims.hold(name);
      const owner = await open(name).catch(async (cause: unknown) => {
        // Record the journal's position, so that any later opening is known to be another process's.
        await this.#claims.leave(name, { seq: (await describeSession(store, name))?.lastSeq ?? 0 });
        if (cause instanceof SessionHttpError) throw cause;
        throw new Error(`Session "${name}" cannot be opened: ${messageOf(cause)}`, { cause });
      });
      const session = "session" in owner ? owner.session : owner;
      const held: Held = { session, owner, seq: undefined, usedAt: Date.now(), claimedAt: Date.now() };
      this.#held.set(name, held);
      onChange(name);
      held.seq = (await describeSession(store, name))?.lastSeq;
      if (session.name !== name || held.seq === undefined) {
        await this.release(name);
        throw new TypeError("open must give the name and the store of its request to the session");
      }
      await this.#renew(name, held);
      return session;
    } finally {
      if (!this.#held.has(name)) this.#places.delete(name);
    }
  }

  async release(name: string): Promise<void> {
    const held = this.#held.get(name);
    if (!held) return;
    const [{ status }, { isBusy }] = [held.session, held.owner];
    this.#held.delete(name);
    this.#places.delete(name);
    this.#parts.onChange(name);
    try {
      if (status === "running" && this.#graceMs > 0) await this.#letCallsFinish(name, held);
    } finally {
      await held.owner[Symbol.asyncDispose]();
    }
    // A session that closed by itself may belong to another server by now, so its claim is left alone.
    if (status === "idle" && !isBusy) await this.#claims.drop(name);
    else if (status !== "closed") await this.#claims.leave(name, { seq: held.seq, isBusy });
  }

  /** Renews claims, and releases sessions that have closed or been unused for `idleMs`. */
  tend(): void {
    const { idleMs, leaseMs } = this.#parts.settings;
    const now = Date.now();
    for (const [name, held] of this.#held) {
      if (isWorking(held)) held.usedAt = now;
      if (this.turns.isBusy(name)) continue;
      if (held.session.status === "closed" || now - held.usedAt >= idleMs) this.#releaseSoon(name);
      else if (now - held.claimedAt >= leaseMs / 3 || held.isBusy !== held.owner.isBusy)
        this.inBackground(name, () => this.#renew(name, held));
    }
  }

  inBackground(name: string, work: () => Promise<unknown>): void {
    const { signal, report } = this.#parts;
    this.turns.take(name, work).catch((error: unknown) => error === signal.reason || report(messageOf(error), error));
  }

  setGrace(graceMs: number): void {
    this.#graceMs = graceMs;
    for (const session of this.#closing) session.close({ graceMs }).catch(() => {});
  }

  async close(): Promise<void> {
    await this.turns.drained();
    for (const name of this.#held.keys()) this.#releaseSoon(name);
    await this.turns.drained();
  }

  /** The claim is kept up meanwhile, or another server would take the session over and cut its calls short. */
  async #letCallsFinish(name: string, held: Held): Promise<void> {
    const { session } = held;
    let renewing = Promise.resolve();
    const renew = (): void => void (renewing = renewing.then(() => this.#claims.hold(name, held)).catch(() => {}));
    const timer = setInterval(renew, this.#parts.settings.leaseMs / 3);
    renew();
    this.#closing.add(session);
    try {
      await session.close({ graceMs: this.#graceMs });
    } finally {
      clearInterval(timer);
      this.#closing.delete(session);
      await renewing;
    }
  }

  #renew(name: string, held: Held): Promise<void> {
    [held.claimedAt, held.isBusy] = [Date.now(), held.owner.isBusy];
    return this.#claims.hold(name, held);
  }

  #releaseSoon(name: string): void {
    this.#places.delete(name);
    this.inBackground(name, () => this.release(name));
  }

  #takePlace(name: string): void {
    const { maxOpenSessions } = this.#parts.settings;
    if (this.#places.size >= maxOpenSessions) {
      const [resting] = [...this.#held]
        .filter(([other, held]) => !isWorking(held) && !this.turns.isBusy(other))
        .sort(([, a], [, b]) => a.usedAt - b.usedAt);
      if (!resting)
        throw new SessionHttpError("queue_full", `${maxOpenSessions} sessions are running, which is the limit`);
      this.#releaseSoon(resting[0]);
    }
    this.#places.add(name);
  }
}

function isWorking({ session, owner }: Held): boolean {
  return session.status === "running" || owner.isBusy === true;
}
