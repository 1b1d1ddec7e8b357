import type { Job } from "pg-boss";
import type { Database } from "../database.ts";
import { QUEUE } from "../schema.ts";

/** A round ends after this many owners, even if others still wait for their turn. */
const LONGEST_ROUND = 1000;

/**
 * Takes jobs from the owners in turn: an owner gets no second job from this worker while another that has had none in
 * this round is waiting. A job's group is its task's owner. Jobs with no owner cannot be left out of a round, so
 * each ends one: otherwise a backlog of them would keep every owner from a second turn.
 */
export class Rota {
  readonly #db: Database;
  readonly #maxPerOwner: number | undefined;
  readonly #served = new Set<string>();

  constructor(db: Database, maxPerOwner: number | undefined) {
    this.#db = db;
    this.#maxPerOwner = maxPerOwner;
  }

  async next(signal: AbortSignal): Promise<Job<unknown> | undefined> {
    let job = await this.#fetch(signal);
    if (!job && this.#served.size > 0) {
      this.#served.clear();
      job = await this.#fetch(signal);
    }
    if (!job?.groupId || this.#served.size >= LONGEST_ROUND) this.#served.clear();
    if (job?.groupId) this.#served.add(job.groupId);
    return job;
  }

  async #fetch(signal: AbortSignal): Promise<Job<unknown> | undefined> {
    const { boss } = this.#db;
    const options = { ignoreGroups: [...this.#served], groupConcurrency: this.#maxPerOwner };
    if (this.#maxPerOwner === undefined) return (await boss.fetch(QUEUE, options))[0];
    // pg-boss counts an owner's jobs as they were when its statement began, so two workers must not ask at once.
    return this.#db.transaction(async (db) => {
      await db.rows("SELECT pg_advisory_xact_lock(hashtext('fairlead_fleet'), hashtext('rota'))");
      return signal.aborted ? undefined : (await boss.fetch(QUEUE, { ...options, db }))[0];
    });
  }
}
