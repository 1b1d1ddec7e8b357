import { FairSlots, notify } from "@fairlead/internals";
import { answerFormat } from "./core/answer-format.ts";
import { Call, type CallOptions } from "./core/call.ts";
import { decide, prime, type Services } from "./core/decide.ts";
import { KeyTable } from "./core/key-table.ts";
import { LimitTracker } from "./core/limit-tracker.ts";
import { checked, type PoolOptions, poolSettings, requestShape, specShape, waitShape } from "./core/options.ts";
import type { KeyServices } from "./core/primed-key.ts";
import { maskOf } from "./core/secrets.ts";
import { Tally } from "./core/tally.ts";
import { Background } from "./core/waits.ts";
import { asDecisionError, DecisionError, type DecisionErrorCode } from "./errors.ts";
import type { Decision, DecisionRequest, Limits, PoolEvent, PrimeSpec, Snapshot, WaitOptions } from "./types.ts";

export interface Pool extends AsyncDisposable {
  readonly runtime: string;
  readonly maxConcurrent: number;
  /** Answers `request.input` in a clean branch of the primed `spec`. Rejects only with a `DecisionError`. */
  decide<Value = unknown>(spec: PrimeSpec, request: DecisionRequest<Value>): Promise<Decision<Value>>;
  /** Primes ahead of the first decision. Sends nothing for a key that is warm. */
  prime(spec: PrimeSpec, options?: WaitOptions): Promise<void>;
  /** Lets the key's decisions in progress end, then frees it. Resolves with whether the key was there. */
  evict(key: string, options?: WaitOptions): Promise<boolean>;
  snapshot(): Snapshot;
  /** The rate limits as last seen. */
  limits(): Limits | undefined;
  /** Asks the provider where it can be asked, at most once a minute. */
  readLimits(options?: WaitOptions): Promise<Limits | undefined>;
  /** Rejects every call in progress, and resolves once no process, transcript or timer is left. */
  close(): Promise<void>;
}

export function createPool(options: PoolOptions): Pool {
  const settings = checked(poolSettings, options, "options");
  const tally = new Tally();
  const emit = (event: PoolEvent): void => {
    tally.count(event);
    notify(options.onEvent, event);
  };
  const driver = options.runtime({ emit, reportLimits: (report) => limits.observe(report, "stream") });
  const limits = new LimitTracker(driver, emit);
  const { maxConcurrent = driver.maxConcurrent, cacheTtlMs = driver.cacheTtlMs, maxQueued } = settings;
  const { maxQueuedPerKey = Math.ceil(maxQueued / 4) } = settings;
  const primerSlots = new FairSlots(maxConcurrent);
  const keyServices: KeyServices = { ...settings, driver, limits, tally, primerSlots, cacheTtlMs, emit };
  const keys = new KeyTable(keyServices, settings);
  const services: Services = { ...keyServices, keys, slots: new FairSlots(maxConcurrent) };

  const mask = maskOf(driver.secrets);
  const calls = new Set<Call>();
  const queuedByKey = new Map<string, number>();
  let queued = 0;
  const background = new Background();
  let closing: Promise<void> | undefined;

  /** The caller is answered the moment its call is aborted; `work` then winds down in the background. */
  async function run<T>(wait: CallOptions, work: (call: Call) => Promise<T>): Promise<T> {
    if (closing) throw refusal("closed", "The pool is closed.");
    const { timeoutMs = settings.timeoutMs, signal, onSpend } = wait;
    const call = new Call({ timeoutMs, signal, onSpend }, mask);
    calls.add(call);
    try {
      call.signal.throwIfAborted();
      const working = work(call);
      background.add(working);
      return await call.race(working);
    } catch (thrown) {
      throw call.explain(thrown);
    } finally {
      call.end();
      calls.delete(call);
    }
  }

  async function enqueue<T>(key: string, wait: CallOptions, work: (call: Call) => Promise<T>): Promise<T> {
    const ofKey = queuedByKey.get(key) ?? 0;
    if (queued >= maxConcurrent + maxQueued)
      throw refusal("queue_full", `${maxQueued} calls wait already (maxQueued).`);
    if (ofKey >= maxConcurrent + maxQueuedPerKey) {
      throw refusal("queue_full", `${maxQueuedPerKey} calls wait on this key already (maxQueuedPerKey).`);
    }
    queued++;
    queuedByKey.set(key, ofKey + 1);
    try {
      return await run(wait, work);
    } finally {
      queued--;
      const left = (queuedByKey.get(key) ?? 1) - 1;
      if (left > 0) queuedByKey.set(key, left);
      else queuedByKey.delete(key);
    }
  }

  async function shutDown(): Promise<void> {
    for (const call of calls) call.abort(refusal("closed", "The pool was closed."));
    await Promise.all([keys.close(), limits.close(), background.drain()]);
    await driver.close?.();
  }

  const close = (): Promise<void> => (closing ??= shutDown());

  return {
    runtime: driver.name,
    maxConcurrent,
    async decide<Value>(givenSpec: PrimeSpec, given: DecisionRequest<Value>) {
      const spec = checked(specShape, givenSpec, "spec");
      const { retries = settings.retries } = checked(requestShape, given, "request");
      const request = { ...given };
      const format = answerFormat(request);
      const { key } = spec;
      try {
        const decision = await enqueue(key, request, (call) =>
          decide(services, { call, spec, request, format, retries }),
        );
        emit({ type: "decision", key, decision });
        return decision as Decision<Value>;
      } catch (thrown) {
        const error = asDecisionError(thrown);
        if (error.reason === "violation") emit({ type: "violation", key, error });
        emit({ type: "failure", key, error });
        throw error;
      }
    },
    async prime(givenSpec, wait = {}) {
      const spec = checked(specShape, givenSpec, "spec");
      return enqueue(spec.key, checked(waitShape, wait, "options"), (call) => prime(services, call, spec));
    },
    async evict(key, wait = {}) {
      return run(checked(waitShape, wait, "options"), () => keys.evict(key));
    },
    async readLimits(wait = {}) {
      await run(checked(waitShape, wait, "options"), (call) => {
        call.enter("turnMs");
        return limits.poll(call.signal);
      });
      return limits.current();
    },
    limits: () => limits.current(),
    snapshot: () => ({
      runtime: driver.name,
      closed: closing !== undefined,
      sessions: keys.size,
      active: services.slots.taken,
      waiting: Math.max(0, queued - services.slots.taken),
      processes: driver.processes?.() ?? { running: 0, spare: 0 },
      limits: limits.current(),
      totals: tally.totals(),
    }),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function refusal(reason: DecisionErrorCode, message: string): DecisionError {
  return new DecisionError(reason, message, { dispatch: "not_dispatched" });
}
