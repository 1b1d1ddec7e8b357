import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { codeOf, messageOf } from "@fairlead/internals";
import {
  abortSession,
  answerWait,
  deleteSession,
  describeSession,
  inspectSession,
  type ListedSession,
  listSessions,
  type Message,
  readSession,
  type Session,
} from "@fairlead/live-session/host";
import { z } from "zod";
import { hostedElsewhere, nameTaken, notFound, SessionHttpError, unlessMissing } from "../errors.ts";
import { ask, type Errand, openErrands, runErrand } from "./errands.ts";
import { Marks } from "./marks.ts";
import { type HostParts, OpenSessions } from "./open-sessions.ts";
import { asStored, type Target, type Work } from "./work.ts";

const FIRST_MESSAGE = "first-message";
const POLL_MS = 1000;
const LONGEST_RETRY_MS = 300_000;
/** Longer than a Postgres store's lease, after which a silent host's session is free. */
const PEER_TIMEOUT_MS = 20_000;

/** What a group's servers tell each other. It may be lost, and then the next round finds the same. */
const bellSchema = z.object({ type: z.enum(["errand", "left"]), name: z.string() });

/**
 * Runs sessions in this process: it opens them on demand, and goes on with those that a server left unfinished.
 * What is for a session that another server of the group hosts is passed on to that one.
 */
export class LocalWork implements Work {
  readonly #parts: HostParts;
  readonly #marks: Marks;
  readonly #open: OpenSessions;
  /** Sessions that were answered here, until some host has taken the answer in. */
  readonly #answered = new Set<string>();
  /** Sessions that could not be resumed. */
  readonly #retries = new Map<string, { at: number; delayMs: number }>();
  /** The logs of the errands that wait for their turn. */
  readonly #errands = new Set<string>();
  readonly #bell: string;
  readonly #unsubscribe: (() => void) | undefined;
  readonly #polling: Promise<void>;

  constructor(parts: HostParts) {
    this.#parts = parts;
    this.#marks = new Marks(parts.store, parts.settings.group, parts.signal);
    this.#open = new OpenSessions(parts, this.#marks, (name) => this.#ring({ type: "left", name }));
    this.#bell = `servers/${hash("sha256", parts.settings.group)}`;
    this.#unsubscribe = parts.store.subscribe?.(this.#bell, (message) => this.#onBell(message));
    this.#polling = this.#keepPolling();
  }

