import { DecisionError, type PrimeSpec } from "../../src/index.ts";

/** About 6,000 tokens by the mock's count, which is long enough for any provider to cache. */
export function longSpec(key = "handbook"): PrimeSpec & { context: string } {
  return { key, instructions: "Route each ticket.", context: `${key}: ${"Refunds go to billing. ".repeat(1000)}End.` };
}

export async function failure(promise: Promise<unknown>): Promise<DecisionError> {
  const outcome = await promise.catch((error: unknown) => error);
  if (outcome instanceof DecisionError) return outcome;
  throw new Error(`Expected a DecisionError, got ${JSON.stringify(outcome)}`, { cause: outcome });
}
