import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { codeOf, messageOf } from "@fairlead/internals";
import {
  abortSession,
  answerWait,
  describeSession,
  inspectSession,
  type ListedSession,
  listSessions,
  type Message,
  readSession,
  type Session,
} from "@fairlead/live-session/host";
import { hostedElsewhere, SessionHttpError } from "../errors.ts";
import { Marks } from "./marks.ts";
import { type HostParts, OpenSessions } from "./open-sessions.ts";
import { asStored, type Work } from "./work.ts";

const FIRST_MESSAGE = "first-message";
const POLL_MS = 1000;
const LONGEST_RETRY_MS = 300_000;

/** Runs sessions in this process: it opens them on demand, and goes on with those that a server left unfinished. */
export class LocalWork implements Work {
  readonly #parts: HostParts;
  readonly #marks: Marks;
  readonly #open: OpenSessions;
  /** Sessions that were answered here, until some host has taken the answer in. */
  readonly #answered = new Set<string>();
  /** Sessions that could not be resumed. */
  readonly #retries = new Map<string, { at: number; delayMs: number }>();
  readonly #polling: Promise<void>;

  constructor(parts: HostParts) {
    this.#parts = parts;
    this.#marks = new Marks(parts.store, parts.settings.group, parts.signal);
    this.#open = new OpenSessions(parts, this.#marks);
    this.#polling = this.#keepPolling();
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
      this.#answered.add(name);
      this.#resumeSoon(name);
    });
  }

  abort(name: string, { force }: { force?: boolean }): Promise<void> {
    return this.#open.turns.take(name, async () => {
      const { store, signal } = this.#parts;
      const session = this.#open.use(name);
      if (session) return session.abort();
      const { status, isHosted } = (await describeSession(store, name)) ?? {};
      if (status === "idle") {
        if (isHosted && force) await this.#open.open(name, { takeOver: true });
      } else if (isHosted && !force) throw hostedElsewhere(name);
      else await abortSession(store, name, { signal });
    });
  }

  whileClosed<Result>(name: string, change: () => Promise<Result>): Promise<Result> {
    return this.#open.turns.take(name, async () => {
      const { status } = this.#open.use(name) ?? (await describeSession(this.#parts.store, name)) ?? {};
      if (status === "running" || status === "waiting")
        throw new SessionHttpError("busy", `Session "${name}" is ${status}: let it finish, or abort it first`);
      await this.#open.release(name);
      if ((await describeSession(this.#parts.store, name))?.isHosted) throw hostedElsewhere(name);
      return change();
    });
  }

  hosted(name: string): Session | undefined {
    return this.#open.get(name);
  }

  setGrace(graceMs: number): void {
    this.#open.setGrace(graceMs);
  }

  async close(): Promise<void> {
    await this.#polling;
    await this.#open.close();
  }

  async #session(name: string): Promise<Session> {
    const session = this.#open.use(name);
    if (session) return session;
    const mark = await this.#marks.inForce(name);
    if (!mark || mark.group === this.#parts.settings.group) return this.#open.open(name);
    throw new SessionHttpError(
      "busy",
      `Session "${name}" is unfinished, and a server of another group goes on with it`,
    );
  }

  /** Nothing announces that a server has died, that a closed session has an answer, or that its deadline has come. */
  async #keepPolling(): Promise<void> {
    const { signal, settings, report } = this.#parts;
    let [dueAt, hasFailed] = [0, false];
    while (!signal.aborted) {
      this.#open.tend();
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
