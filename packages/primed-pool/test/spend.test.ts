import { expect, test } from "vitest";
import { z } from "zod";
import { DecisionError, type DecisionRequest, type Pool, type Tokens } from "../src/index.ts";
import { finish, HIT, spec, timedPool, useFakeClock, WRITE } from "./support/timed-runtime.ts";

useFakeClock();

/** What a decision was told by the time that it ended, well or not. */
async function spendOf(pool: Pool, request: Partial<DecisionRequest> = {}) {
  const told: Tokens[] = [];
  await pool.decide(spec(), { input: "a", onSpend: (tokens) => told.push(tokens), ...request }).catch(() => {});
  return [...told];
}

test("decisions at once are each told their own calls, and one of them the primer", async () => {
  const { pool } = timedPool();
  const rejected = { schema: z.number(), retries: 1 };
  const told = await finish(Promise.all([spendOf(pool), spendOf(pool, rejected), spendOf(pool)]));
  expect(told).toEqual([[WRITE, HIT], [HIT, HIT], [HIT]]);
  expect(pool.snapshot().totals.tokens).toEqual({ input: 50, output: 5, cacheRead: 20_000, cacheWrite: 5000 });
});

test("the primer of a decision that has left is told to one that stayed", async () => {
  const { pool } = timedPool();
  expect(await finish(Promise.all([spendOf(pool, { timeoutMs: 50 }), spendOf(pool)]))).toEqual([[], [WRITE, HIT]]);
});

test("a primer that fails is counted once, however many decisions fail with it", async () => {
  const { pool, world } = timedPool();
  world.onOpen = () => {
    throw new DecisionError("violation", "A tool", { tokens: WRITE });
  };
  expect(await finish(Promise.all([spendOf(pool), spendOf(pool)]))).toEqual([[WRITE], []]);
  expect(pool.snapshot().totals.tokens).toEqual(WRITE);
});
