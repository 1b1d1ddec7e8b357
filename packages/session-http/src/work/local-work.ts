import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { codeOf, messageOf } from "@fairlead/internals";
import {
  abortSession,
  answerWait,
  describeSession,
  type ListedSession,
  listSessions,
  type Message,
  readSession,
  type Session,
} from "@fairlead/live-session/host";
import { SessionHttpError } from "../errors.ts";
import { Claims } from "./claims.ts";
import { type HostParts, OpenSessions } from "./open-sessions.ts";
import type { Pending, Work } from "./work.ts";

const FIRST_MESSAGE = "first-message";
const SWEEP_MS = 1000;
/** A living host picks up an answer well within this time. */
const HOST_ANSWERS_WITHIN_MS = 2000;
const LONGEST_RETRY_MS = 300_000;

/** Runs sessions in this process: it opens them on demand, and goes on with those that a server left unfinished. */
export class LocalWork implements Work {
  readonly #parts: HostParts;
  readonly #claims: Claims;
  readonly #open: OpenSessions;
  /** Other programs' sessions that were answered here, with the time by which their host would have noticed. */
  readonly #answered = new Map<string, number>();
  /** Sessions that could not be resumed. */
  readonly #retries = new Map<string, { at: number; delayMs: number }>();
  readonly #sweeping: Promise<void>;

  constructor(parts: HostParts) {
    this.#parts = parts;
    this.#claims = new Claims(parts.store, parts.settings);
    this.#open = new OpenSessions(parts, this.#claims);
    this.#sweeping = this.#keepSweeping();
  }

