import { expect, test, vi } from "vitest";
import { type BatchOptions, DecisionError, decideAll, type Pool } from "../src/index.ts";
import { finish, spec, timedPool, useFakeClock } from "./support/timed-runtime.ts";

useFakeClock();

async function collect(pool: Pool, items: BatchOptions<string, unknown>["items"], options = {}, into: unknown[] = []) {
  const request = (input: string) => (input === "skip" ? undefined : { input });
  for await (const { decision, error } of decideAll(pool, { spec: spec(), items, request, ...options })) {
    into.push(decision?.content ?? error?.reason);
  }
  return into;
}

function refuse(ms: number): never {
  throw new DecisionError("rate_limited", "429", { resetsAt: Date.now() + ms, retryable: true });
}

test("results come in input order, and a slow item stops the reading at the window", async () => {
  const { pool, world } = timedPool({ maxConcurrent: 2 });
  world.turnMs = (input) => (input === "slow" ? 20_000 : 10);
  const collecting = collect(pool, ["slow", "a", "skip", " ", "b", "c"], { window: 4 });
  await vi.advanceTimersByTimeAsync(10_000);
  expect(world.sent).toEqual(["slow", "a"]);
  expect(await finish(collecting)).toEqual(["v1:slow", "v1:a", undefined, "invalid_option", "v1:b", "v1:c"]);
});

test("time in line and time spent on a limit count against no deadline", async () => {
  const { pool, world } = timedPool({ maxConcurrent: 1, timeoutMs: 400 });
  world.answer = vi.fn(world.answer).mockImplementationOnce(() => refuse(3_600_000));
  expect(await finish(collect(pool, ["a", "b", "c"]))).toEqual(["v1:a", "v1:b", "v1:c"]);
  expect(world.sent).toEqual(["a", "a", "b", "c"]);
});

test("with retries too, a limit uses up neither the deadline nor a retry", async () => {
  const { pool, world } = timedPool({ timeoutMs: 400, retries: 1 });
  world.turnMs = () => 100;
  world.answer = vi.fn(world.answer).mockImplementationOnce(() => refuse(250));
  expect(await finish(collect(pool, ["a"]))).toEqual(["v1:a"]);
});

test("waiting ends: for a limit too far off, and for an item that is always refused", async () => {
  const { pool, world } = timedPool();
  world.answer = () => refuse(1000);
  expect(await finish(collect(pool, ["a"]))).toEqual(["rate_limited"]);
  expect(world.sent).toHaveLength(8);
  world.answer = () => refuse(7 * 3_600_000);
  expect(await finish(collect(pool, ["b"]))).toEqual(["rate_limited"]);
  expect(world.sent).toHaveLength(9);
});

test("a stalled source holds back no result, and its failure comes after them", async () => {
  const { pool } = timedPool();
  async function* source() {
    yield "a";
    await new Promise((resolve) => setTimeout(resolve, 5000));
    yield "b";
    throw new Error("unreadable");
  }
  const seen: unknown[] = [];
  const collecting = collect(pool, source(), {}, seen);
  await vi.advanceTimersByTimeAsync(1000);
  expect(seen).toEqual(["v1:a"]);
  await expect(finish(collecting)).rejects.toThrow("unreadable");
  expect(seen).toEqual(["v1:a", "v1:b"]);
});

test("an abort, or a failure to record a result, stops the batch", async () => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error("stop")), 150);
  for (const options of [{ signal: controller.signal }, { onSettled: () => Promise.reject(new Error("stop")) }]) {
    const { pool, world } = timedPool({ maxConcurrent: 1 });
    await expect(finish(collect(pool, ["a", "b", "c"], options))).rejects.toThrow("stop");
    await vi.advanceTimersByTimeAsync(1000);
    expect(world.sent).toEqual(["a"]);
  }
});
