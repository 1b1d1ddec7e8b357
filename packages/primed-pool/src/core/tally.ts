import type { Tokens } from "../runtime.ts";
import type { PoolEvent, Totals } from "../types.ts";
import type { Call } from "./call.ts";

/** The pool's running totals. */
export class Tally {
  readonly #counts = { decisions: 0, failures: 0, retries: 0, primes: 0, hits: 0, tokensSaved: 0 };
  readonly #tokens: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

  count(event: PoolEvent): void {
    const counts = this.#counts;
    if (event.type === "failure") counts.failures++;
    else if (event.type === "retry") counts.retries++;
    else if (event.type === "primed") counts.primes++;
    else if (event.type === "decision") {
      counts.decisions++;
      if (event.decision.prime === "warm") counts.hits++;
      counts.tokensSaved += event.decision.tokens?.cacheRead ?? 0;
    }
  }

  /** Adds to the totals, and reports the same tokens to `payer`'s `onSpend`. */
  spend(tokens: Tokens | undefined, payer: Call): void {
    if (!tokens) return;
    this.#tokens.input += tokens.input;
    this.#tokens.output += tokens.output;
    this.#tokens.cacheRead += tokens.cacheRead;
    this.#tokens.cacheWrite += tokens.cacheWrite;
    if (tokens.cost !== undefined) this.#tokens.cost = (this.#tokens.cost ?? 0) + tokens.cost;
    payer.noteSpend(tokens);
  }

  totals(): Totals {
    const { hits, decisions } = this.#counts;
    return { ...this.#counts, hitRate: decisions > 0 ? hits / decisions : 0, tokens: { ...this.#tokens } };
  }
}
