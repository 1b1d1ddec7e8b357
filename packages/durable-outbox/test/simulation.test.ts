import { expect, test } from "vitest";
import { simulate } from "../chaos/simulation/simulate.ts";

const firstSeed = Number(process.env.FAIRLEAD_SEED ?? 1);

async function simulateMany(count, options = {}) {
  for (let seed = firstSeed; seed < firstSeed + count; seed++) await simulate({ seed, ...options });
}

test("effects happen once under loss, duplication, reordering, cuts and crashes", () => simulateMany(150));

test("effects happen once whichever step a crash hits", async () => {
  const { steps } = await simulate({ seed: firstSeed });
  for (let step = 0; step < steps; step++) await simulate({ seed: firstSeed, crash: { step, side: step % 2 ? 1 : 0 } });
});

test("a seed gives the same run every time", async () => {
  expect(await simulate({ seed: firstSeed })).toEqual(await simulate({ seed: firstSeed }));
});

test("the check fails without deduplication", async () => {
  await expect(simulateMany(100, { withoutDeduplication: "link" })).rejects.toThrow(/delivered twice/);
  await expect(simulateMany(100, { withoutDeduplication: "receiver" })).rejects.toThrow(/not exactly once/);
});
