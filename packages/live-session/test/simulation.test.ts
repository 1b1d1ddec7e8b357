import { describe, expect, test } from "vitest";
import { sweepCrashes } from "./support/crash-sweep.ts";
import { randomSchedule, simulate } from "./support/simulation.ts";

describe.each(["pi", "concurrent"] as const)("the %s agent", (agent) => {
  const calm = { seed: 1, agent, faultRate: 0, crashes: new Map() };

  // `npm run chaos` tries every step.
  test.each(["runner", "host"] as const)("the %s may die at any step", async (victim) => {
    const { crashed } = await sweepCrashes(agent, victim, { stride: 7, seed: Number(process.env.FAIRLEAD_SEED ?? 1) });
    expect(crashed).toBeGreaterThan(8);
  });

  test.each([
    ["which tools have run", ({ type }) => type.startsWith("tool_"), "a tool ran twice"],
    ["which calls a tool has made", ({ parentCallId }) => parentCallId !== undefined, "a tool ran twice"],
    ["what the model has replied", ({ type }) => type === "model_reply", "a journalled model call was repeated"],
  ])("the checks fail when a host forgets %s", async (_name, forgets, failure) => {
    const failures: string[] = [];
    for (let step = 1; step < 150 && !failures.join().includes(failure); step++) {
      await simulate({ ...calm, crashes: new Map([[step, "host"]]), forgets }).catch((error) =>
        failures.push(error.message),
      );
    }
    expect(failures.join()).toContain(failure);
  });
});

test("packets may be lost, doubled and reordered around several crashes", async () => {
  const first = 1000 * Number(process.env.FAIRLEAD_SEED ?? 1);
  let crashes = 0;
  for (let seed = first; seed < first + 20; seed++) {
    const { crashed } = await simulate(randomSchedule(seed)).catch((cause) => {
      throw new Error(`seed ${seed}`, { cause });
    });
    crashes += crashed;
  }
  expect(crashes).toBeGreaterThan(10);
});
