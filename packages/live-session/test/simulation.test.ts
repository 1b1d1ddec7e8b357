import { expect, test } from "vitest";
import { randomSchedule, simulate } from "./support/simulation.ts";

const calm = { seed: 1, faultRate: 0, crashes: new Map() };

test.each(["runner", "host"] as const)("the %s may die at every step", async (victim) => {
  const { steps } = await simulate(calm);
  let crashed = 0;
  for (let step = 1; step <= steps; step++)
    crashed += (await simulate({ ...calm, crashes: new Map([[step, victim]]) })).crashed;
  expect(crashed).toBeGreaterThan(60);
});

test("packets may be lost, doubled and reordered around several crashes", async () => {
  const first = 1000 * Number(process.env.FAIRLEAD_SEED ?? 1);
  for (let seed = first; seed < first + 40; seed++) {
    await expect(simulate(randomSchedule(seed)), `seed ${seed}`).resolves.toBeDefined();
  }
});

test("the checks fail when a host forgets which tools have run", async () => {
  const sweep = async () => {
    for (let step = 1; step < 60; step++)
      await simulate({ ...calm, crashes: new Map([[step, "host"]]), forgetsToolCalls: true });
  };
  await expect(sweep()).rejects.toThrow("a tool ran twice");
});
