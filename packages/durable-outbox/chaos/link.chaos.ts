// The real link over a simulated network, disk and clock: 10,000 seeded schedules of loss, duplication, reordering,
// cuts and crashes; then a crash of either end at every step of 10 of them; then, as a control, the same check with
// each kind of deduplication switched off, which must fail.
import { simulate } from "./simulation/simulate.ts";

const SCHEDULES = 10_000;
const SWEEPS = 10;
const CONTROLS = 200;
const firstSeed = Number(process.env.FAIRLEAD_SEED ?? 1);

const totals = new Map<string, number>();
let crashPoints = 0;
for (let seed = firstSeed; seed < firstSeed + SCHEDULES; seed++) {
  try {
    const { steps, faults } = await simulate({ seed });
    for (const [fault, count] of Object.entries(faults)) totals.set(fault, (totals.get(fault) ?? 0) + count);
    for (let step = 0; seed < firstSeed + SWEEPS && step < steps; step++) {
      for (const side of [0, 1] as const) await simulate({ seed, crash: { step, side } });
      crashPoints += 2;
    }
  } catch (cause) {
    throw new Error(`Seed ${seed} failed`, { cause });
  }
}
const summary = Array.from(totals, ([fault, count]) => `${count} ${fault}`).join(", ");
console.log(`${SCHEDULES} schedules (${summary}) and ${crashPoints} crash points: every effect once and in order`);

for (const withoutDeduplication of ["link", "receiver"] as const) {
  let failures = 0;
  for (let seed = firstSeed; seed < firstSeed + CONTROLS; seed++) {
    await simulate({ seed, withoutDeduplication }).catch(() => failures++);
  }
  console.log(`Without the ${withoutDeduplication}'s deduplication, ${failures} of ${CONTROLS} schedules fail`);
  if (failures === 0) process.exitCode = 1;
}
