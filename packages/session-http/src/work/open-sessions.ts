import type { Log, Store } from "@fairlead/durable-outbox";
import { codeOf, messageOf } from "@fairlead/internals";
import { describeSession, type Session } from "@fairlead/live-session/host";
import { hostedElsewhere, SessionHttpError } from "../errors.ts";
import type { ServedSession, Settings } from "../options.ts";
import type { Marks } from "./marks.ts";
import { Turns } from "./turns.ts";

export interface HostParts {
  store: Store;
  settings: Settings;
  signal: AbortSignal;
  open(name: string, takeOver: boolean): Promise<Session | ServedSession>;
  /** The session has been opened or closed here. */
  onChange(name: string): void;
  report(message: string, cause: unknown): void;
}

interface Held {
  session: Session;
  owner: AsyncDisposable & Pick<ServedSession, "isBusy">;
  mark: Log;
  seq?: number | undefined;
  /** As last written to the mark. */
  isBusy?: boolean;
  usedAt: number;
}

/** The sessions that are open in this process. Call `open` and `release` only inside `turns.take` for that session. */
export class OpenSessions {
  readonly turns: Turns = new Turns();
  readonly #parts: HostParts;
  readonly #marks: Marks;
  readonly #held = new Map<string, Held>();
  /** Those that are open or opening, less those that are on their way out. */
  readonly #places = new Set<string>();
  /** Those whose last tool calls are finishing. */
  readonly #closing = new Set<Session>();
  #graceMs = 0;

  constructor(parts: HostParts, marks: Marks) {
    this.#parts = parts;
    this.#marks = marks;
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

  /** Rejects with `busy` if another process has the session, unless it is to be taken over. */
  async open(name: string, { takeOver = false } = {}): Promise<Session> {
    const { store, signal, onChange } = this.#parts;
    await this.release(name);
    signal.throwIfAborted();
    // Refused before room is made, which would close another session.
    if (!takeOver && (await describeSession(store, name))?.isHosted) throw hostedElsewhere(name);
    this.#takePlace(name);
    try {
      const held = await this.#markAndOpen(name, takeOver);
      this.#held.set(name, held);
      onChange(name);
      held.seq = (await describeSession(store, name))?.lastSeq;
      if (held.session.name !== name || held.seq === undefined) {
        await this.release(name);
        throw new TypeError("open must give the name and the store of its request to the session");
      }
      await this.#writeMark(held);
      return held.session;
    } catch (error) {
      throw codeOf(error) === "held" ? hostedElsewhere(name) : error;
    } finally {
      if (!this.#held.has(name)) this.#places.delete(name);
    }
  }

  async release(name: string): Promise<void> {
    const held = this.#held.get(name);
    if (!held) return;
    const { session, owner, seq } = held;
    const [{ status }, { isBusy }] = [session, owner];
    this.#held.delete(name);
    this.#places.delete(name);
    this.#parts.onChange(name);
    await using mark = held.mark;
    try {
      if (status === "running" && this.#graceMs > 0) {
        this.#closing.add(session);
        await session.close({ graceMs: this.#graceMs });
      }
    } finally {
      this.#closing.delete(session);
      await owner[Symbol.asyncDispose]();
    }
    if (status === "idle" && !isBusy) await this.#marks.remove(mark);
    else if (status !== "closed" && isBusy !== held.isBusy) await this.#marks.write(mark, { seq, isBusy });
  }

  /** Releases sessions that have closed or been unused for `idleMs`, and keeps `isBusy` in the marks of the others. */
  tend(): void {
    const now = Date.now();
    for (const [name, held] of this.#held) {
      if (isWorking(held)) held.usedAt = now;
      if (this.turns.isBusy(name)) continue;
      if (held.session.status === "closed" || now - held.usedAt >= this.#parts.settings.idleMs) this.#releaseSoon(name);
      else if (held.isBusy !== held.owner.isBusy) this.inBackground(name, () => this.#writeMark(held));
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

  async #markAndOpen(name: string, takeOver: boolean): Promise<Held> {
    const { store, open } = this.#parts;
    const mark = await this.#marks.hold(name, takeOver);
    try {
      const earlier = await this.#marks.inForce(name);
      const isBusy = earlier?.isBusy;
      await this.#marks.write(mark, { isBusy });
      const owner = await open(name, takeOver).catch(async (cause: unknown) => {
        const found = await describeSession(store, name);
        const isLost = codeOf(cause) === "busy" && !(cause instanceof SessionHttpError);
        // What a server had left is tried again later, unless another process opens it after this point.
        if (earlier && !isLost) await this.#marks.write(mark, { seq: found?.lastSeq, isBusy });
        else await this.#marks.remove(mark);
        if (cause instanceof SessionHttpError) throw cause;
        throw isLost
          ? hostedElsewhere(name)
          : new Error(`Session "${name}" cannot be opened: ${messageOf(cause)}`, { cause });
      });
      return { session: "session" in owner ? owner.session : owner, owner, mark, usedAt: Date.now() };
    } catch (error) {
      await mark.close();
      throw error;
    }
  }

  #writeMark(held: Held): Promise<void> {
    const { mark, seq, owner } = held;
    return this.#marks.write(mark, { seq, isBusy: (held.isBusy = owner.isBusy) });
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
