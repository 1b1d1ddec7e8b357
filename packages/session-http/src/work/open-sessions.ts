import type { Log, Store } from "@fairlead/durable-outbox";
import { codeOf, messageOf } from "@fairlead/internals";
import { deleteSession, describeSession, type Session } from "@fairlead/live-session/host";
import { hostedElsewhere, nameTaken, SessionHttpError } from "../errors.ts";
import type { OpenRequest, ServedSession, Settings } from "../options.ts";
import type { Marks } from "./marks.ts";
import { Turns } from "./turns.ts";

type Opening = Pick<OpenRequest, "name" | "owner" | "takeOver">;

export interface HostParts {
  store: Store;
  settings: Settings;
  signal: AbortSignal;
  open(request: Opening): Promise<Session | ServedSession>;
  /** The session has been opened or closed here. */
  onChange(name: string): void;
  report(message: string, cause: unknown): void;
  /** Gives what a client may be told of an error, and reports the rest. */
  explain(this: void, error: unknown): SessionHttpError;
}

interface Held {
  session: Session;
  served: AsyncDisposable & Pick<ServedSession, "isBusy">;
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
  /** Those that are open or opening, less those that are on their way out, each with its owner. */
  readonly #places = new Map<string, string | undefined>();
  readonly #onLeft: (name: string) => void;
  /** Those whose last tool calls are finishing. */
  readonly #closing = new Set<Session>();
  #graceMs = 0;

  constructor(parts: HostParts, marks: Marks, onLeft: (name: string) => void) {
    this.#onLeft = onLeft;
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

  /** Rejects with `busy` if another process has the session, unless it is to be taken over. `owner` is for a new one. */
  async open(name: string, { takeOver = false, owner: given }: Partial<Omit<Opening, "name">> = {}): Promise<Session> {
    const { store, signal, onChange } = this.#parts;
    await this.release(name);
    signal.throwIfAborted();
    const found = await describeSession(store, name);
    const owner = given ?? found?.owner;
    // Refused before room is made, which would close another session.
    if (!takeOver && found?.isHosted) throw hostedElsewhere(name);
    this.#takePlace(name, owner);
    try {
      const held = await this.#markAndOpen({ name, owner, takeOver });
      this.#held.set(name, held);
      onChange(name);
      const opened = await describeSession(store, name);
      held.seq = opened?.lastSeq;
      if (held.session.name !== name || !opened || (owner !== undefined && opened.owner !== owner)) {
        await this.release(name);
        if (opened && !found && opened.firstMessage === undefined) await deleteSession(store, name);
        throw new TypeError("open must give the name, the store and the owner of its request to the session");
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
    const { session, served, seq } = held;
    const [{ status }, { isBusy }] = [session, served];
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
      await served[Symbol.asyncDispose]();
    }
    if (status === "idle" && !isBusy) await this.#marks.remove(mark);
    else if (status !== "closed" && isBusy !== held.isBusy) await this.#marks.write(mark, { seq, isBusy });
    await mark.close();
    if (this.#parts.signal.aborted && (status === "running" || isBusy)) this.#onLeft(name);
  }

  /** Releases sessions that have closed or been unused for `idleMs`, and keeps `isBusy` in the marks of the others. */
  tend(): void {
    const now = Date.now();
    for (const [name, held] of this.#held) {
      if (isWorking(held)) held.usedAt = now;
      if (this.turns.isBusy(name)) continue;
      if (held.session.status === "closed" || now - held.usedAt >= this.#parts.settings.idleMs) this.#releaseSoon(name);
      else if (held.isBusy !== held.served.isBusy) this.inBackground(name, () => this.#writeMark(held));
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

  async #markAndOpen(request: Opening): Promise<Held> {
    const { name, takeOver } = request;
    const { store, open } = this.#parts;
    const mark = await this.#marks.hold(name, takeOver);
    try {
      const earlier = await this.#marks.inForce(name);
      const isBusy = earlier?.isBusy;
      await this.#marks.write(mark, { isBusy });
      const served = await open(request).catch(async (cause: unknown) => {
        const found = await describeSession(store, name);
        const isLost = codeOf(cause) === "busy" && !(cause instanceof SessionHttpError);
        // What a server had left is tried again later, unless another process opens it after this point.
        if (earlier && !isLost) await this.#marks.write(mark, { seq: found?.lastSeq, isBusy });
        else await this.#marks.remove(mark);
        if (cause instanceof SessionHttpError) throw cause;
        if (codeOf(cause) === "name_taken") throw nameTaken(name);
        throw isLost
          ? hostedElsewhere(name)
          : new Error(`Session "${name}" cannot be opened: ${messageOf(cause)}`, { cause });
      });
      return { session: "session" in served ? served.session : served, served, mark, usedAt: Date.now() };
    } catch (error) {
      await mark.close();
      throw error;
    }
  }

  #writeMark(held: Held): Promise<void> {
    const { mark, seq, served } = held;
    return this.#marks.write(mark, { seq, isBusy: (held.isBusy = served.isBusy) });
  }

  #releaseSoon(name: string): void {
    this.#places.delete(name);
    this.inBackground(name, () => this.release(name));
  }

  /** The owner's limit comes first, so that an owner who is at it closes none of another's sessions. */
  #takePlace(name: string, owner: string | undefined): void {
    const { maxOpenSessions, maxSessionsPerOwner } = this.#parts.settings;
    const own = owner === undefined ? [] : [...this.#places].filter(([, other]) => other === owner);
    if (own.length >= maxSessionsPerOwner) this.#makeRoom(new Map(own), `${maxSessionsPerOwner} of your sessions`);
    if (this.#places.size >= maxOpenSessions) this.#makeRoom(this.#places, `${maxOpenSessions} sessions`);
    this.#places.set(name, owner);
  }

  #makeRoom(among: ReadonlyMap<string, unknown>, what: string): void {
    const [resting] = [...this.#held]
      .filter(([other, held]) => among.has(other) && !isWorking(held) && !this.turns.isBusy(other))
      .sort(([, a], [, b]) => a.usedAt - b.usedAt);
    if (!resting) throw new SessionHttpError("queue_full", `${what} are running, which is the limit`);
    this.#releaseSoon(resting[0]);
  }
}

function isWorking({ session, served }: Held): boolean {
  return session.status === "running" || served.isBusy === true;
}
