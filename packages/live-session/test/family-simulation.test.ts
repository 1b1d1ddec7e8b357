import { expect, test } from "vitest";
import { type FamilySchedule, simulateFamily } from "./support/family-simulation.ts";

const seed = Number(process.env.FAIRLEAD_SEED ?? 1);
/** `npm run chaos` takes every step. */
const STRIDE = 7;

test("the host of a family may die while it waits, and answers may race", async () => {
  const steps = await simulateFamily({ seed, crashes: [] });
  expect(steps).toBeGreaterThan(80);
  for (let step = 1 + (seed % STRIDE); step <= steps; step += STRIDE) {
    await expect(simulateFamily({ seed: seed + step, crashes: [step] }), `step ${step}`).resolves.toBeGreaterThan(80);
  }
});

test.each<[FamilySchedule["without"], RegExp]>([
  ["fencing of answers", /two answers were accepted/],
  ["reading answers on opening", /a wake-up was lost/],
  ["children's journals", /began twice|a tool ran twice/],
])("the checks fail without %s", async (without, failure) => {
  let failures = "";
  for (let step = 40; step < 200 && !failure.test(failures); step += 5) {
    await simulateFamily({ seed: step, crashes: [step], without }).catch((error) => (failures += error.message));
  }
  expect(failures).toMatch(failure);
});
