import { endpointOptions, UsageError } from "@fairlead/cli-kit";
import { type ResolvedModel, resolveModel } from "@fairlead/harness/model";
import { costOf, type Price } from "@fairlead/llm-sse-bridge";
import type { Tokens } from "@fairlead/primed-pool";
import { isCliModel } from "./choose-runtime.ts";
import type { Flags } from "./flags.ts";

/** What this run's calls have cost. A cost that the provider reports comes before a price. */
export class Spend {
  #dollars: number | undefined;
  #isPriced = false;
  #isUpperBound = false;
  #hasUncounted = false;
  readonly #price: Price | undefined;
  readonly #maxCost: number | undefined;

  constructor(price: Price | undefined, maxCost: number | undefined) {
    this.#price = price;
    this.#maxCost = maxCost;
  }

  /** Takes one call's tokens, or nothing for a call whose provider did not report them. */
  add(tokens: Tokens | undefined): void {
    const cost = tokens && (tokens.cost ?? this.#priced(tokens));
    if (cost === undefined) this.#hasUncounted = true;
    else this.#dollars = (this.#dollars ?? 0) + cost;
  }

  /** Why no further row may be started, if none may. */
  objection(): string | undefined {
    if (this.#maxCost === undefined) return undefined;
    if (this.#hasUncounted) return "--max-cost cannot be kept, since the provider does not report what a call uses";
    return (this.#dollars ?? 0) >= this.#maxCost ? `--max-cost ${this.#maxCost} is reached` : undefined;
  }

  /** Undefined if nothing is known. */
  describe(): string | undefined {
    if (this.#dollars === undefined) return undefined;
    const source = this.#isPriced ? "by the model's price" : "as the provider reports it";
    const bound = this.#isUpperBound ? " at most, since the price has no rate for cache reads" : `, ${source}`;
    return `$${this.#dollars.toFixed(4)}${bound}${this.#hasUncounted ? "; some calls reported no usage" : ""}`;
  }

  #priced({ input, output, cacheRead, cacheWrite }: Tokens): number | undefined {
    const price = this.#price;
    if (!price) return undefined;
    this.#isPriced = true;
    if (cacheRead > 0 && price.input > 0 && price.cacheRead === undefined) this.#isUpperBound = true;
    const usage = {
      inputTokens: input,
      outputTokens: output,
      cacheReadTokens: cacheRead,
      cacheWriteTokens: cacheWrite,
    };
    return costOf(usage, price);
  }
}

export async function openSpend(flags: Flags): Promise<Spend> {
  const known = flags.price ? undefined : await lookUp(flags);
  const price = flags.price ?? known?.price;
  if (flags.maxCost !== undefined && !price && !known?.reportsCost)
    throw new UsageError(`--max-cost needs the price of ${flags.model}: give --price IN,OUT,READ,WRITE`);
  return new Spend(price, flags.maxCost);
}

/** The catalogue comes with pi-ai, which this package alone does not install. A CLI's login is not billed by it. */
async function lookUp(flags: Flags): Promise<ResolvedModel["model"] | undefined> {
  if (isCliModel(flags.model)) return undefined;
  try {
    return (await resolveModel(endpointOptions(flags))).model;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}
