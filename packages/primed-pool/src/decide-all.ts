import { setMaxListeners } from "node:events";
import { abortable, FairSlots } from "@fairlead/internals";
import { z } from "zod";
import { WAITS_OUT_LIMITS } from "./core/decide.ts";
import { checked } from "./core/options.ts";
import { onAbort, sleep } from "./core/waits.ts";
import { asDecisionError, type DecisionError } from "./errors.ts";
import type { Pool } from "./pool.ts";
import type { Decision, DecisionRequest, PrimeSpec } from "./types.ts";

export interface BatchOptions<Item, Value> {
  spec: PrimeSpec;
  items: Iterable<Item> | AsyncIterable<Item>;
  /** Return nothing to pass an item through undecided. What it throws becomes that item's error. */
  request(item: Item): Omit<DecisionRequest<Value>, "signal"> | undefined;
  /** How many items may be read ahead of the one that is yielded next. Default: 16 for each of the pool's slots. */
  window?: number;
  /**
   * How long one item waits for rate limits to lift, outside its deadline. Default 6 hours. An item fails if it gets
   * eight 429s while no other succeeds.
   */
  maxLimitWaitMs?: number;
  signal?: AbortSignal;
  /** Awaited as each item ends, which may be out of order. If it throws, so does the iteration. */
  onSettled?(result: BatchResult<Item, Value>): unknown;
}

export interface BatchResult<Item, Value> {
  item: Item;
  decision?: Decision<Value>;
  error?: DecisionError;
}

const batchSettings = z.object({
  window: z.int().positive().optional(),
  maxLimitWaitMs: z
    .number()
    .nonnegative()
    .default(6 * 3_600_000),
});

/** An item fails after this many refusals by the provider with no success of any item between them. */
const MAX_REFUSALS = 8;
/** A long block is tried again this often, which lets the pool poll for an early end. */
const RECHECK_MS = 60_000;

/**
 * Decides a stream of items and yields the results in input order, holding no more than `window` of them.
 * An item's deadline starts when a slot is free for it. Leaving the loop aborts what is in flight.
 */
export async function* decideAll<Item, Value = unknown>(
  pool: Pool,
  options: BatchOptions<Item, Value>,
): AsyncGenerator<BatchResult<Item, Value>, void> {
  const { window = pool.maxConcurrent * 16, maxLimitWaitMs } = checked(batchSettings, options, "options");
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const unlisten = options.signal && onAbort(options.signal, () => controller.abort(options.signal?.reason));
  const slots = new FairSlots(pool.maxConcurrent);
  const room = new FairSlots(window);
  let successes = 0;

  async function decidePatiently(request: DecisionRequest<Value>): Promise<Decision<Value>> {
    const giveUpAt = performance.now() + maxLimitWaitMs;
    const marked = { ...request, signal, [WAITS_OUT_LIMITS]: true };
    for (let refusals = 0, seen = successes; ; seen = successes) {
      try {
        const decision = await pool.decide(options.spec, marked);
        successes++;
        return decision;
      } catch (thrown) {
        const { reason, dispatch, resetsAt = 0 } = asDecisionError(thrown);
        const waitMs = Math.max(0, resetsAt - Date.now()) + 5;
        if (reason !== "rate_limited" || performance.now() + waitMs > giveUpAt) throw thrown;
        if (dispatch === "attempted" && ++refusals >= MAX_REFUSALS) throw thrown;
        await sleep(Math.min(waitMs, RECHECK_MS), signal);
        if (successes > seen) refusals = 0;
      }
    }
  }

  async function settle(item: Item): Promise<BatchResult<Item, Value>> {
    const result: BatchResult<Item, Value> = { item };
    await slots.acquire("", signal);
    try {
      try {
        const request = options.request(item);
        if (request) result.decision = await decidePatiently(request);
      } catch (thrown) {
        signal.throwIfAborted();
        result.error = asDecisionError(thrown);
      }
      await options.onSettled?.(result);
      return result;
    } catch (thrown) {
      controller.abort(thrown);
      throw thrown;
    } finally {
      slots.release();
    }
  }

  // Reading runs beside yielding, so that a slow source does not hold back results that are ready.
  const ahead: Promise<BatchResult<Item, Value>>[] = [];
  let arrival = Promise.withResolvers<void>();
  let isRead = false;
  const reading = (async () => {
    for await (const item of options.items) {
      await room.acquire("", signal);
      const result = settle(item);
      result.catch(() => {});
      ahead.push(result);
      arrival.resolve();
    }
  })();
  const endReading = (): void => {
    isRead = true;
    arrival.resolve();
  };
  reading.then(endReading, endReading);

  try {
    for (let next = ahead.shift(); next || !isRead; next = ahead.shift()) {
      if (next) {
        yield await next;
        room.release();
      } else {
        arrival = Promise.withResolvers();
        await abortable(arrival.promise, signal);
      }
    }
    // A source that failed is reported after the items that it did give.
    await reading;
  } finally {
    unlisten?.();
    controller.abort();
  }
}
