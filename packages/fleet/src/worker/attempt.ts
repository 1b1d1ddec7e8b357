import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log, Store } from "@fairlead/durable-outbox";
import { abortable, messageOf, withFields } from "@fairlead/internals";
import {
  describeSession,
  type OpenedSession,
  readSession,
  type Session,
  SessionError,
  type SessionEvent,
} from "@fairlead/live-session/host";
import { SnapshotError } from "@fairlead/snapshots";
import type { Database } from "../database.ts";
import { FleetError } from "../errors.ts";
import { type Copy, openCopy } from "../files/copy.ts";
import { guardedStore } from "../guarded-store.ts";
import { isAbortWaiting } from "../rows.ts";
import { QUEUE, TASKS } from "../schema.ts";
import { parseSpec, type TaskRow } from "../task.ts";
import { requireWorkspace } from "../workspace.ts";
import type { Claim, Outcome } from "./claims.ts";
import { Discarded, sendAgain } from "./discarded.ts";
import { deliverMail } from "./inbox.ts";
import type { Lease } from "./lease.ts";
import type { WorkerSettings } from "./options.ts";

const RIVAL_POLL_MS = 50;
const JOURNAL_PREFIX = "session/";
const ACCOUNT_PREFIX = "budget/";

/** One worker's turn at a task: from opening its session to closing it. */
export class Attempt {
  readonly #db: Database;
  readonly #settings: WorkerSettings;
  readonly #task: TaskRow;
  readonly #claim: Claim & { isHosted: boolean };
  readonly #lease: Lease;
  readonly #handedBack = new AbortController();
  readonly #stop: AbortSignal;
  readonly #discarded: Discarded;
  /** The journals of the session and its children, and the logs of their waits. */
  readonly #openLogs = new Set<Log>();
  #mail = new AbortController();
  #journal: Log | undefined;
  #filesFailure: Outcome | undefined;
  #session: Session | undefined;
  #isLeaving = false;
  #hasFailed: boolean;

