import { setTimeout as sleep } from "node:timers/promises";
import { abortable, messageOf, notify } from "@fairlead/internals";
import { describeSession } from "@fairlead/live-session/host";
import { z } from "zod";
import { Database } from "../database.ts";
import { removeStaleCopies } from "../files/copy.ts";
import { QUEUE } from "../schema.ts";
import { endWaits } from "../waits.ts";
import { Attempt } from "./attempt.ts";
import { claim, type Outcome, settle } from "./claims.ts";
import { tasksWithMail } from "./inbox.ts";
import { Lease } from "./lease.ts";
import { resolveOptions, type WorkerEvent, type WorkerOptions, type WorkerSettings } from "./options.ts";
import { Rota } from "./rota.ts";

const RENEWAL_CHECK_MS = 500;
const STALE_COPIES_CHECK_MS = 10_000;
/** Each new session starts a runner, so a worker fills up in steps, and its idle peers get their share. */
const MAX_FETCH = 8;
/** A warning is not repeated within this time, since an outage fails every poll. */
const SAME_WARNING_MS = 30_000;
const jobDataSchema = z.object({ name: z.string() });

interface Slot {
  lease: Lease;
  attempt?: Attempt;
}

export interface Worker extends AsyncDisposable {
  /** Its host, its process and a random part. */
  readonly id: string;
  /** Takes no more tasks, and hands back those that it has. A later call may set another `graceMs`. */
  close(options?: { graceMs?: number }): Promise<void>;
}

/** Runs queued tasks, and takes over those of silent workers, until it is closed. It rides out any outage. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const settings = resolveOptions(options);
  const db = await Database.open(
    settings.url,
    {
      instanceName: settings.id,
      instanceHeartbeatSeconds: 10,
      superviseIntervalSeconds: 2,
      monitorIntervalSeconds: 1,
    },
    settings.signal,
  );
  return new PollingWorker(db, settings);
}

class PollingWorker implements Worker {
  readonly id: string;
  readonly #db: Database;
  readonly #settings: WorkerSettings;
  readonly #rota: Rota;
  readonly #slots = new Map<Slot, Promise<void>>();
  readonly #draining = new AbortController();
  readonly #closed = new AbortController();
  readonly #loops: Promise<void>[];
  #fetching: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  #lastWarning = { message: "", at: 0 };

  constructor(db: Database, settings: WorkerSettings) {
    this.id = settings.id;
    this.#db = db;
    this.#settings = settings;
    this.#rota = new Rota(db, settings.maxTasksPerOwner);
    db.boss.on("error", (error) => this.#warn(error));
    this.#loops = [
      this.#repeat(settings.pollMs, () => this.#fill()),
      this.#repeat(settings.pollMs, () => this.#checkMail()),
      this.#repeat(RENEWAL_CHECK_MS, () => this.#renew()),
    ];
    const { folder } = settings;
    if (folder) this.#loops.push(this.#repeat(STALE_COPIES_CHECK_MS, () => removeStaleCopies(db, folder)));
  }

  close({ graceMs = this.#settings.graceMs }: { graceMs?: number } = {}): Promise<void> {
    this.#draining.abort();
    for (const { attempt } of this.#slots.keys()) attempt?.handBack(graceMs);
    return (this.#closing ??= (async () => {
      await this.#fetching;
      await Promise.all(this.#slots.values());
      this.#closed.abort();
      await Promise.all(this.#loops);
      await this.#db.close();
    })());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #repeat(everyMs: number, work: () => Promise<void>): Promise<void> {
    const { signal } = this.#closed;
    while (!signal.aborted) {
      await work().catch((error: unknown) => this.#warn(error));
      await sleep(everyMs, undefined, { signal }).catch(() => {});
    }
  }

  #fill(): Promise<void> {
    return (this.#fetching ??= this.#fetch()
      .catch((error: unknown) => this.#warn(error))
      .finally(() => (this.#fetching = undefined)));
  }

  async #fetch(): Promise<void> {
    const { signal } = this.#draining;
    for (let left = MAX_FETCH; left > 0 && this.#slots.size < this.#settings.concurrency && !signal.aborted; left--) {
      const askedAt = performance.now();
      const job = await this.#rota.next(signal);
      if (!job) return;
      const slot = { lease: new Lease(job, askedAt) };
      this.#slots.set(slot, this.#occupy(slot, job.data));
    }
  }

  /** If the database cannot be told how the attempt ended, the lease runs out and the next worker finds out. */
  async #occupy(slot: Slot, data: unknown): Promise<void> {
    const outcome = await this.#run(slot, data).catch((error: unknown) => this.#warn(error));
    slot.lease.end();
    this.#slots.delete(slot);
    // After a failure, wait for the next poll, so that a broken worker does not race through the queue.
    if (outcome?.type === "ended" || outcome?.type === "waiting") void this.#fill();
  }

  async #run(slot: Slot, data: unknown): Promise<Outcome | undefined> {
    const { lease } = slot;
    const { name } = jobDataSchema.parse(data);
    const claimant = { db: this.#db, worker: this.id, name, job: lease.job };
    // If the store cannot be read, opening the session says why.
    const found = await abortable(describeSession(this.#settings.store, name), lease.signal).catch(() => null);
    const claimed = await claim(claimant, found === null ? null : (found?.lastSeq ?? 0), lease.signal);
    if (!claimed) return undefined;
    let outcome = claimed.verdict;
    if (this.#draining.signal.aborted) outcome ??= { type: "handed_back" };
    if (!outcome) {
      const { isTakeover } = claimed;
      slot.attempt = new Attempt(this.#db, this.#settings, { ...claimed, isHosted: found?.isHosted === true }, lease);
      outcome = await slot.attempt.run(() => this.#emit({ type: "task_started", name, isTakeover }));
    }
    const event = await settle(claimant, outcome);
    if (event) this.#emit(event);
    if (event?.type === "task_ended" && event.status === "aborted" && outcome.type !== "ended")
      await endWaits(this.#db, this.#settings.store, name);
    return outcome;
  }

  /** One statement for all the leases, as soon as any is due. */
  async #renew(): Promise<void> {
    const leases = [...this.#slots.keys()].map(({ lease }) => lease).filter(({ signal }) => !signal.aborted);
    if (!leases.some(({ isDue }) => isDue)) return;
    const askedAt = performance.now();
    const jobs = leases.map(({ job }) => job);
    const kept = new Set((await this.#db.boss.touch(QUEUE, jobs)).settled);
    for (const lease of leases) {
      if (kept.has(lease.job.id)) lease.renewed(askedAt);
      else lease.end();
    }
  }

  async #checkMail(): Promise<void> {
    const attempts = [...this.#slots.keys()].flatMap(({ attempt }) => attempt ?? []);
    if (attempts.length === 0) return;
    const ids = attempts.map(({ taskId }) => taskId);
    const waiting = await tasksWithMail(this.#db, ids);
    for (const attempt of attempts) if (waiting.has(attempt.taskId)) attempt.notifyOfMail();
  }

  #warn(error: unknown): undefined {
    const [message, at] = [messageOf(error), performance.now()];
    if (message === this.#lastWarning.message && at - this.#lastWarning.at < SAME_WARNING_MS) return;
    this.#lastWarning = { message, at };
    this.#emit({ type: "warning", message });
  }

  #emit(event: WorkerEvent): void {
    notify(this.#settings.onEvent, event);
  }
}
