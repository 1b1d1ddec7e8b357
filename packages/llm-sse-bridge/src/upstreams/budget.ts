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
/** The charge of a call that `isAbandoned` is an estimate, since the provider may have gone on unseen. */
type Settle = (charge: (Charge & { isAbandoned?: boolean }) | "refused") => void | Promise<void>;

/** Where a budget's spending is kept, with the claims of the calls that are under way. */
export interface Account {
  /** As last seen. */
  readonly spent: Spending;
  /**
   * Waits until `mayStart` is true, and in the same step counts the request and adds its claim. It rejects with what
   * `mayStart` throws. The function that it gives replaces the claim with the charge.
   */
  admit(
    claim: Charge,
    mayStart: (spent: Spending, claims: readonly Charge[]) => boolean,
    signal: AbortSignal | undefined,
  ): Promise<Settle>;
}

/**
 * A call starts while some budget is left, so the last one may overshoot. To keep parallel calls from overshooting
 * together, each holds a claim for the most that it should cost, and a call waits while claims cover all that is left.
 */
export class Budget {
  readonly limits: Limits;
  readonly account: Account;

  constructor(limits: Limits, account: Account) {
    this.limits = limits;
    this.account = account;
  }

  /** Resolves with the function that settles the claim. Rejects with `budget_spent`. */
  admit(claim: Charge, signal: AbortSignal | undefined): Promise<Settle> {
    const mayStart = (spent: Spending, claims: readonly Charge[]): boolean => {
      this.#refuseIfSpent(spent);
      return !this.#isClaimed(spent, claims);
    };
    return this.account.admit(claim, mayStart, signal);
  }

  #refuseIfSpent({ requests, tokens, cost }: Spending): void {
    const { maxRequests, maxTotalTokens, maxCost } = this.limits;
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

  #isClaimed({ tokens, cost }: Spending, claims: readonly Charge[]): boolean {
    const { maxTotalTokens = Number.POSITIVE_INFINITY, maxCost = Number.POSITIVE_INFINITY } = this.limits;
    for (const claim of claims) {
      tokens += claim.tokens;
      cost += claim.cost;
    }
    return claims.length > 0 && (tokens >= maxTotalTokens || cost >= maxCost);
  }
}

export function memoryAccount({ requests = 0, tokens = 0, cost = 0 }: Partial<Spending> = {}): Account {
  const spent = { requests, tokens, cost };
  const claims = new Set<Charge>();
  /** Present while a call waits. */
  let nextSettlement: PromiseWithResolvers<void> | undefined;
  return {
    spent,
    async admit(claim, mayStart, signal) {
      for (;;) {
        signal?.throwIfAborted();
        if (mayStart(spent, [...claims])) break;
        await abortable((nextSettlement ??= Promise.withResolvers()).promise, signal);
      }
      spent.requests++;
      claims.add(claim);
      return (charge) => {
        claims.delete(claim);
        if (charge === "refused") spent.requests--;
        else {
          spent.tokens += charge.tokens;
          spent.cost += charge.cost;
        }
        nextSettlement?.resolve();
        nextSettlement = undefined;
      };
    },
  };
}
