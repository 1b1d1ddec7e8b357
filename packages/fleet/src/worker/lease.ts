import type { Job, JobAttempt } from "pg-boss";

/** A job that this worker holds. It ends by itself when it has gone unrenewed for as long as the others will wait. */
export class Lease {
  readonly job: JobAttempt;
  readonly #durationMs: number;
  readonly #ended = new AbortController();
  #renewedAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor({ id, retryCount, heartbeatSeconds }: Job<unknown>, askedAt: number) {
    this.job = { id, retryCount };
    this.#durationMs = (heartbeatSeconds ?? 0) * 1000;
    this.renewed(askedAt);
  }

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get isDue(): boolean {
    return performance.now() - this.#renewedAt > this.#durationMs / 4;
  }

  /** Counts from when the database was asked, since its own clock cannot have started earlier. */
  renewed(askedAt: number): void {
    if (this.signal.aborted) return;
    this.#renewedAt = askedAt;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(), askedAt + this.#durationMs - performance.now());
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#ended.abort(new Error("Its worker could not renew the lease"));
  }
}