  constructor(db: Database, settings: WorkerSettings, claim: Claim & { isHosted: boolean }, lease: Lease) {
    const { task } = claim;
    this.#db = db;
    this.#settings = settings;
    this.#task = task;
    this.#claim = claim;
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
    try {
      if (this.#claim.isHosted && !(await this.#isHostLostWorker())) return { type: "hosted" };
      await using copy = await this.#openCopy();
      await using opened = await this.#open(copy);
      await this.#checkOwner();
      const session = (this.#session = "session" in opened ? opened.session : opened);
      onOpen();
      // What was opened for the session must outlast the tool calls that are still finishing.
      return await this.#drive(session).finally(() => (this.#isLeaving ? session.close() : undefined));
    } catch (error) {
      if (this.#filesFailure) return this.#filesFailure;
      if (this.#isLeaving || this.#handedBack.signal.aborted) return { type: "handed_back" };
      if (this.#lease.signal.aborted) return { type: "failed", problem: messageOf(this.#lease.signal.reason) };
      if (error instanceof SessionError && error.code === "taken_over") return await this.#afterFencing(error);
      if (!this.#session && error instanceof SessionError && error.code === "busy") return { type: "hosted" };
      return { type: this.#session ? "failed" : "refused", problem: messageOf(error) };
    } finally {
      this.#handedBack.abort();
    }
  }

  notifyOfMail(): void {
    this.#mail.abort();
    if (this.#session || this.#task.base === null) return;
    // Setting a copy up may take minutes, which an abort must not wait for.
    isAbortWaiting(this.#db.sql, this.#task.id).then(
      (isAborted) => isAborted && !this.#session && this.#handedBack.abort(),
      () => {},
    );
  }

  /** Stops as soon as no tool is running, so that none is cut short, but within `graceMs`. */
  handBack(graceMs: number): void {
    const stop = (): void => this.#handedBack.abort();
    this.#isLeaving = true;
    if (this.#session) this.#session.close({ graceMs }).then(stop, stop);
    else stop();
  }

  /** A session is taken from no live host but the worker that lost the task: the one opening since that worker's claim. */
  async #isHostLostWorker(): Promise<boolean> {
    const { isTakeover, earlierSeq: after } = this.#claim;
    if (!isTakeover || after === null) return isTakeover;
    let openings = 0;
    for await (const { type } of readSession(this.#settings.store, this.#task.name, { after, signal: this.#stop }))
      if (type === "session_opened") openings++;
    return openings === 1;
  }

  async #openCopy(): Promise<Copy | undefined> {
    const { workspace: origin = "", snapshot, ignoresAbove = [], ignoredFiles = [] } = parseSpec(this.#task.spec);
    const { folder } = this.#settings;
    if (!snapshot) return undefined;
    if (!folder) throw new FleetError("invalid_option", "It needs a private copy, and this worker was given no folder");
    return openCopy({
      db: this.#db,
      task: this.#task,
      origin,
      ignoresAbove,
      ignoredFiles,
      maxBytes: snapshot.maxBytes,
      folder,
      signal: this.#stop,
      lease: this.#lease.signal,
      onFailure: (error) => this.#onFilesFailure(error),
    });
  }

  /**
   * Ends the attempt, so that no call gets a result whose files are lost. The model is later told "outcome unknown".
   */
  async #onFilesFailure(error: unknown): Promise<void> {
    const isKnown = error instanceof FleetError || error instanceof SnapshotError;
    const isOverLimit = isKnown && (error.code === "too_large" || error.code === "store_full");
    const problem = `Its files could not be stored: ${messageOf(error)}`;
    this.#filesFailure ??= { type: isOverLimit ? "parked" : "failed", problem };
    const closing = Array.from(this.#openLogs, (log) => log.close());
    this.#handedBack.abort();
    await Promise.allSettled(closing);
  }

  async #open(copy: Copy | undefined): Promise<Session | OpenedSession> {
    const { workspace, mark, settings } = parseSpec(this.#task.spec);
    if (workspace && mark) await abortable(requireWorkspace(workspace, mark), this.#stop);
    const options = {
      name: this.#task.name,
      ...(this.#task.owner !== null && { owner: this.#task.owner }),
      store: this.#guardStore(),
      onEvent: (event: SessionEvent) => this.#onEvent(event),
      signal: this.#stop,
    };
    return this.#settings.open(
      withFields(options, {
        settings,
        workspace: copy?.workspace ?? workspace,
        ...(copy && workspace && { snapshots: copy.snapshots, standIn: { copy: copy.workspace, original: workspace } }),
        hidden: mark ? [dirname(mark)] : [],
      }),
    );
  }

  async #checkOwner(): Promise<void> {
    const { name, owner } = this.#task;
    if (owner !== null && (await describeSession(this.#settings.store, name))?.owner !== owner)
      throw new FleetError("invalid_option", "The worker's open must give the task's owner to the session");
  }

  #guardStore(): Store {
    const store = guardedStore(this.#settings.store, () => this.#proveLease());
    const openLog: Store["openLog"] = async (name, options) => {
      // An account has many writers, and a call must be charged even after its worker has lost the task.
      if (name.startsWith(ACCOUNT_PREFIX)) return this.#settings.store.openLog(name, options);
      const isJournal = name === JOURNAL_PREFIX + this.#task.name;
      const log = await store.openLog(name, isJournal ? { ...options, takeOver: this.#claim.isHosted } : options);
      this.#openLogs.add(log);
      log.signal.addEventListener("abort", () => this.#openLogs.delete(log));
      if (isJournal) this.#journal = log;
      if (isJournal && log.head === 0) this.#discarded.mayExist = false;
      return log;
    };
    return { ...store, openLog };
  }

  async #drive(session: Session): Promise<Outcome> {
    // The children must end at once, even while we wait for a database that is out of reach.
    // Node keeps a combined signal for as long as it has a listener, and with it the whole session.
    this.#stop.addEventListener("abort", () => void session.close({ graceMs: 0 }).catch(() => {}), { once: true });
    for (;;) {
      const { signal: mail } = (this.#mail = new AbortController());
      const { isFull } = await deliverMail(this.#db, this.#task.id, session, this.#discarded, this.#stop);
      try {
        await session.paused({ signal: mail });
        if (session.status === "waiting") {
          const { waits } = session;
          // Close at once. Otherwise an answer could start a tool, which the closing would then interrupt.
          await session.close();
          const listed = (await describeSession(this.#settings.store, session.name))?.waits ?? [];
          return { type: "waiting", waits, listed, isFull };
        }
        if (session.status === "running") continue;
        const result = await session.wait({ signal: mail });
        if (!result) return { type: "parked", problem: "Its session was removed" };
        // After an error, discarded messages wait for the next attempt. After a good run, an earlier failed run may
        // still owe some.
        const owed = result.reason === "error" ? undefined : await this.#discarded.find(session);
        if (!owed?.size) return { type: "ended", result };
        await sendAgain(session, owed);
      } catch (error) {
        if (error !== mail.reason) throw error;
      }
    }
  }

  #onEvent(given: SessionEvent): void {
    if (given.type === "result" && given.reason === "error") this.#discarded.mayExist = true;
    const event = given.type === "child_event" ? given.event : given;
    if (event.type !== "tool_result") return;
    if (!this.#hasFailed || event.outcome !== undefined || this.#lease.signal.aborted) return;
    // A finished tool call is progress, so it resets the task's count of failures.
    this.#hasFailed = false;
    // Match the job too, so that a late update cannot erase the failure with which this attempt ends.
    const reset = `UPDATE ${TASKS} SET failures = 0, refused_by = '{}', problem = NULL WHERE id = $1 AND job = $2`;
    this.#db.sql.rows(reset, this.#task.id, this.#lease.job.id).catch(() => {
      this.#hasFailed = true;
    });
  }

  async #proveLease(): Promise<void> {
    const { boss } = this.#db;
    const touched = await this.#db.transaction((db) => boss.touch(QUEUE, this.#lease.job, { db }), this.#stop);
    if (touched.affected === 0) this.#lease.end();
    this.#stop.throwIfAborted();
  }

  /**
   * Decides what to do after another process fenced us. One that writes to the journal or removes it is a user, and the
   * task is parked. One that lets it go unwritten is a worker that woke late, and the task is tried again.
   */
  async #afterFencing(error: SessionError): Promise<Outcome> {
    const log = this.#journal;
    while (log && !this.#stop.aborted) {
      const now = await this.#settings.store.stat(log.name).catch(() => ({ head: log.head, isHeld: false }));
      if (!now) return { type: "parked", problem: "Its session was removed" };
      if (now.head !== log.head) return { type: "parked", problem: "Another process has taken its session over" };
      if (!now.isHeld) break;
      await sleep(RIVAL_POLL_MS);
    }
    return { type: "failed", problem: error.message };
  }
}
