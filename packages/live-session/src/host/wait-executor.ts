import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { abortable, MAX_TIMER_MS } from "@fairlead/internals";
import { type Clock, sleepOn } from "../clock.ts";
import type { Command } from "../core/commands.ts";
import type { Input, WaitAsk } from "../core/inputs.ts";
import { isOverdue, postEnd, readEnd, waitLog } from "../journal/answers.ts";
import type { Journal } from "../journal/journal.ts";
import type { WaitEnd } from "../journal/records.ts";
import { CHILD, type OpenWait } from "../journal/waits.ts";

const RETRY_MS = 1000;

/** How a child session's waits reach its parent, which then waits for the same thing. */
export interface WaitRelay {
  ask(wait: OpenWait): Promise<WaitEnd>;
  cancel(id: string): void;
}

/** Carries out the machine's commands about waits: it looks out for their answers and their deadlines. */
export class WaitExecutor {
  readonly #journal: Journal;
  readonly #clock: Clock;
  readonly #dispatch: (input: Input) => void;
  readonly #relay: WaitRelay | undefined;
  readonly #askers = new Map<string, PromiseWithResolvers<WaitEnd>>();
  readonly #watches = new Map<string, AbortController>();
  /** Logs that are being made or removed. */
  readonly #chores = new Set<Promise<unknown>>();
  #isClosed = false;

  constructor(journal: Journal, clock: Clock, dispatch: (input: Input) => void, relay: WaitRelay | undefined) {
    this.#journal = journal;
    this.#clock = clock;
    this.#dispatch = dispatch;
    this.#relay = relay;
  }

  /** Resolves once the wait's end is durable. Aborting `signal` cancels the wait, unless the host is closing. */
  async ask(request: Omit<WaitAsk, "token">, signal?: AbortSignal): Promise<WaitEnd> {
    const { id } = request;
    if (signal?.aborted) return { outcome: "cancelled" };
    const asker = this.#askers.get(id) ?? Promise.withResolvers<WaitEnd>();
    this.#askers.set(id, asker);
    this.#dispatch({ type: "wait_asked", ask: { ...request, token: randomBytes(9).toString("base64url") } });
    return abortable(asker.promise, signal).catch(() => {
      this.cancel(id);
      return { outcome: "cancelled" };
    });
  }

  cancel(id: string): void {
    this.#dispatch({ type: "wait_ended", id, end: { outcome: "cancelled" } });
  }

  /** Takes in what was answered, or has expired, while the session had no host. */
  async catchUp(): Promise<void> {
    const { store, name, state } = this.#journal;
    for (const wait of this.#relay ? [] : state.waits.answerable()) {
      const log = waitLog(name, wait);
      const end = isOverdue(wait, this.#clock.now())
        ? await postEnd(store, log, { outcome: "expired" })
        : await readEnd(store, log);
      if (end) this.#dispatch({ type: "wait_ended", id: wait.id, end });
    }
  }

  watch(wait: OpenWait, written: Promise<void>): void {
    if (this.#isClosed) return;
    const watch = new AbortController();
    const { signal } = watch;
    this.#watches.set(wait.id, watch);
    const relay = this.#relay;
    const ending = relay
      ? written.then(() => (signal.throwIfAborted(), relay.ask(wait)))
      : this.#chore(written.then(() => this.#makeLog(wait, signal))).then(() => this.#awaitEnd(wait, signal));
    const ended = ending.then(
      (end) => signal.aborted || this.#dispatch({ type: "wait_ended", id: wait.id, end }),
      () => {},
    );
    // An overdue wait must end before the session counts as `waiting`, since the host may exit then.
    if (isOverdue(wait, this.#clock.now())) void this.#chore(ended);
  }

  end({ id, end, wait }: Extract<Command, { type: "end_wait" }>, written: Promise<void>): void {
    const { store, name } = this.#journal;
    const asker = this.#askers.get(id);
    this.#askers.delete(id);
    this.#watches.get(id)?.abort();
    this.#watches.delete(id);
    written.then(
      () => asker?.resolve(end),
      () => asker?.resolve({ outcome: "cancelled" }),
    );
    if (!wait || wait.kind === CHILD) return;
    const made = this.settled();
    // A log that is left behind does no harm, and goes when the session is next opened or removed.
    const tidy = async (): Promise<unknown> =>
      this.#relay ? this.#relay.cancel(id) : made.then(() => store.delete(waitLog(name, wait)));
    void this.#chore(written.then(tidy)).catch(() => {});
  }

  /** Resolves once each open wait has its log, by which a listing finds the session. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#chores);
  }

  /** Stops looking for answers. */
  close(): Promise<void> {
    this.#isClosed = true;
    for (const watch of this.#watches.values()) watch.abort();
    return this.settled();
  }

  #chore<Result>(work: Promise<Result>): Promise<Result> {
    this.#chores.add(work);
    return work.finally(() => this.#chores.delete(work));
  }

  #makeLog(wait: OpenWait, signal: AbortSignal): Promise<void> {
    const { store, name } = this.#journal;
    const log = waitLog(name, wait);
    return untilDone(async () => {
      if (!(await store.stat(log))) await (await store.openLog(log)).close();
    }, signal);
  }

  async #awaitEnd(wait: OpenWait, signal: AbortSignal): Promise<WaitEnd> {
    const { store, name } = this.#journal;
    const log = waitLog(name, wait);
    const expire = async (): Promise<WaitEnd> => {
      // This timer also keeps the process alive while its session waits.
      const { deadline = Number.POSITIVE_INFINITY } = wait;
      while (!isOverdue(wait, this.#clock.now()))
        await sleepOn(this.#clock, Math.min(deadline - this.#clock.now(), MAX_TIMER_MS), signal);
      return postEnd(store, log, { outcome: "expired" });
    };
    const follow = async (): Promise<WaitEnd> =>
      (await readEnd(store, log, { follow: true, signal })) ?? Promise.reject(new Error("The log was removed"));
    return Promise.race([untilDone(expire, signal), untilDone(follow, signal)]);
  }
}

/** A wait may last for days, and so must outlast an outage of the store. */
async function untilDone<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch {
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}