  create(target: Target, message: Message): Promise<void> {
    return this.#open.turns.take(target.name, async () => {
      if (await this.#hasBegun(target, message)) return;
      await this.#atHost(target, { type: "send", id: FIRST_MESSAGE, message }, { mayCreate: true });
      // Another server may have been first, with another message.
      await this.#hasBegun(target, message);
    });
  }

  send(target: Target, message: Message, id: string): Promise<void> {
    return this.#open.turns.take(target.name, () => this.#atHost(target, { type: "send", id, message }));
  }

  answer(target: Target, id: string, answer: unknown): Promise<void> {
    const { name } = target;
    return this.#open.turns.take(name, async () => {
      await this.#find(target);
      const session = this.#open.use(name);
      if (session) return session.answer(id, answer);
      await answerWait(this.#parts.store, name, id, answer);
      this.#answered.add(name);
      this.#resumeSoon(name);
    });
  }

  abort(target: Target, { force }: { force?: boolean }): Promise<void> {
    const { name } = target;
    return this.#open.turns.take(name, async () => {
      if (!force || this.#open.get(name)) return this.#atHost(target, { type: "abort" });
      const { store, signal } = this.#parts;
      const { status, isHosted } = await this.#find(target);
      if (status !== "idle") await abortSession(store, name, { signal });
      else if (isHosted) await this.#open.open(name, { takeOver: true });
    });
  }

  whileClosed<Result>(target: Target, change: () => Promise<Result>): Promise<Result> {
    return this.#alone(target, { aborts: false }, change);
  }

  remove(target: Target, erase: () => Promise<void>): Promise<void> {
    return this.#alone(target, { aborts: true }, async () => {
      await erase();
      await deleteSession(this.#parts.store, target.name).catch(unlessMissing);
      this.#retries.delete(target.name);
    });
  }

  hosted(name: string): Session | undefined {
    return this.#open.get(name);
  }

  setGrace(graceMs: number): void {
    this.#open.setGrace(graceMs);
  }

  async close(): Promise<void> {
    this.#unsubscribe?.();
    await this.#polling;
    await this.#open.close();
  }

  async #find({ name, owner }: Pick<Target, "name" | "owner">): Promise<ListedSession> {
    const found = await describeSession(this.#parts.store, name);
    if (!found || (owner !== undefined && found.owner !== owner)) throw notFound(name);
    return found;
  }

  /** Rejects with `name_taken` if the session is another owner's, or began with another message. */
  async #hasBegun({ name, owner }: Target, message: Message): Promise<boolean> {
    const { store, signal } = this.#parts;
    const found = await describeSession(store, name);
    if (!found) return false;
    if (owner !== undefined && found.owner !== owner) throw nameTaken(name);
    for await (const event of readSession(store, name, { signal })) {
      if (event.type !== "user_message") continue;
      if (event.messageId === FIRST_MESSAGE && isDeepStrictEqual(event.parts ?? event.text, asStored(message)))
        return true;
      throw nameTaken(name);
    }
    return false;
  }

  /** Runs `work` while no host has the session. Holding its mark makes the group's other servers wait. */
  #alone<Result>(target: Target, { aborts }: { aborts: boolean }, work: () => Promise<Result>): Promise<Result> {
    const { name } = target;
    return this.#open.turns.take(name, async () => {
      const mayBePeer = this.#peerCheck(name);
      for (;;) {
        await this.#atHost(target, { type: "close", aborts });
        const mark = await this.#marks.hold(name, false).catch((error: unknown) => {
          if (codeOf(error) !== "held") throw error;
        });
        if (mark) return this.#marks.during(mark, name, () => this.#find(target).then(work));
        if (!(await mayBePeer())) throw hostedElsewhere(name);
      }
    });
  }

  /** Has the errand done by the server of this group that hosts the session, or else here. */
  async #atHost(target: Target, errand: Errand, { mayCreate = false } = {}): Promise<void> {
    const { name, owner } = target;
    const { store, settings } = this.#parts;
    const giveUpAt = Date.now() + PEER_TIMEOUT_MS;
    const keepsWaiting = (): Promise<boolean> => {
      if (Date.now() > giveUpAt) throw new SessionHttpError("unavailable", `The host of "${name}" does not answer`);
      this.#ring({ type: "errand", name });
      return this.#marks.isHeldByGroup(name);
    };
    const mayBePeer = this.#peerCheck(name);
    for (;;) {
      if (!this.#open.get(name)) await this.#open.release(name);
      try {
        if (this.#open.get(name) || !(await this.#marks.isHeldByGroup(name)))
          return await this.#carryOut(target, errand, mayCreate);
      } catch (error) {
        if (codeOf(error) !== "busy" || this.#open.get(name) || !(await mayBePeer())) throw error;
      }
      const address = { name, owner, group: settings.group };
      if (await ask(store, address, errand, { keepsWaiting, signal: target.signal })) return;
    }
  }

  /**
   * To call after each refusal: whether it may have come from a server of this group. One may have taken the session just
   * before, and let it go or died just after. So a refusal stands only if no such server is found twice in a row.
   */
  #peerCheck(name: string): () => Promise<boolean> {
    let misses = 0;
    return async () => (misses = (await this.#marks.isHeldByGroup(name)) ? 0 : misses + 1) < 2;
  }

  async #carryOut(target: Pick<Target, "name" | "owner">, errand: Errand, mayCreate = false): Promise<void> {
    const { name, owner } = target;
    const { store, settings, signal } = this.#parts;
    const found = mayCreate ? await describeSession(store, name) : await this.#find(target);
    if (found && owner !== undefined && found.owner !== owner) throw nameTaken(name);
    const session = this.#open.use(name);
    const { status } = session ?? found ?? {};
    switch (errand.type) {
      case "send": {
        const mark = session ? undefined : await this.#marks.inForce(name);
        if (mark && mark.group !== settings.group) {
          const problem = `Session "${name}" is unfinished, and a server of another group goes on with it`;
          throw new SessionHttpError("busy", problem);
        }
        await (session ?? (await this.#open.open(name, { owner }))).send(errand.message, { id: errand.id });
        return;
      }
      case "abort":
        if (session) return session.abort();
        if (status === "idle") return;
        if (found?.isHosted) throw hostedElsewhere(name);
        return abortSession(store, name, { signal });
      case "close":
        if (errand.aborts) await session?.abort();
        else if (status === "running" || status === "waiting")
          throw new SessionHttpError("busy", `Session "${name}" is ${status}: let it finish, or abort it first`);
        if (!session && found?.isHosted) throw hostedElsewhere(name);
        return this.#open.release(name);
    }
  }

  /** A session that is being opened or closed here is left for the asker's next ring. */
  async #runErrands(): Promise<void> {
    const { store, settings, signal, explain } = this.#parts;
    for (const { log, ...address } of await openErrands(store)) {
      const { name, group } = address;
      if (group !== settings.group || !this.#open.get(name) || this.#errands.has(log)) continue;
      this.#errands.add(log);
      const carryOut = (errand: Errand): Promise<void> =>
        this.#carryOut(address, errand).catch((error: unknown) => Promise.reject(explain(error)));
      this.#open.inBackground(name, async () => {
        this.#errands.delete(log);
        if (!signal.aborted && this.#open.get(name)) await runErrand(store, log, carryOut);
      });
    }
  }

  #ring(bell: z.infer<typeof bellSchema>): void {
    this.#parts.store.publish?.(this.#bell, bell);
  }

  #onBell(message: unknown): void {
    const bell = bellSchema.safeParse(message).data;
    if (!bell || this.#parts.signal.aborted) return;
    if (bell.type === "left") this.#resumeSoon(bell.name);
    // The next round reports a store that fails.
    else if (this.#open.get(bell.name)) void this.#runErrands().catch(() => {});
  }

  /** Nothing announces that a server has died, that a closed session has an answer, or that its deadline has come. */
  async #keepPolling(): Promise<void> {
    const { signal, settings, report } = this.#parts;
    let [dueAt, hasFailed] = [0, false];
    while (!signal.aborted) {
      this.#open.tend();
      await this.#runErrands().catch(() => {});
      const startedAt = Date.now();
      if (startedAt >= dueAt) {
        hasFailed = await this.#resumeAll().then(
          () => false,
          (error: unknown) => {
            if (!hasFailed) report(`Unfinished sessions cannot be looked for: ${messageOf(error)}`, error);
            return true;
          },
        );
        // Slow rounds are spaced out, so that even with very many waiting sessions they take a small share of the time.
        dueAt = startedAt + Math.min(20 * (Date.now() - startedAt), 30_000);
      }
      await sleep(Math.min(POLL_MS, settings.idleMs), undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async #resumeAll(): Promise<void> {
    const names = [...new Set([...(await this.#marks.left()), ...this.#answered])].filter(
      (name) => !this.#open.turns.isBusy(name) && (this.#retries.get(name)?.at ?? 0) <= Date.now(),
    );
    if (names.length === 0) return;
    const waiting = await listSessions(this.#parts.store, { status: "waiting" });
    const asleep = new Set(waiting.filter((session) => !canGoOn(session)).map(({ name }) => name));
    for (const name of names) {
      if (asleep.has(name)) this.#answered.delete(name);
      else this.#resumeSoon(name);
    }
  }

  #resumeSoon(name: string): void {
    const retry = this.#retries.get(name);
    this.#open.inBackground(name, async () => {
      this.#retries.delete(name);
      try {
        if (!this.#open.get(name) && (await this.#shouldResume(name))) await this.#open.open(name);
        this.#answered.delete(name);
      } catch (error) {
        // A later round finds room for it, or finds that its host has left.
        if (codeOf(error) === "queue_full" || codeOf(error) === "busy") return;
        const delayMs = Math.min(2 * (retry?.delayMs ?? POLL_MS), LONGEST_RETRY_MS);
        this.#retries.set(name, { at: Date.now() + delayMs, delayMs });
        throw error;
      }
    });
  }

  async #shouldResume(name: string): Promise<boolean> {
    const { store, settings, signal } = this.#parts;
    const mark = await this.#marks.inForce(name);
    if (mark) return mark.group === settings.group;
    await this.#marks.removeIfSpent(name);
    const waits = this.#answered.has(name) ? (await inspectSession(store, name, { signal }))?.waits : undefined;
    return waits?.some(({ isAnswered }) => isAnswered) ?? false;
  }
}

function canGoOn({ isAnswered, waits }: ListedSession): boolean {
  return isAnswered ?? (waits?.[0]?.deadline ?? Number.POSITIVE_INFINITY) <= Date.now();
}
