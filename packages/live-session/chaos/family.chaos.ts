// The host of a family of three dies at every step of its waits, and then at several random ones, while answers race.
import { simulateFamily } from "../test/support/family-simulation.ts";
import { randomSource } from "../test/support/simulation.ts";

const AT_ONCE = 4;
const first = 1_000_000 * Number(process.env.FAIRLEAD_SEED ?? 1);
const steps = await simulateFamily({ seed: first, crashes: [] });
const random = randomSource(first);
const schedules = [
  ...Array.from({ length: steps }, (_, step) => [step + 1]),
  ...Array.from({ length: Number(process.env.FAIRLEAD_SCHEDULES ?? 5000) / 10 }, () =>
    Array.from({ length: 4 }, () => Math.ceil(random() * steps * 1.5)),
  ),
];
const queue = schedules.entries();
await Promise.all(
  Array.from({ length: AT_ONCE }, async () => {
    for (const [index, crashes] of queue) {
      await simulateFamily({ seed: first + index, crashes }).catch((cause: unknown) => {
        throw new Error(`Seed ${first + index}, with crashes at ${crashes.join(", ")}, failed`, { cause });
      });
    }
  }),
);
console.log(
  `${schedules.length} schedules of a family, ${steps} of them one for each step: no wake-up lost or doubled`,
);