  create(name: string, message: Message): Promise<void> {
    return this.#open.turns.take(name, async () => {
      const { store, signal } = this.#parts;
      if (await describeSession(store, name)) {
        for await (const event of readSession(store, name, { signal })) {
          if (event.type !== "user_message") continue;
          if (event.messageId === FIRST_MESSAGE && isDeepStrictEqual(event.parts ?? event.text, asStored(message)))
            return;
          throw new SessionHttpError("name_taken", `There is already a session named "${name}"`);
        }
      }
      await (await this.#session(name)).send(message, { id: FIRST_MESSAGE });
    });
  }

  send(name: string, message: Message, id: string): Promise<void> {
    return this.#open.turns.take(name, async () => {
      await (await this.#session(name)).send(message, { id });
    });
  }

  answer(name: string, id: string, answer: unknown): Promise<void> {
    return this.#open.turns.take(name, async () => {
      const session = this.#open.use(name);
      if (session) return session.answer(id, answer);
      await answerWait(this.#parts.store, name, id, answer);
      if ((await this.#claims.standing(name, this.#parts.signal)) === "left") this.#resumeSoon(name);
      else this.#answered.set(name, Date.now() + HOST_ANSWERS_WITHIN_MS);
    });
  }

  abort(name: string, { force }: { force?: boolean }): Promise<void> {
    return this.#open.turns.take(name, async () => {
      const { store, signal } = this.#parts;
      const session = this.#open.use(name);
      if (session) return session.abort();
      const { status } = (await describeSession(store, name)) ?? {};
      if (status === "running" && !force) await this.#refuseIfElsewhere(name, status);
      await abortSession(store, name, { signal });
    });
  }

  whileClosed<Result>(name: string, change: () => Promise<Result>): Promise<Result> {
    return this.#open.turns.take(name, async () => {
      const { status } = this.#open.use(name) ?? (await describeSession(this.#parts.store, name)) ?? {};
      if (status === "running" || status === "waiting")
        throw new SessionHttpError("busy", `Session "${name}" is ${status}: let it finish, or abort it first`);
      await this.#open.release(name);
      return change();
    });
  }

  hosted(name: string): Session | undefined {
    return this.#open.get(name);
  }

  pending(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  allPending(): Promise<Pending[]> {
    return Promise.resolve([]);
  }

  setGrace(graceMs: number): void {
    this.#open.setGrace(graceMs);
  }

  async close(): Promise<void> {
    await this.#sweeping;
    await this.#open.close();
  }

  async #session(name: string): Promise<Session> {
    const session = this.#open.use(name);
    if (session) return session;
    const { status } = (await describeSession(this.#parts.store, name)) ?? {};
    if (status === "running" || status === "waiting") await this.#refuseIfElsewhere(name, status);
    return this.#open.open(name);
  }

  async #refuseIfElsewhere(name: string, status: "running" | "waiting"): Promise<void> {
    if ((await this.#claims.standing(name, this.#parts.signal)) === "left") return;
    const advice = status === "waiting" ? "answer it first" : "wait for it, or if that one has died, abort with force";
    throw new SessionHttpError("busy", `Session "${name}" is ${status} in another process: ${advice}`);
  }

  async #keepSweeping(): Promise<void> {
    const { signal, settings, report } = this.#parts;
    const intervalMs = Math.min(SWEEP_MS, settings.idleMs, settings.leaseMs / 3);
    let [dueAt, hasFailed] = [0, false];
    while (!signal.aborted) {
      this.#open.tend();
      const startedAt = Date.now();
      if (startedAt >= dueAt) {
        hasFailed = await this.#sweep().then(
          () => false,
          (error: unknown) => {
            if (!hasFailed) report(`Unfinished sessions cannot be looked for: ${messageOf(error)}`, error);
            return true;
          },
        );
        // Slow sweeps are spaced out, so that even with very many waiting sessions they take a small share of the time.
        dueAt = startedAt + Math.min(20 * (Date.now() - startedAt), 30_000);
      }
      await sleep(intervalMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async #sweep(): Promise<void> {
    const isFree = (name: string): boolean => !this.#open.get(name) && !this.#open.turns.isBusy(name);
    const now = Date.now();
    const answered = [...this.#answered].flatMap(([name, at]) => (at <= now ? name : []));
    const unheld = (await this.#claims.unheld()).filter(isFree);
    if (unheld.length + answered.length === 0) return;
    const listed = await listSessions(this.#parts.store, { status: "waiting" });
    const waiting = new Map(listed.map((session) => [session.name, canGoOn(session)]));
    for (const name of answered) {
      this.#answered.delete(name);
      if (waiting.get(name)) this.#resumeSoon(name, { isAbandoned: true });
    }
    for (const name of unheld)
      if (waiting.get(name) !== false && (this.#retries.get(name)?.at ?? 0) <= now) this.#resumeSoon(name);
  }

  #resumeSoon(name: string, { isAbandoned = false } = {}): void {
    const { store, signal } = this.#parts;
    const retry = this.#retries.get(name);
    this.#open.inBackground(name, async () => {
      this.#retries.delete(name);
      if (this.#open.get(name)) return;
      try {
        const standing = await this.#claims.standing(name, signal);
        if (standing === "held") return;
        const { status } = (await describeSession(store, name)) ?? {};
        const isOurs = standing === "left" || (isAbandoned && status === "waiting");
        const isUnfinished = status === "running" || status === "waiting" || (await this.#claims.wasBusy(name));
        if (isOurs && isUnfinished) await this.#open.open(name);
        else await this.#claims.drop(name);
      } catch (error) {
        if (codeOf(error) === "queue_full") {
          // A later sweep finds room for it.
          if (isAbandoned) this.#answered.set(name, 0);
          return;
        }
        const delayMs = Math.min(2 * (retry?.delayMs ?? SWEEP_MS), LONGEST_RETRY_MS);
        this.#retries.set(name, { at: Date.now() + delayMs, delayMs });
        throw error;
      }
    });
  }
}

function canGoOn({ isAnswered, waits }: ListedSession): boolean {
  return isAnswered ?? (waits?.[0]?.deadline ?? Number.POSITIVE_INFINITY) <= Date.now();
}

/** A journal keeps a message's parts only if one of them is an image. */
function asStored(message: Message): Message {
  if (typeof message === "string") return message;
  const texts = message.flatMap((part) => (part.type === "text" ? part.text : []));
  return texts.length === message.length ? texts.join("\n") : message;
}
