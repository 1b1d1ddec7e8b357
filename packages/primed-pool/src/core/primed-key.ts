import { abortable, type FairSlots, settlesWithin } from "@fairlead/internals";
import { amend, asDecisionError, DecisionError } from "../errors.ts";
import type { Driver, Prefix, PrimedSession, Tokens } from "../runtime.ts";
import type { CacheOutcome, PoolEvent, PrimeSpec } from "../types.ts";
import type { Call } from "./call.ts";
import type { LimitTracker } from "./limit-tracker.ts";
import type { Tally } from "./tally.ts";

export interface KeyServices {
  driver: Driver;
  limits: LimitTracker;
  tally: Tally;
  /** Primers have slots of their own, so that priming one key does not stall the others' decisions. */
  primerSlots: FairSlots;
  baseInstructions: string;
  cacheTtlMs: number;
  primeTimeoutMs: number;
  emit(event: PoolEvent): void;
}

/** A read of less than this share of the primer covers the instructions at most, not the context. */
const FULL_READ_SHARE = 0.8;
const FAILURES_BEFORE_REPRIME = 3;

/** One version of one key: its session, and what is known of the provider's cache for it. */
export class PrimedKey {
  readonly spec: PrimeSpec;
  readonly #services: KeyServices;
  readonly #prefix: Prefix;
  readonly #controller = new AbortController();
  #opening: Promise<PrimedSession> | undefined;
  /** The calls that wait for the primer, oldest first. */
  readonly #waiting = new Set<Call>();
  #session: PrimedSession | undefined;
  /** The request that is writing the cache, for sessions without a primer. */
  #lead: Promise<void> | undefined;
  /** When the cache was last written or read, on the monotonic clock. */
  #touchedAt: number | undefined;
  #contextTokens = 0;
  #isTooShort = false;
  #hasHit = false;
  #failures = 0;
  #fault: "expired" | "lost" | "failing" | undefined;

  constructor(spec: PrimeSpec, services: KeyServices) {
    this.spec = spec;
    this.#services = services;
    const instructions = [services.baseInstructions, spec.instructions].filter(Boolean).join("\n\n");
    this.#prefix = { key: spec.key, instructions, context: spec.context ?? "" };
  }

  get session(): PrimedSession | undefined {
    return this.#session;
  }

  /** Whether a request with this prefix has been answered. */
  get isWritten(): boolean {
    return this.#touchedAt !== undefined;
  }

