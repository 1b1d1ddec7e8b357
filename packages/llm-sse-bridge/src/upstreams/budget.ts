import { abortable } from "@fairlead/internals";
import { BridgeError } from "../errors.ts";

export interface Spending {
  requests: number;
  tokens: number;
  cost: number;
}

export interface Limits {
  /** Counts every call that is let through, failed ones too, but none that the bridge itself refuses. */
  maxRequests?: number | undefined;
  /** Input, output and cache tokens together. */
  maxTotalTokens?: number | undefined;
  /** In the currency of `price`. A cost that the provider reports comes first; with neither, a reply fails. */
  maxCost?: number | undefined;
}

type Charge = Omit<Spending, "requests">;

/**
 * A call starts while some budget is left, so the last one may overshoot. To keep parallel calls from overshooting
 * together, each holds a claim for the most that it should cost, and a call waits while claims cover all that is left.
 */
export class Budget {
  readonly spent: Spending;
  readonly limits: Limits;
  readonly #claims = new Set<Charge>();
  /** Present while a call waits. */
  #nextSettlement: PromiseWithResolvers<void> | undefined;

  constructor(limits: Limits, { requests = 0, tokens = 0, cost = 0 }: Partial<Spending> = {}) {
    this.limits = limits;
    this.spent = { requests, tokens, cost };
  }

  /** Resolves with the function that settles the claim. Rejects with `budget_spent`. */
  async admit(claim: Charge, signal: AbortSignal | undefined): Promise<(charge: Charge | "refused") => void> {
    for (;;) {
      signal?.throwIfAborted();
      this.#refuseIfSpent();
      if (!this.#isClaimed()) break;
      await abortable((this.#nextSettlement ??= Promise.withResolvers()).promise, signal);
    }
    this.spent.requests++;
    this.#claims.add(claim);
    return (charge) => {
      this.#claims.delete(claim);
      if (charge === "refused") this.spent.requests--;
      else {
        this.spent.tokens += charge.tokens;
        this.spent.cost += charge.cost;
      }
      this.#nextSettlement?.resolve();
      this.#nextSettlement = undefined;
    };
  }

  #refuseIfSpent(): void {
    const { maxRequests, maxTotalTokens, maxCost } = this.limits;
    const { requests, tokens, cost } = this.spent;
    for (const [name, used, limit] of [
      ["request", requests, maxRequests],
      ["token", tokens, maxTotalTokens],
      ["cost", cost, maxCost],
    ] as const) {
      if (limit === undefined || used < limit) continue;
      const message = `The ${name} budget is spent (${Number(used.toFixed(6))} of ${limit}); raise it to go on`;
      throw new BridgeError("budget_spent", message);
    }
  }

  #isClaimed(): boolean {
    const { maxTotalTokens = Number.POSITIVE_INFINITY, maxCost = Number.POSITIVE_INFINITY } = this.limits;
    let { tokens, cost } = this.spent;
    for (const claim of this.#claims) {
      tokens += claim.tokens;
      cost += claim.cost;
    }
    return this.#claims.size > 0 && (tokens >= maxTotalTokens || cost >= maxCost);
  }
}
