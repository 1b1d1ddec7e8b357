import { type Schedule, simulate } from "./simulation.ts";

/**
 * Runs one calm session for each chosen step, and kills the victim at that step. A `stride` of 1 chooses every step.
 * A longer one chooses one step in each `stride`, starting at a step that depends on `seed`.
 */
export async function sweepCrashes(
  agent: Schedule["agent"],
  victim: "host" | "runner",
  { stride = 1, seed = 0 } = {},
): Promise<{ crashed: number }> {
  const calm = { seed: 1, agent, faultRate: 0, crashes: new Map() };
  const { steps } = await simulate(calm);
  let crashed = 0;
  for (let step = 1 + (seed % stride); step <= steps; step += stride) {
    const outcome = await simulate({ ...calm, crashes: new Map([[step, victim]]) }).catch((cause: unknown) => {
      throw new Error(`The ${agent} agent's session broke when the ${victim} died at step ${step}`, { cause });
    });
    crashed += outcome.crashed;
  }
  return { crashed };
}