  /** Why the key must be primed again. Undefined if it need not be. */
  get staleness(): "expired" | "lost" | "failing" | undefined {
    if (this.#fault || this.#touchedAt === undefined || this.#isTooShort) return this.#fault;
    return performance.now() - this.#touchedAt >= this.#services.cacheTtlMs ? "expired" : undefined;
  }

  matches({ hash, instructions, context = "" }: PrimeSpec): boolean {
    if (hash !== undefined || this.spec.hash !== undefined) return hash === this.spec.hash;
    return instructions === this.spec.instructions && context === this.#prefix.context;
  }

  /** All callers share one primer, and one that leaves does not end it for the rest. */
  async open(call: Call): Promise<PrimedSession> {
    call.signal.throwIfAborted();
    this.#waiting.add(call);
    return abortable((this.#opening ??= this.#open(call)), call.signal).finally(() => this.#waiting.delete(call));
  }

  /**
   * Lets one request go alone while the cache is unwritten: that caller gets a function to call when it is done.
   * The others wait for it, though only for `patienceMs`, since a second write costs less than a missed deadline.
   */
  async takeLead(signal: AbortSignal, patienceMs: number): Promise<(() => void) | undefined> {
    const giveUpAt = performance.now() + patienceMs;
    while (!this.isWritten) {
      if (!this.#lead) {
        const { promise, resolve } = Promise.withResolvers<void>();
        this.#lead = promise;
        return () => {
          this.#lead = undefined;
          resolve();
        };
      }
      const hasEnded = await settlesWithin(abortable(this.#lead, signal), giveUpAt - performance.now());
      signal.throwIfAborted();
      if (!hasEnded) break;
    }
    return undefined;
  }

  /** Takes note of a request that was sent at `sentAt` with `inputLength` characters after the prefix. */
  noteAnswer(tokens: Tokens | undefined, sentAt: number, inputLength: number): CacheOutcome {
    this.#services.limits.noteSuccess();
    this.#failures = 0;
    // Some servers, such as llama.cpp, cache a prompt of any length.
    if (tokens?.cacheRead) this.#isTooShort = false;
    if (this.#touchedAt === undefined) {
      this.#touchedAt = sentAt;
      this.#notePrimed(tokens, inputLength);
    } else if (this.#session?.warm || (tokens && tokens.cacheRead >= this.#contextTokens * FULL_READ_SHARE)) {
      this.#touchedAt = Math.max(this.#touchedAt, sentAt);
      this.#hasHit = true;
    } else if (tokens && this.#hasHit) {
      // The provider dropped the entry early, and forks cannot restore it. A key that never hit is left to its
      // lifetime: priming again after each miss would double the cost where nothing is cached.
      this.#fault ??= "expired";
    }
    if (!tokens) return "unreported";
    return tokens.cacheRead > 0 ? "hit" : this.#isTooShort ? "too_short" : "miss";
  }

  noteFailure({ reason }: DecisionError): void {
    if (reason === "session_lost") this.#fault = "lost";
    const mayBeTheSession = !this.#session?.warm && (reason === "transport" || reason === "native_failed");
    if (mayBeTheSession && ++this.#failures >= FAILURES_BEFORE_REPRIME) this.#fault ??= "failing";
  }

  /** Ends a primer in flight and frees the session. Resolves with whether there was one. */
  async release(): Promise<boolean> {
    this.#controller.abort(new DecisionError("aborted", "Nobody waits for this primer any more."));
    const session = await this.#opening?.catch(() => undefined);
    await session?.release().catch((thrown: unknown) => {
      this.#services.emit({ type: "cleanup_failed", key: this.spec.key, error: asDecisionError(thrown) });
    });
    return session !== undefined;
  }

  async #open(starter: Call): Promise<PrimedSession> {
    const { driver, limits, tally, primerSlots, primeTimeoutMs } = this.#services;
    // The primer's tokens are reported to a call that still waits, since one that has left may no longer count them.
    const payer = (): Call => this.#waiting.values().next().value ?? starter;
    const { signal } = this.#controller;
    await primerSlots.acquire(this.spec.key, signal);
    const timer = setTimeout(() => {
      this.#controller.abort(new DecisionError("timeout", `Priming took longer than ${primeTimeoutMs} ms.`));
    }, primeTimeoutMs);
    try {
      limits.throwIfBlocked();
      const sentAt = performance.now();
      const session = await driver.open(this.#prefix, signal).catch((thrown: unknown) => {
        tally.spend(asDecisionError(thrown).tokens, payer());
        throw this.primerError(signal.aborted ? signal.reason : thrown);
      });
      this.#session = session;
      if (!session.warm) {
        tally.spend(session.primer, payer());
        this.noteAnswer(session.primer, sentAt, 0);
      }
      return session;
    } catch (error) {
      this.#fault = "failing";
      throw error;
    } finally {
      clearTimeout(timer);
      primerSlots.release();
    }
  }

  /** A rate limit or a bad key stays what it is; only a failure with no better name becomes `prime_failed`. */
  primerError(thrown: unknown): DecisionError {
    const error = this.#services.limits.noteFailure(asDecisionError(thrown));
    return error.reason === "native_failed" ? amend(error, { reason: "prime_failed" }) : error;
  }

  #notePrimed(tokens: Tokens | undefined, inputLength: number): void {
    const { key, instructions, context } = this.#prefix;
    this.#services.emit({ type: "primed", key, tokens });
    if (!tokens) return;
    // Providers count the whole prompt, so the prefix's share is estimated by its length.
    const prefixLength = instructions.length + context.length;
    const share = inputLength === 0 ? 1 : prefixLength / (prefixLength + inputLength);
    const cached = tokens.cacheRead + tokens.cacheWrite;
    this.#contextTokens = Math.round((tokens.input + cached) * share);
    this.#isTooShort = cached === 0 && this.#contextTokens < this.#services.driver.minCacheTokens;
    if (this.#isTooShort) this.#services.emit({ type: "context_too_short", key, contextTokens: this.#contextTokens });
  }
}
