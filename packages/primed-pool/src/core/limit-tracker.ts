import { abortable } from "@fairlead/internals";
import { amend, DecisionError } from "../errors.ts";
import type { Driver, LimitReport, LimitWindow } from "../runtime.ts";
import type { Limits, PoolEvent } from "../types.ts";

const POLL_INTERVAL_MS = 60_000;
const POLL_TIMEOUT_MS = 30_000;
/** A refusal that names no time blocks for this long, doubling while refusals go on. */
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

/** The provider's rate limits as last seen. A success does not end a block, since responses can arrive out of order. */
export class LimitTracker {
  readonly #driver: Driver;
  readonly #emit: (event: PoolEvent) => void;
  readonly #windows = new Map<string, LimitWindow>();
  #latest: Pick<Limits, "source" | "observedAt" | "plan"> | undefined;
  /** `since` and `until` are on the monotonic clock. */
  #block: { since: number; until: number; resetsAt: number } | undefined;
  #pauseMs = FIRST_PAUSE_MS;
  #polledAt = Number.NEGATIVE_INFINITY;
  #poll: { done: Promise<void>; controller: AbortController } | undefined;

  constructor(driver: Driver, emit: (event: PoolEvent) => void) {
    this.#driver = driver;
    this.#emit = emit;
  }

  get isBlocked(): boolean {
    if (this.#block && performance.now() >= this.#block.until) this.#block = undefined;
    return this.#block !== undefined;
  }

  current(): Limits | undefined {
    if (!this.#latest) return undefined;
    const blocked = this.isBlocked;
    const windows = [...this.#windows.values()];
    return { runtime: this.#driver.name, ...this.#latest, windows, blocked, resetsAt: this.#block?.resetsAt };
  }

  /** A poll replaces what is known; anything else is merged into it. */
  observe(report: LimitReport, source: Limits["source"]): void {
    if (source === "poll") {
      this.#windows.clear();
      this.#block = undefined;
    }
    for (const window of report.windows) this.#windows.set(window.id, window);
    this.#latest = { source, observedAt: Date.now(), plan: report.plan ?? this.#latest?.plan };
    if (report.blocked) this.#blockUntil(report.resetsAt ?? this.#latestReset());
    const limits = this.current();
    if (limits) this.#emit({ type: "limits", limits });
  }

  /** Starts a block if `error` is the provider's refusal, and returns it with the time of reset. */
  noteFailure(error: DecisionError): DecisionError {
    if (error.reason !== "rate_limited") return error;
    this.observe({ windows: [], blocked: true, resetsAt: error.resetsAt }, "stream");
    return amend(error, { resetsAt: this.#block?.resetsAt });
  }

  noteSuccess(): void {
    this.#pauseMs = FIRST_PAUSE_MS;
  }

  throwIfBlocked(): void {
    if (!this.isBlocked || !this.#block) return;
    const { resetsAt } = this.#block;
    const message = `The rate limit is reached until ${new Date(resetsAt).toISOString()}.`;
    throw new DecisionError("rate_limited", message, { resetsAt, retryable: true });
  }

  /** Refuses while blocked, after asking the provider again if that is due. */
  async admit(signal: AbortSignal): Promise<void> {
    if (this.isBlocked && this.#block && performance.now() - this.#block.since >= POLL_INTERVAL_MS) {
      // A poll that fails leaves the block as it is.
      await this.poll(signal).catch(() => signal.throwIfAborted());
    }
    this.throwIfBlocked();
  }

  /** Joins the poll in flight, or starts one unless the last is under a minute old. */
  async poll(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (!this.#poll && performance.now() - this.#polledAt >= POLL_INTERVAL_MS) {
      this.#polledAt = performance.now();
      const controller = new AbortController();
      this.#poll = { controller, done: this.#ask(controller).finally(() => (this.#poll = undefined)) };
    }
    if (this.#poll) await abortable(this.#poll.done, signal);
  }

  async close(): Promise<void> {
    this.#poll?.controller.abort(new DecisionError("closed", "The pool is closed."));
    await this.#poll?.done.catch(() => {});
  }

  async #ask(controller: AbortController): Promise<void> {
    const expire = (): void => controller.abort(new DecisionError("timeout", "The limits were not reported in time."));
    const timer = setTimeout(expire, POLL_TIMEOUT_MS);
    try {
      const report = await this.#driver.readLimits?.(controller.signal);
      if (report) this.observe(report, "poll");
    } finally {
      clearTimeout(timer);
    }
  }

  #latestReset(): number {
    const usedUp = [...this.#windows.values()].filter(({ usedPercent }) => usedPercent >= 100);
    return Math.max(0, ...usedUp.map(({ resetsAt }) => resetsAt ?? 0));
  }

  #blockUntil(stated: number): void {
    const wasBlocked = this.isBlocked;
    const now = performance.now();
    let waitMs = stated - Date.now();
    // The upper bound is that of `Date`.
    if (!(waitMs > 0 && stated <= 8.64e15)) {
      if (wasBlocked) return;
      waitMs = this.#pauseMs;
      this.#pauseMs = Math.min(waitMs * 2, LONGEST_PAUSE_MS);
    }
    if (this.#block && this.#block.until >= now + waitMs) return;
    this.#block = { since: this.#block?.since ?? now, until: now + waitMs, resetsAt: Math.ceil(Date.now() + waitMs) };
  }
}
