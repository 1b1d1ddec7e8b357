import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { manualClock } from "../src/testing.ts";
import { call, setUp, slowTool, tool } from "./support/harness.ts";

const HOUR_MS = 3_600_000;

test("a run's time limit, its records and its unused runner follow the session's clock", async () => {
  const [clock, slow] = [manualClock(1000), slowTool()];
  const { session, runner, eventsOf } = await setUp([call("slow")], { clock, tools: [slow], maxRunMs: HOUR_MS });
  await session.send("go");
  await until(() => slow.calls[0]);
  clock.advance(HOUR_MS - 1);
  expect(slow.calls[0]!.signal.aborted).toBe(false);
  clock.advance(1);
  expect((await session.wait())?.reason).toBe("budget");
  expect([eventsOf("result")[0]!.at, runner.live()]).toEqual([1000 + HOUR_MS, 1]);
  clock.advance(60_000);
  await until(() => runner.live() === 0);
  await session.close();
  expect(clock.timersMs).toEqual([]);
});

test("so do a retry and a deadline", async () => {
  const clock = manualClock(0);
  const options = { clock, retryDelayMs: 30_000, tools: [tool("pay", () => "paid")] };
  const approve = () => ({ wait: true as const, deadline: HOUR_MS });
  const { session, model, last } = await setUp([{ error: { status: 503 } }, call("pay"), "done"], {
    ...options,
    approve,
  });
  await session.send("go");
  await until(() => clock.timersMs[0]);
  expect(model.requests).toHaveLength(1);
  clock.advance(30_000);
  await until(() => clock.timersMs.includes(HOUR_MS - 30_000));
  clock.advance(HOUR_MS);
  await session.wait();
  expect(last().at(-1)).toContain("no one approved it in time");
});

test("a session comes to wait, with all its parallel calls, while the clock stands still", async () => {
  const script = [{ toolCalls: [1, 2, 3].map((n) => ({ name: "pay", arguments: { n } })) }];
  const tools = [tool("pay", () => "paid", { parallel: true })];
  const { session } = await setUp(script, { clock: manualClock(), tools, approve: () => ({ wait: true }) });
  await session.send("go");
  expect(await session.paused()).toHaveLength(3);
});
