import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log, Store } from "@fairlead/durable-outbox";
import { abortable, messageOf } from "@fairlead/internals";
import { type OpenedSession, type Session, SessionError, type SessionEvent } from "@fairlead/live-session/host";
import type { Database } from "../database.ts";
import { QUEUE, TASKS } from "../schema.ts";
import { parseSpec, type TaskRow } from "../task.ts";
import { requireWorkspace } from "../workspace.ts";
import type { Outcome } from "./claims.ts";
import { Discarded, sendAgain } from "./discarded.ts";
import { deliverMail } from "./inbox.ts";
import type { Lease } from "./lease.ts";
import type { WorkerSettings } from "./options.ts";

/** How long a process that has fenced us is given to write its first record. */
const RIVAL_WAIT_MS = 2000;

/** One worker's turn at a task: from opening its session to closing it. */
export class Attempt {
  readonly #db: Database;
  readonly #settings: WorkerSettings;
  readonly #task: TaskRow;
  readonly #lease: Lease;
  readonly #handedBack = new AbortController();
  readonly #stop: AbortSignal;
  readonly #runningCalls = new Set<string>();
  readonly #discarded: Discarded;
  #mail = new AbortController();
  #log: Log | undefined;
  #graceTimer: NodeJS.Timeout | undefined;
  #hasFailed: boolean;

  constructor(db: Database, settings: WorkerSettings, task: TaskRow, lease: Lease) {
    this.#db = db;
    this.#settings = settings;
    this.#task = task;
    this.#lease = lease;
    this.#stop = AbortSignal.any([lease.signal, this.#handedBack.signal]);
    this.#discarded = new Discarded(settings.store, this.#stop);
    this.#hasFailed = task.failures > 0 || task.refused_by.length > 0;
  }

  get taskId(): string {
    return this.#task.id;
  }

  /** Never rejects. When it resolves, the session's children have ended. */
  async run(onOpen: () => void): Promise<Outcome> {
    let isOpen = false;
    try {
      await using opened = await this.#open();
      isOpen = true;
      onOpen();
      return await this.#drive("session" in opened ? opened.session : opened);
    } catch (error) {
      if (this.#handedBack.signal.aborted) return { type: "handed_back" };
      if (this.#lease.signal.aborted) return { type: "failed", problem: messageOf(this.#lease.signal.reason) };
      if (error instanceof SessionError && error.code === "taken_over") return await this.#afterFencing(error);
      return { type: isOpen ? "failed" : "refused", problem: messageOf(error) };
    } finally {
      clearTimeout(this.#graceTimer);
      this.#handedBack.abort();
    }
  }

  notifyOfMail(): void {
    this.#mail.abort();
  }

  /** Stops as soon as no tool is running, so that none is cut short, but within `graceMs`. */
  handBack(graceMs: number): void {
    clearTimeout(this.#graceTimer);
    if (this.#runningCalls.size === 0) this.#handedBack.abort();
    if (!this.#stop.aborted) this.#graceTimer = setTimeout(() => this.#handedBack.abort(), graceMs);
  }

  async #open(): Promise<Session | OpenedSession> {
    const { workspace, mark, settings } = parseSpec(this.#task.spec);
    if (workspace && mark) await abortable(requireWorkspace(workspace, mark), this.#stop);
    return this.#settings.open({
      name: this.#task.name,
      store: this.#guardedStore(),
      onEvent: (event) => this.#onEvent(event),
      signal: this.#stop,
      settings,
      workspace,
      hidden: mark ? [dirname(mark)] : [],
    });
  }

  async #drive(session: Session): Promise<Outcome> {
    // The children must end at once, even while we wait for a database that is out of reach.
    this.#stop.addEventListener("abort", () => void session.close().catch(() => {}));
    for (;;) {
      const { signal: mail } = (this.#mail = new AbortController());
      await deliverMail(this.#db, this.#task.id, session, this.#discarded, this.#stop);
      try {
        const result = await session.wait({ signal: mail });
        if (!result) return { type: "parked", problem: "Its session was removed" };
        // After an error they wait for the next try. But a failed run may have been followed at once by a good one.
        const owed = result.reason === "error" ? undefined : await this.#discarded.find(session);
        if (!owed?.size) return { type: "ended", result };
        await sendAgain(session, owed);
      } catch (error) {
        if (error !== mail.reason) throw error;
      }
    }
  }

  #onEvent(event: SessionEvent): void {
    if (event.type === "result" && event.reason === "error") this.#discarded.mayExist = true;
    if (event.type === "tool_call") this.#runningCalls.add(event.callId);
    if (event.type !== "tool_result") return;
    this.#runningCalls.delete(event.callId);
    if (this.#graceTimer && this.#runningCalls.size === 0) this.#handedBack.abort();
    if (!this.#hasFailed || event.outcome !== undefined || this.#lease.signal.aborted) return;
    // A task that gets on is not one that keeps failing, however many workers it outlives.
    this.#hasFailed = false;
    // By job, lest it arrive after this attempt's end and wipe out the reason for it.
    const reset = `UPDATE ${TASKS} SET failures = 0, refused_by = '{}', problem = NULL WHERE id = $1 AND job = $2`;
    this.#db.sql.rows(reset, this.#task.id, this.#lease.job.id).catch(() => {
      this.#hasFailed = true;
    });
  }

  /**
   * Opening a log fences whoever had it, so a worker that slept through its lease before opening could displace its
   * successor. It therefore proves its lease after opening and before writing. Any successor then opens later.
   */
  #guardedStore(): Store {
    const { store } = this.#settings;
    const { boss } = this.#db;
    return {
      openLog: async (name, options) => {
        this.#stop.throwIfAborted();
        const log = await store.openLog(name, options);
        try {
          const touched = await this.#db.transaction((db) => boss.touch(QUEUE, this.#lease.job, { db }), this.#stop);
          if (touched.affected === 0) this.#lease.end();
          this.#stop.throwIfAborted();
        } catch (error) {
          await log.close();
          throw error;
        }
        if (log.head === 0) this.#discarded.mayExist = false;
        return (this.#log = log);
      },
      read: (name, options) => store.read(name, options),
      stat: (name) => store.stat(name),
      list: (options) => store.list(options),
      delete: (name) => store.delete(name),
      close: () => Promise.resolve(),
      [Symbol.asyncDispose]: () => Promise.resolve(),
    };
  }

  /** A user who has resumed or removed the session is not fought for it. A worker that woke late writes nothing. */
  async #afterFencing(error: SessionError): Promise<Outcome> {
    const log = this.#log;
    await sleep(RIVAL_WAIT_MS, undefined, { signal: this.#lease.signal }).catch(() => {});
    const now = log && (await this.#settings.store.stat(log.name).catch(() => log));
    if (now?.head === log?.head) return { type: "failed", problem: error.message };
    return { type: "parked", problem: now ? "Another process has taken its session over" : "Its session was removed" };
  }
}
