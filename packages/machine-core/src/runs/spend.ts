import { type Usage, withTotal } from "@fairlead/internals";
import type { Price } from "@fairlead/llm-sse-bridge";
import type { Spend } from "./run.ts";

/** `total` is a sum of calls that were priced one by one, since a rate may depend on a call's size. */
export function spendOf(total: Usage, price: Price | undefined): Spend {
  // A provider may report the cost of a model that has no price.
  const isKnown = price !== undefined || total.cost !== undefined;
  // Rounded, to drop the noise of adding fractions.
  return { usage: withTotal(total), cost: isKnown ? Number((total.cost ?? 0).toPrecision(12)) : null };
}
