// Seeded schedules of loss, duplication, reordering and crashes, over a whole session. The model is a function.
import { randomSchedule, simulate } from "../test/support/simulation.ts";

const first = Number(process.env.FAIRLEAD_SEED ?? 1);
const count = Number(process.env.FAIRLEAD_SCHEDULES ?? 10_000);
const totals = { steps: 0, crashed: 0, failed: 0 };
for (let seed = first; seed < first + count; seed++) {
  try {
    const { steps, crashed } = await simulate(randomSchedule(seed));
    totals.steps += steps;
    totals.crashed += crashed;
  } catch (error) {
    console.error(`Seed ${seed}: ${error instanceof Error ? error.message : String(error)}`);
    if (++totals.failed === 5) break;
  }
}
console.log(`${count} schedules, ${totals.steps} steps, ${totals.crashed} crashes, ${totals.failed} failed`);
process.exit(totals.failed === 0 ? 0 : 1);
